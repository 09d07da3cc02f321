"""Compiling units and linking them, as they are for a context of ours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyopencl

from .._engine.request import Relink
from .._pyopencl import programs
from .._pyopencl.errors import opencl_error
from .._pyopencl.programs import Compile, Link
from . import guards, interfaces, records
from .building import Builder, Options, Result
from .contexts import Governing
from .programs import conclude, options_from, source_of
from .recipes import Recipe
from .records import LastBuild

_SILENT_LINKER = (
    "the driver gave no reason. Usually a function is defined in none of the programs, or in two."
)


def compile(governing: Governing, call: Compile) -> Any:
    program, options = call.program, options_from(call.options)
    source, context = source_of(program) or "", programs.context_of(program)
    builder = Builder(context, list(call.devices or context.devices), *governing)
    headers = {name: source_of(header) or header.source for name, header in call.headers}
    with guards.compiler_turn(builder.host):
        result = builder.compile(source, options, headers)
    last = LastBuild(source, options, builder.devices, builder.settings, result.recipe, headers)
    conclude(program, result, last, builder)
    return program


class _Units:
    """The programs of a link. A unit that is compiled again here stays as it was for the user."""

    def __init__(self, builder: Builder, given: Sequence[Any]) -> None:
        self._builder = builder
        self.builds = [records.last_build(program) for program in given]
        self.handles = [programs.ensure_handle(program) for program in given]
        self._recipes = {index: last.recipe for index, last in enumerate(self.builds) if last}
        self.texts = [text for record in map(records.of, given) if record for text in record.texts]
        self._take_locks: tuple[str, ...] = ()

    @property
    def recipes(self) -> list[Recipe]:
        """Those of the units that were compiled with workarounds."""
        return list(self._recipes.values())

    def compile_again(self, relink: Relink) -> bool:
        """Compile each unit of ours for this reason. Returns whether that changed any."""
        context, entry = self._builder.context, self._builder.entry
        relink, changed = relink._replace(take_locks=self._take_locks), False
        for index, last in enumerate(self.builds):
            if last is None or last.source is None or last.headers is None:
                continue
            builder = Builder(context, last.devices, entry, last.settings)
            again = builder.compile(last.source, last.options, last.headers, relink)
            if not again.error and again.recipe.plan != self._recipes[index].plan:
                self.handles[index], self._recipes[index] = again.handle, again.recipe
                changed = True
        return changed

    def share_locks(self) -> None:
        """Have each function that leads to an emulated atomic of another unit hand it the locks."""
        if not any(map(guards.may_take_locks, self.texts)):
            return
        from .atomic_locks import takers_in

        while True:
            takers = takers_in([*self.texts, *(recipe.source for recipe in self.recipes)])
            if takers == self._take_locks:
                return
            self._take_locks = takers
            self.compile_again(Relink(has_failed=False))


def link(governing: Governing, call: Link) -> Any:
    options = options_from(call.options)
    builder = Builder(call.context, list(call.devices or call.context.devices), *governing)
    units = _Units(builder, call.programs)
    with guards.compiler_turn(builder.host):
        result = _linked(builder, units, options)
    exports_barriers = any(each.exports_barriers for each in units.recipes)
    if exports_barriers and "-create-library" not in result.recipe.words:
        whole = LastBuild(
            None, options, builder.devices, builder.settings, Recipe(), units=units.builds
        )
        result = _as_one_program(builder, whole.sources) or result
    every = [*units.recipes, result.recipe]
    recipe = result.recipe._replace(
        reasons={name: why for each in every for name, why in each.reasons.items()},
        emulated=tuple(dict.fromkeys(name for each in every for name in each.emulated)),
        exports_barriers=exports_barriers,
        sees_groups=any(each.sees_groups for each in units.recipes),
        takes_uneven_groups=all(each.takes_uneven_groups for each in units.recipes),
        sub_groups={
            kernel: sub_groups
            for each in every
            for kernel, sub_groups in (each.sub_groups or {}).items()
        },
    )
    linked = pyopencl.Program(result.handle)
    programs.note_duration(linked, None)
    last = LastBuild(None, options, builder.devices, builder.settings, recipe, units=units.builds)
    last.texts += units.texts
    last.texts += [each.source for each in units.recipes]  # which may have been compiled again
    conclude(linked, result, last, builder)
    return linked


def _as_one_program(builder: Builder, builds: Sequence[LastBuild | None]) -> Result | None:
    """The build of the units' joined sources, if only that shows a barrier to be divergent."""
    from .._features.warps.deciding import DIVERGENT_BARRIER
    from .fitting.variants import CannotFit, linked_source

    sources = [last for last in builds if last]
    if len(sources) < max(len(builds), 2):
        return None
    try:
        source, options = linked_source(sources, builder.devices[0], builder.context)
    except CannotFit:
        return None
    with guards.compiler_turn(builder.host):
        result = builder.variant(source, options, None, holds_preludes=True)
    if result.error and f"[{DIVERGENT_BARRIER}" in str(result.error):
        raise result.error
    return result if not result.error and DIVERGENT_BARRIER in result.recipe.reasons else None


def _may_disagree(recipes: Sequence[Recipe]) -> bool:
    """Whether a unit may call a function that another has changed, in a way that a link misses."""
    sources = [recipe.source for recipe in recipes]
    if any(guards.NEAREST in source for source in sources):
        from .nearest_samplers import is_kernel_shared

        if is_kernel_shared(sources):
            return True
    return bool(interfaces.mismatch([recipe.interface for recipe in recipes]))


def _linked(builder: Builder, units: _Units, options: Options) -> Result:
    """Link, and compile the units again where that helps. Raises for a link that fails."""
    units.share_locks()
    # Units that disagree on what a half is link on PoCL 3 and Oclgrind, and then crash.
    if len({"half" in recipe.emulated for recipe in units.recipes}) > 1:
        units.compile_again(Relink(has_failed=False))
    if _may_disagree(units.recipes):
        units.compile_again(Relink(has_failed=True))
    if mismatch := interfaces.mismatch([recipe.interface for recipe in units.recipes]):
        raise opencl_error(mismatch, pyopencl.status_code.LINK_PROGRAM_FAILURE, "clLinkProgram")
    result = builder.link(units.handles, options)
    if result.error:  # some faults, such as a bare `inline`, show only now
        log = "\n".join(log for log in result.recipe.logs if log)
        if units.compile_again(Relink(has_failed=True, log=log)):
            result = builder.link(units.handles, options)
    if result.error and not any(result.recipe.logs):  # as on PoCL
        raise opencl_error(_SILENT_LINKER, result.error.code, "clLinkProgram")
    if result.error:
        raise result.error
    return result
