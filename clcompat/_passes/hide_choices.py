"""Keeps a choice between a one and a zero of opposite signs from being taken for a truth value.

Mesa turns a choice between 1.0 and 0.0, or between -1.0 and -0.0, into a conversion of the
condition. It matches either zero there, and integers with the same bits too. So `c ? -1.0f : 0.0f`
gives -0.0, and `c ? 0xbf800000 : 0` gives 0x80000000. The negative side is hidden from it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._analysis import evaluation
from .._analysis.calls import built_in_name
from .._analysis.possible_constants import PossibleConstants
from .._analysis.target import Target
from .._language import tree, types
from .._language.arithmetic import Number
from .._language.printer import Changes
from .._language.symbols import Symbol
from .._language.tree import Expression
from .._language.unit import Unit
from .editing import hiding

_BITS_OF_ONE = {16: 0x3C00, 32: 0x3F80_0000, 64: 0x3FF0_0000_0000_0000}
_PARTNERS = {"-1": "+0", "-0": "+1"}


def hide_choices(unit: Unit, target: Target) -> Unit:
    changes, constants = Changes(unit), PossibleConstants(unit)
    hidden: dict[Expression, None] = {}
    for sides in _choices(unit):
        if len(sides) > 1:
            hidden.update(dict.fromkeys(_negative_sides(constants, sides)))
    for side in hidden:
        if hiding.can_hide(changes, side):
            hiding.hide_bits(changes, side)
    hiding.finish(changes)
    return changes.result()


def _choices(unit: Unit) -> Iterator[Sequence[Expression]]:
    """The values that may become the sides of one choice, once branches are flattened."""
    merged: dict[Symbol | tree.Node, list[Expression]] = defaultdict(list)
    for node in evaluation.run_nodes(unit):
        match node:
            case tree.Conditional(chosen=Expression() as chosen):
                yield chosen, node.other
            case tree.Call(arguments=[first, second, _]) if built_in_name(node) == "select":
                yield first, second
            case tree.Assignment(mark="=") if variable := _private_variable(node.left):
                merged[variable].append(node.right)
            case tree.Declarator(symbol=Symbol() as variable, initialiser=Expression() as first):
                merged[variable] += _leaves(first)
            case tree.Return(operands=[value]):
                *_, function, _ = unit.above(node)
                merged[function].append(value)
    yield from merged.values()


def _private_variable(place: Expression) -> Symbol | None:
    """The variable that a place is a part of, or is reached through."""
    if place.storage and place.storage.space in ("global", "local"):
        return None
    names = (node for node in tree.walk(place) if isinstance(node, tree.Name))
    return next((name.symbol for name in names), None)


def _leaves(initialiser: Expression) -> list[Expression]:
    if isinstance(initialiser, tree.Braces):
        return [leaf for item in initialiser.items for leaf in _leaves(item)]
    if isinstance(initialiser, tree.Designated):
        return _leaves(initialiser.operand)
    return [initialiser]


def _negative_sides(
    constants: PossibleConstants, sides: Sequence[Expression]
) -> Iterator[Expression]:
    """The sides that may be -1 or -0 while another is +0 or +1."""
    holders: dict[str, list[Expression]] = defaultdict(list)
    for side in sides:
        if types.bits_of(side.type) in _BITS_OF_ONE:
            for reading in {_as_real(number, side.type) for number in constants.of(side)}:
                holders[reading].append(side)
    for negative, positive in _PARTNERS.items():
        for side in holders[negative]:
            if any(other is not side for other in holders[positive]):
                yield side


def _as_real(number: Number, type_: types.Type) -> str:
    """Which of "+0", "-0", "+1" and "-1" the bits of a value of the type are, or else ""."""
    if types.is_floating(type_):
        is_negative = math.copysign(1, number) < 0
        magnitude = {0.0: "0", 1.0: "1"}.get(abs(number))
    elif isinstance(number, int):
        width = types.bits_of(type_)
        sign, rest = divmod(number % (1 << width), 1 << (width - 1))
        is_negative = bool(sign)
        magnitude = {0: "0", _BITS_OF_ONE[width]: "1"}.get(rest)
    else:
        return ""
    return ("-" if is_negative else "+") + magnitude if magnitude else ""
