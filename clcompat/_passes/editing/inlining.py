"""Writing a helper's body in the place of a call, so that jumps may lead into it and out of it."""

from __future__ import annotations

from ..._analysis.uniformity import conditional_operands
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Node
from ..._language.unit import Unit
from .declarations import private_name
from .masked_expressions import spelled, type_of_value
from .statements import assign, block, declare, enclosed, evaluate, goto, joined, label


def _statement_of(unit: Unit, call: tree.Call) -> Node:
    return next(
        node for node in unit.above(call) if not isinstance(node, tree.Expression | tree.Declarator)
    )


def obstacle_to_inlining(unit: Unit, call: tree.Call) -> str:
    """What the author must do before the call can be inlined, or "" if nothing."""
    function = call.function
    if not isinstance(function, Symbol) or function not in unit.definitions:
        return "define the function in this program, without overloads."
    if not _comes_first(unit, call):
        return "make the call a statement of its own, or assign its result."
    definition = unit.definitions[function]
    *_, caller, _ = unit.above(call)
    if definition.end > caller.start:
        return f"define {function.name} before its caller."
    parameters = definition.declarators[0].parameter_list
    if any(
        isinstance(item.type, types.Array | types.Opaque)
        for item in parameters
        if item.declarators[0].name
    ):
        return f"give {function.name} no array, image or sampler as a parameter."
    inside = tree.walk(definition)
    if any(isinstance(node, tree.Jump) and node.keyword == "goto" for node in inside):
        return f"use no goto in {function.name}."
    own = [symbol for symbol in unit.symbols if symbol.owner is function]
    if any(symbol.kind == "variable" and symbol.storage.space != "private" for symbol in own):
        return f"declare only private variables in {function.name}."
    hiding = {
        symbol.name
        for symbol in unit.symbols
        if unit.definitions.get(symbol.owner or function) is caller
    }
    for node in inside:
        if isinstance(node, tree.Name | tree.TypeName) and node.text in hiding:
            if not (node.symbol and node.symbol.owner):
                return f"rename the caller's own {node.text}."
    return ""


def _comes_first(unit: Unit, call: tree.Call) -> bool:
    """Whether the call is sure to be made once, and may be made ahead of its whole statement."""
    statement = _statement_of(unit, call)
    holder = unit.parents[statement]
    if isinstance(holder, tree.Loop) and statement is holder.first:
        return False
    if isinstance(statement, tree.Declaration):
        if len(statement.declarators) > 1 or not isinstance(holder, tree.Compound):
            return False
    elif not isinstance(statement, tree.ExpressionStatement | tree.Return):
        return False
    if any(isinstance(node, tree.Expression) for node in unit.above(statement)):
        return False
    for node in tree.walk(statement):
        is_argument = call.start <= node.start and node.end <= call.end
        if isinstance(node, tree.Call) and node is not call and node.candidates:
            return False
        is_comma = isinstance(node, tree.Binary) and node.mark == ","
        if not is_argument and (is_comma or conditional_operands(node)):
            return False
    return True


def inline(changes: Changes, call: tree.Call) -> None:
    """Put the body before the call's statement, and its result in the place of the call."""
    unit, copy = changes.unit, Changes(changes.unit)
    assert isinstance(call.function, Symbol)
    definition = unit.definitions[call.function]
    assert definition.body
    result, end = (private_name(unit, call, word, "0") for word in ("result", "end"))
    parameters = []
    for item, argument in zip(
        definition.declarators[0].parameter_list, call.arguments, strict=False
    ):
        if parameter := item.declarators[0].symbol:
            for mention in parameter.mentions:
                copy.rename(mention, private_name(unit, call, parameter.name))
            parameters.append(evaluate(joined(copy.printed(item), "=", enclosed(argument))))
        else:
            parameters.append(evaluate(argument))
    has_value = call.type != types.VOID
    returns = tree.within(definition, unit.every(tree.Return))
    for jump in returns:
        values = [
            assign(result, enclosed(value)) if has_value else evaluate(value)
            for value in jump.operands
        ]
        copy.replace(jump, *block(*values, goto(end)))
    body = block(*parameters, copy.printed(definition.body), label(end) if returns else None)
    if has_value:
        type_ = spelled(call.type) or type_of_value(unit.tokens_of(call))
        body = joined(declare(type_, result), body)
    changes.replace(call, result if has_value else "(void)0")
    statement = _statement_of(unit, call)
    if isinstance(statement, tree.Declaration):
        changes.before(statement, *body)
    else:
        changes.surround(statement, *block(body, statement))
