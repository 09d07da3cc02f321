"""Has a function copy a struct that it is passed, for a driver that hands it the caller's own."""

from __future__ import annotations

from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.types import Record, Type
from ..._language.unit import Unit
from ..analysis.calls import callees_of
from ..analysis.uses import uses_of
from ..editing.declarations import private_name
from . import Target


def copy_struct_arguments(unit: Unit, target: Target) -> Unit:
    changes, calls = Changes(unit), dict[Symbol, list[tree.Call]]()
    for call in unit.every(tree.Call):
        for callee in callees_of(call):
            calls.setdefault(callee, []).append(call)
    for function, definition in unit.definitions.items():
        is_exported = target.separate and "static" not in function.words
        listed = definition.declarators[0].parameters
        if not (listed and definition.body and (is_exported or function in calls)):
            continue
        parameters = [it.declarators[0] for it in listed.items]
        reaches_caller = any(_leads_to_private(it.symbol.type) for it in parameters if it.symbol)
        for index, parameter in enumerate(parameters):
            symbol = parameter.symbol
            if not (symbol and parameter.name and isinstance(symbol.type, Record)):
                continue
            given = [it for call in calls.get(function, ()) for it in call.arguments[index:][:1]]
            is_shared = reaches_caller and (
                is_exported or any(_has_alias(unit, it) for it in given)
            )
            uses = uses_of(unit, symbol)
            if uses & {"write", "address"} or (is_shared and "read" in uses):
                passed = private_name(unit, parameter, symbol.name)
                changes.rename(parameter.name, passed)
                copy = f"__typeof__({passed}) {symbol.name} = {passed};"
                changes.before(definition.body.items[0], copy)
    return changes.result()


def _leads_to_private(type_: Type) -> bool:
    held = [type_, *(field.type for field in types.fields_within(type_))]
    spaces = {it.qualifiers.space for one in held for it in types.pointer_levels(one)}
    return not spaces <= {"global", "local", "constant"}


def _has_alias(unit: Unit, argument: Expression) -> bool:
    """Whether a pointer may lead to it. What is not in private memory is copied by the caller."""
    match argument := tree.bare(argument):
        case tree.Name(symbol=Symbol() as variable):
            return "address" in uses_of(unit, variable)
        case tree.Member(is_arrow=False):
            return _has_alias(unit, argument.operand)
    return bool(argument.storage and argument.storage.space in ("private", "generic", ""))
