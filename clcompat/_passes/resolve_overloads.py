"""Casts the operands of an ambiguous call or vector operation to what was meant."""

from __future__ import annotations

from .._analysis.ambiguity import Readings
from .._analysis.calls import built_in_name
from .._analysis.target import Target
from .._language import tree
from .._language.printer import Changes, Piece
from .._language.types import DOUBLE, FLOAT, Atomic
from .._language.unit import Unit
from .widen_atomics import WIDE, atomic_calls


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
        _cast_operands_of_wide_atomics(changes)
    return changes.result()


def _cast_operands_of_wide_atomics(changes: Changes) -> None:
    """clang has `atomic_fetch_add` of a ptrdiff_t to a ulong too, so an int suits two overloads."""
    for call, number in atomic_calls(changes.unit):
        if built_in_name(call).startswith("atomic_fetch_") and len(call.arguments) > 1:
            operand = tree.as_written(call.arguments[1])
            if isinstance(number, Atomic) and number.value in WIDE and operand.type not in WIDE:
                changes.wrap(operand, f"({number.value})(", ")")
