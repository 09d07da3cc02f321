"""Has integer images read with the nearest filter, which is the only one that OpenCL defines.

A kernel can neither examine a sampler nor change it, and other reads may need it as it is. So each
variable or parameter that may bring a linear one gets a twin, which differs only in the filter. The
twin of a kernel's parameter is a hidden argument.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..._analysis.calls import built_in_name, callees_of, parameters_of
from ..._analysis.target import Target
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tokens import Token
from ..._language.tree import Expression
from ..._language.unit import Unit
from ..._passes.editing.declarations import private_name
from ..._passes.editing.names import keep_own_name
from . import flow

# The variant in which each function that units may share has a twin for each of its samplers.
EVERY_EXPORT = "every export"
HIDDEN = "clcompat_nearest_sampler_"  # how the name of a hidden twin starts, as the runtime knows


def nearest_samplers(unit: Unit, target: Target) -> Unit:
    exports = {symbol for symbol in unit.symbols if target.separate and _is_export(symbol)}
    widened: dict[Symbol, list[int]] = {}  # the positions of the parameters that get twins
    if target.variant == EVERY_EXPORT:
        widened = {function: flow.sampler_positions(function) for function in exports}
    read = list(flow.integer_reads(unit, target.names))
    if not read and not widened:
        return unit
    passed = [argument for _, arguments in _calls_of(unit, widened) for argument in arguments]
    entries = [each for each in unit.definitions if each.is_kernel or each in exports]
    linear = flow.linear_holders(unit, read + passed, entries)

    changes = Changes(unit)
    twins: dict[Symbol, str] = {}
    for function in unit.definitions:
        for index, parameter in enumerate(parameters_of(unit, function)):
            if parameter in linear:
                twins[parameter] = _parameter_name(function, index)
                if function in exports:  # other units cannot tell which it needs
                    widened[function] = flow.sampler_positions(function)
                else:
                    widened.setdefault(function, []).append(index)
    variables = [each for each in unit.every(tree.Declarator) if each.symbol in linear]
    for declarator in variables:
        if declarator.symbol and declarator.initialiser:
            twins[declarator.symbol] = private_name(unit, declarator, declarator.symbol.name)

    for sampler in read:
        _make_nearest(changes, sampler, twins, linear)
    for declarator in variables:
        if declarator.symbol and declarator.initialiser:
            value = _twin_of(unit, declarator.initialiser, twins, linear)
            changes.after(declarator, f", {twins[declarator.symbol]} =", value)
    for call, arguments in _calls_of(unit, widened):
        for argument in arguments:
            changes.after(call.arguments[-1], ",", _twin_of(unit, argument, twins, linear))
    for function, positions in widened.items():
        _add_parameters(changes, function, positions)
        if not function.is_kernel and (function in exports or "overloadable" in function.words):
            _rename(changes, function, positions)
    return changes.result()


def _is_export(symbol: Symbol) -> bool:
    """Whether it is a function with a sampler, which another unit may call or define."""
    is_shared = symbol.kind == "function" and "static" not in symbol.words
    return is_shared and symbol.is_declared and bool(flow.sampler_positions(symbol))


def _calls_of(
    unit: Unit, widened: Mapping[Symbol, Sequence[int]]
) -> list[tuple[tree.Call, list[Expression]]]:
    """Each call of these functions, with its arguments at these positions."""
    found = []
    for call in unit.every(tree.Call):
        callees = list(callees_of(call))
        if not any(callee in widened for callee in callees):
            continue
        if len(callees) > 1:
            reason = "we cannot tell which overload this call means, and one needs another sampler."
            raise Unsound(unit.token(call), f"{reason} Cast the arguments.")
        positions = widened[callees[0]]
        if len(call.arguments) > positions[-1]:  # or else the compiler has an error to give
            found.append((call, [call.arguments[index] for index in positions]))
    return found


def _make_nearest(
    changes: Changes, sampler: Expression, twins: Mapping[Symbol, str], linear: Collection[Symbol]
) -> None:
    """Edit the expression, so that it gives the same sampler with the nearest filter."""
    for choice in flow.choices(sampler):
        holder = flow.holder(choice)
        if holder and holder in twins:
            changes.rename(choice, twins[holder])
        elif holder in linear:
            reason = (
                "this call may return a linear sampler, which cannot read an integer image. "
                "Pass the sampler as an argument."
            )
            raise Unsound(changes.unit.token(choice), reason)
        elif flow.has_linear_flags(changes.unit, choice):
            changes.wrap(choice, "(((", ") & ~CLK_FILTER_LINEAR) | CLK_FILTER_NEAREST)")


def _twin_of(
    unit: Unit, sampler: Expression, twins: Mapping[Symbol, str], linear: Collection[Symbol]
) -> list[Token]:
    """A copy of the expression that gives the nearest filter. It is evaluated as well."""
    for node in tree.walk(sampler):
        is_call = isinstance(node, tree.Call) and not built_in_name(node).startswith("get_")
        if is_call or isinstance(node, tree.Assignment | tree.Step | tree.StatementExpression):
            reason = (
                "this sampler must be chosen twice, since an integer image needs one with the "
                "nearest filter. Put the condition in a variable."
            )
            raise Unsound(unit.token(node), reason)
    copy = Changes(unit)
    _make_nearest(copy, sampler, twins, linear)
    return copy.printed(sampler)


def _parameter_name(function: Symbol, index: int) -> str:
    """The name of the twin of a function's parameter.

    A hidden argument's tells its kernel too, so the runtime can find it in a source or a binary.
    """
    if function.is_kernel:
        return f"{HIDDEN}{index}_{len(function.name.encode())}_{function.name}"
    return f"clcompat_twin_{index}"


def _add_parameters(changes: Changes, function: Symbol, positions: Sequence[int]) -> None:
    added = "".join(f", sampler_t {_parameter_name(function, index)}" for index in positions)
    for _, declarator in function.declarations:
        if not declarator.parameter_list:
            reason = f"{function.name} needs another sampler. Declare it with its parameters."
            raise Unsound(changes.unit.token(declarator), reason)
        changes.after(declarator.parameter_list[-1], added)


def _rename(changes: Changes, function: Symbol, positions: Sequence[int]) -> None:
    """Keep a function from being taken for another overload, or linked to a call without twins.

    Each unit gives it the same name.
    """
    name = "_".join(["clcompat_with_twins", *map(str, positions), function.name])
    keep_own_name(changes, function)
    for mention in function.mentions:
        changes.rename(mention, name)
