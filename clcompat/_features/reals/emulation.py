"""The last step before the compiler: types that the device lacks become integers of their size.

It comes after every pass, so that those work on the types that the user wrote.
"""

from __future__ import annotations

from functools import partial

from ..._analysis.target import Target
from ..._catalogue.library import Library
from ..._engine import joining, parsing, prelude, reading
from ..._engine.draft import Draft, Lowered
from ..._language import tree, types
from ..._language.errors import Unreadable
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..._passes.drop_pragmas import drop_pragmas
from ..._passes.editing.routines import Routines
from ..._passes.resolve_overloads import resolve_overloads
from . import lowering
from .formats import Formats, alias
from .lanewise import Lanewise
from .large_kernels import CalledOperations, large_functions
from .rewriter import Rewriter
from .steering import steer_calls
from .traits import traits_of

_TYPES = {"double": types.DOUBLE, "half": types.HALF}
# What we write for ++ and for constants would draw these, and -Werror would fail.
_SILENCED = ("unused-value", "constant-logical-operand")


def lower(draft: Draft, unit: Unit) -> Lowered:
    """The program without the draft's emulated types, and the routines that it then calls."""
    key = ("lowered", unit, tuple(draft.emulations), joining.preludes(draft))
    try:
        return draft.given.memo.get(key, lambda: _alone_or_with_preludes(draft, unit))
    except Unreadable as error:
        cause = str(error)
    except RecursionError:
        cause = "the program nests too deeply"
    refusal = f"{cause}, so clcompat cannot emulate {' and '.join(draft.emulations)} in it."
    return Lowered(Unit([], unit.dialect), unit.tokens, [refusal], frozenset())


def _alone_or_with_preludes(draft: Draft, unit: Unit) -> Lowered:
    """Lower the preludes too, where the program cannot be understood without them."""
    alone = _lowered(draft, unit)
    has_foreign = any(not insert.file.ours for insert in draft.inserts.values())
    if draft.holds_preludes or not (has_foreign or (alone.refusals and draft.inserts)):
        return alone
    return _lowered(draft, joining.with_preludes(draft, unit))._replace(holds_preludes=True)


def _supplied(draft: Draft) -> frozenset[str]:
    """The extensions that the emulations stand in for."""
    return frozenset(name for step in draft.emulations.values() for name in step.supplies)


def _library(draft: Draft) -> Library:
    emulations = [step.emulation for step in draft.emulations.values() if step.emulation]
    files = tuple(file for emulation in emulations for file in emulation.library)
    support = draft.given.catalogue.polyfill_support.body
    return draft.given.memo.get(("library", files), lambda: Library.read(support, files, {}))


def _lowered(draft: Draft, unit: Unit) -> Lowered:
    target = Target(_supplied(draft))
    if any(node.fault for node in parsing.whole(unit).every(tree.Expression)):
        unit = parsing.whole(resolve_overloads(unit, target))
    formats = Formats(frozenset(_TYPES[name] for name in draft.emulations))
    routines = Routines(_library(draft))
    changes, separate, traits = Changes(unit), draft.given.request.separate, traits_of(draft)
    large = large_functions(unit, traits.large_from, separate)
    called = CalledOperations(changes, routines, large, traits.chains_calls)
    rewriter = Rewriter(unit, changes, formats, Lanewise(formats, routines), called, separate)
    lowering.lower(rewriter)
    if large and traits.steers_calls:
        steer_calls(changes, routines, large, separate)
    if routines.mention("half", in_library=False):
        routines.prepare("#pragma OPENCL EXTENSION cl_khr_fp16 : enable")
    _add_typedefs(routines, formats)
    for warning in _SILENCED:
        routines.add(f'#pragma clang diagnostic ignored "-W{warning}"')
    routines.prepare(prelude.definitions(draft.given.profiles, routines.text()))
    ask = partial(reading.facts, draft, after_preludes=False)
    ids = ", ".join(step.id for step in draft.emulations.values())
    return Lowered(
        routines.as_unit(unit.dialect, ask),
        drop_pragmas(rewriter.changes.result(), target).tokens,
        [f"{refusal} [{ids}]" for refusal in rewriter.refusals],
        frozenset(rewriter.unresolved),
    )


def _add_typedefs(routines: Routines, formats: Formats) -> None:
    """Give each emulated type and each vector of it the name that the program now uses."""
    for element in _TYPES.values():
        if element not in formats.emulated:
            continue
        # vload_half and vstore_half reach the memory of a half through the driver's own type.
        attribute = " __attribute__((__may_alias__))" if element is types.HALF else ""
        for width in (1, *types.WIDTHS):
            type_ = types.vector(element, width)
            routines.add(f"typedef {formats.stored(type_)} {alias(type_)}{attribute};")
