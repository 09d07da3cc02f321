"""Which samplers may be linear where an integer image is read with them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ..._analysis.calls import built_in_name, parameters_of
from ..._analysis.flags import flags_of
from ..._analysis.graphs import post_order
from ..._analysis.value_flow import ValueFlow
from ..._language import tree, types
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.unit import Unit

INTEGER_READS = ("read_imagei", "read_imageui")
_NOT_LINEAR = ("CLK_ADDRESS_", "CLK_NORMALIZED_", "CLK_FILTER_NEAREST")


def integer_reads(unit: Unit, coordinates: Collection[str]) -> Iterator[Expression]:
    """The sampler of each read of an integer image, whose coordinates are "int" or "float".

    No `coordinates` means both.
    """
    for call in unit.every(tree.Call):
        if built_in_name(call) in INTEGER_READS and len(call.arguments) > 2:
            _, sampler, place, *_ = call.arguments
            kind = "int" if types.element_of(place.type) is types.INT else "float"
            if sampler.type == types.SAMPLER and (not coordinates or kind in coordinates):
                yield sampler


def sampler_positions(function: Symbol) -> list[int]:
    """The indices of a function's parameters that are samplers."""
    parameters = function.type.parameters if isinstance(function.type, types.Function) else ()
    return [index for index, type_ in enumerate(parameters) if type_ == types.SAMPLER]


def choices(sampler: Expression) -> list[Expression]:
    """What the value of a sampler may be: flags, or the name of a sampler, or a call."""
    node = tree.bare(sampler)
    if types.is_integer(node.type):
        return [node]
    match node:
        case tree.Conditional():
            return choices(node.chosen or node.test) + choices(node.other)
        case (
            tree.Cast(operand=inner)
            | tree.Binary(mark=",", right=inner)
            | tree.Braces(items=[inner])
            | tree.Intrinsic(chosen=Expression() as inner)
        ):
            return choices(inner)
    return [node]


def holder(choice: Expression) -> Symbol | None:
    """The variable or the parameter that has this sampler, or the function that returns it."""
    match choice:
        case tree.Name(symbol=Symbol() as symbol) | tree.Call(function=Symbol() as symbol):
            return symbol if choice.type == types.SAMPLER else None
    return None


def has_linear_flags(unit: Unit, choice: Expression) -> bool:
    """Whether it is a sampler's flags, and those are not known to lack the linear filter."""
    if not types.is_integer(choice.type):
        return False
    return not all(flag.startswith(_NOT_LINEAR) for flag in flags_of(unit, choice))


def linear_holders(
    unit: Unit, samplers: Sequence[Expression], entries: Iterable[Symbol]
) -> set[Symbol]:
    """The holders through which a linear sampler may come to these expressions.

    `entries` are the functions that may be given any sampler from outside the unit.
    """
    given = ValueFlow(unit).given
    linear = {parameter for entry in entries for parameter in parameters_of(unit, entry)}
    feeds: dict[Symbol, list[Symbol]] = defaultdict(list)
    seen: set[Symbol] = set()
    pending = [found for each in samplers for found in map(holder, choices(each)) if found]
    while pending:
        symbol = pending.pop()
        if symbol in seen:
            continue
        seen.add(symbol)
        for value in given.get(symbol, ()):
            for choice in choices(value):
                if source := holder(choice):
                    feeds[source].append(symbol)
                    pending.append(source)
                elif has_linear_flags(unit, choice):
                    linear.add(symbol)
    return set(post_order([symbol for symbol in seen if symbol in linear], feeds, set()))
