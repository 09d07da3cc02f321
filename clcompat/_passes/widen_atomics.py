"""Gives an atomic function on a 64-bit number the name under which OpenCL C has it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._analysis.calls import built_in_name
from .._analysis.target import Target
from .._language import tree, types
from .._language.printer import Changes
from .._language.unit import Unit

WIDE = (types.LONG, types.ULONG)

_FOR_32_BITS = re.compile(r"atomic_(add|sub|inc|dec|xchg|cmpxchg|min|max|and|or|xor)")


def widen_atomics(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    declared = {symbol.name for symbol in unit.symbols if symbol.is_declared}
    for call, number in atomic_calls(unit):
        if call.name and number in WIDE and _FOR_32_BITS.fullmatch(built_in_name(call)):
            name = built_in_name(call).replace("atomic_", "atom_")
            if name not in declared:
                changes.rename(call.name, name)
    return changes.result()


def atomic_calls(unit: Unit) -> Iterator[tuple[tree.Call, types.Type]]:
    """Each call of a built-in whose name starts with `atomic_`, with the type that it acts on."""
    for call in unit.every(tree.Call):
        if built_in_name(call).startswith("atomic_") and call.arguments:
            pointer = tree.as_written(call.arguments[0]).type
            if isinstance(pointer, types.Pointer | types.Array):
                yield call, types.innermost(pointer)
