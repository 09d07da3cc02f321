"""Casts the operands of an ambiguous call or vector operation to what was meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._analysis.ambiguity import Readings
from .._analysis.calls import built_in_name
from .._analysis.target import Target
from .._language import tree, types
from .._language.printer import Changes, Piece
from .._language.types import DOUBLE, FLOAT, LONG, ULONG, Atomic, Pointer, Type
from .._language.unit import Unit

_FOR_32_BITS = re.compile(r"atomic_(add|sub|inc|dec|xchg|cmpxchg|min|max|and|or|xor)")
_WIDE = (LONG, ULONG)


def resolve_overloads(unit: Unit, target: Target) -> Unit:
    changes, readings = Changes(unit), Readings(unit)
    if unit.dialect.single_constants and target.repairing:  # Oclgrind ignores that option
        for constant in unit.every(tree.Constant):
            if constant.type is FLOAT and not constant.text[-1].isalpha():
                changes.rename(constant, f"{constant.text}f")
    for node, meaning in readings.meanings.items():
        for operand, to in meaning.casts.items():
            if isinstance(operand, tree.Constant) and (operand.type, to) == (DOUBLE, FLOAT):
                changes.rename(operand, f"{operand.text}f")
            else:
                changes.wrap(operand, f"({to})(", ")")
        if meaning.as_arithmetic and isinstance(node, tree.Call):
            first, second, *rest = node.arguments
            added: list[Piece] = [piece for argument in rest for piece in ("+", argument)]
            changes.replace(node, "(", first, "*", second, *added, ")")
    for call in readings.hopeless:
        changes.remark(
            call,
            f"{call.name.text if call.name else 'this'} is given a double beside another type, "
            "which no driver accepts. Cast the arguments to one type.",
        )
    if target.repairing:
        _rename_wide_atomics(changes)
        _cast_operands_of_wide_atomics(changes)
    return changes.result()


def _rename_wide_atomics(changes: Changes) -> None:
    """PoCL 3 has `atomic_add` and its kin for 64 bits too, where others have only `atom_add`.

    Given a narrow operand, those build it for 32 bits. A program with only such calls is left so.
    """
    calls = [
        call
        for call, number in _atomic_calls(changes.unit)
        if number in _WIDE and _FOR_32_BITS.fullmatch(built_in_name(call))
    ]
    if all(map(_has_narrow_operand, calls)):
        return
    declared = {symbol.name for symbol in changes.unit.symbols if symbol.is_declared}
    for call in calls:
        name = built_in_name(call).replace("atomic_", "atom_")
        if call.name and name not in declared:
            changes.rename(call.name, name)


def _cast_operands_of_wide_atomics(changes: Changes) -> None:
    """clang has `atomic_fetch_add` of a ptrdiff_t to a ulong too, so an int suits two overloads."""
    for call, number in _atomic_calls(changes.unit):
        if isinstance(number, Atomic) and number.value in _WIDE and _has_narrow_operand(call):
            if built_in_name(call).startswith("atomic_fetch_"):
                changes.wrap(tree.as_written(call.arguments[1]), f"({number.value})(", ")")


def _atomic_calls(unit: Unit) -> Iterator[tuple[tree.Call, Type]]:
    """Each call of a built-in whose name starts with `atomic_`, with the type that it acts on."""
    for call in unit.every(tree.Call):
        if built_in_name(call).startswith("atomic_") and call.arguments:
            pointer = tree.as_written(call.arguments[0]).type
            if isinstance(pointer, Pointer | types.Array):
                yield call, types.innermost(pointer)


def _has_narrow_operand(call: tree.Call) -> bool:
    return len(call.arguments) > 1 and tree.as_written(call.arguments[1]).type not in _WIDE
