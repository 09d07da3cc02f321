"""Builds a variant of a kernel from the source of its program."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import pyopencl

from ..._analysis.fit import Fit, Shape
from ..._config.settings import Settings
from ..._language import options
from ..._language.errors import Refusal, Unreadable
from ..._language.options import Option
from .. import contexts, guards, recipes, records
from ..building import Builder, Options
from ..records import LastBuild, Record

# A variant's work-items run one after another, whatever the device's own would do.
_FORCED = ("divergent-barrier", "lock-step", "work-group-collectives")
_SINGLE, _EXACT = "-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt"
_OF_THE_TEXT = ("-D", "-U", *options.FOLDERS, *options.FILES)


class CannotFit(Exception):
    """Why a launch cannot be fitted, in a sentence."""

    def __str__(self) -> str:
        return f"clcompat cannot fit this launch to the device: {self.args[0]}"


class DoesNotBuild(CannotFit):
    """The compiler has rejected a variant."""


class Launching(NamedTuple):
    """How a variant is launched. After the user's arguments, it takes those that apply of:

    the buffer of its tables; the scratch buffer and the size of a slice; the global size.
    """

    tables: bytes = b""
    spills_constants: bool = False
    declared_bytes: int = 0  # what its variables take at the start of each slice
    local_arguments: tuple[int, ...] = ()  # each now takes its offset in the slice
    is_folded: bool = False  # one real group runs all of a group
    real: Shape = ()  # its local size, which may be smaller than the fit's

    @property
    def spills_local_memory(self) -> bool:
        return bool(self.declared_bytes or self.local_arguments)


def check_is_allowed(last: LastBuild, device: Any, context: Any, fit: Fit) -> None:
    """Raise CannotFit unless each of the variant's workarounds is in force for the device."""
    catalogue = last.settings.catalogue
    profiles = catalogue.recognised([contexts.track(context).profile(device)])
    for name in fit.workarounds:
        workaround = catalogue.known.get(name)
        if not workaround:
            raise CannotFit(f"the pinned set has no workaround {name}. Freeze it again.")
        if workaround not in catalogue.active or not catalogue.rule_for(workaround, profiles):
            raise CannotFit(f"the workaround {name} is disabled.")


def build(last: LastBuild, device: Any, context: Any, fit: Fit) -> Any:
    """The variant's program, which has a record as any other. Raises CannotFit."""
    check_is_allowed(last, device, context, fit)
    sources = [each for each in last.sources if each]
    if len(sources) < len(last.sources):
        raise CannotFit("its program was made from a binary. Build it from its source.")

    settings = _with_forced(last.settings) if fit.asked else last.settings

    if last.source is None:
        source, given = linked_source(sources, device, context)
    else:
        source, given = _source_of(last), last.options
    builder = _builder_like(sources[0], context, device, settings)
    fit = fit._replace(avoids_tangled_barriers=builder.host.misruns_tangled_barriers)
    with guards.compiler_turn(builder.host):
        result = builder.variant(source, given, fit, holds_preludes=last.source is None)
    if result.error:
        log = "\n".join(result.recipe.logs).strip() or str(result.error)
        raise (
            CannotFit(log)
            if result.handle is None
            else DoesNotBuild(f"its variant does not build:\n{log}")
        )
    program = pyopencl.Program(result.handle)
    record = Record(
        LastBuild(source, given, [device], settings, result.recipe._replace(sees_groups=False))
    )
    if result.attachment:
        record.attach(result.attachment)
    records.keep(program, record, device)
    guards.expect_hidden_arguments(result.recipe.source)
    return program


def _builder_like(last: LastBuild, context: Any, device: Any, settings: Settings) -> Builder:
    """A builder that adds the options which the environment gave to an earlier build."""
    builder = Builder(context, [device], contexts.track(context), settings)
    if builder.added_options[1] != last.added_options[1]:
        raise CannotFit("the driver's options in the environment have changed. Build it again.")
    builder.added_options = last.added_options
    return builder


def _source_of(last: LastBuild) -> str:
    """A source that reads now as the program's did when it was built."""
    if not recipes.is_edited(last.recipe.headers):
        return last.source or ""
    if not last.recipe.with_headers:
        raise CannotFit("a header has changed since the program was built. Build it again.")
    return last.recipe.with_headers


@lru_cache(maxsize=16)  # new settings cost a catalogue
def _with_forced(settings: Settings) -> Settings:
    catalogue = settings.catalogue
    forced = [name for name in _FORCED if catalogue.known.get(name) in catalogue.active]
    return settings.layered({"enable": forced})


def linked_source(units: list[LastBuild], device: Any, context: Any) -> tuple[str, Options]:
    """One source for the units of a link, and the options that all of them were given."""
    from ..._features.fitting.merging import merged

    read, given = [], []
    for unit in units:
        builder = _builder_like(unit, context, device, unit.settings)
        try:
            with guards.compiler_turn(builder.host):
                read.append(builder.read(_source_of(unit), unit.options, unit.headers or {}))
        except (Refusal, Unreadable) as error:
            raise CannotFit(str(error)) from None
        given.append(
            [option for option in options.parse(unit.options) if option.flag not in _OF_THE_TEXT]
        )
    return merged(read), options.words(_common_options(given))


def _common_options(given: list[list[Option]]) -> list[Option]:
    """Options under which each unit keeps its meaning. One that only permits something may go."""
    flags = [{option.flag for option in each} for each in given]
    if len({_SINGLE in each for each in flags}) > 1:
        raise CannotFit(f"only some of its units were compiled with {_SINGLE}. Give it to all.")
    newest = max(given, key=options.language)
    kept = [
        option
        for option in newest
        if options.language([option]) or all(option in others for others in given)
    ]
    is_exact = any(_EXACT in each for each in flags) and not all(_EXACT in each for each in flags)
    return [*kept, *options.parse(_EXACT)] if is_exact else kept
