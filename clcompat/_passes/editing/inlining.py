"""Writing a helper's body in the place of a call, so that jumps may lead into it and out of it."""

from __future__ import annotations

from itertools import pairwise

from ..._analysis.jumps import Labels
from ..._analysis.uniformity import conditional_operands
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Node
from ..._language.unit import Unit
from .declarations import private_name
from .masked_expressions import spelled, type_of_value
from .statements import Code, assign, block, declare, enclosed, evaluate, goto, joined, label


def _statement_of(unit: Unit, call: tree.Call) -> Node:
    return next(
        node for node in unit.above(call) if not isinstance(node, tree.Expression | tree.Declarator)
    )


def _parameters(definition: tree.Declaration) -> list[tree.Declaration]:
    listed = definition.declarators[0].parameter_list
    return [item for item in listed if item.type != types.VOID]


def obstacle_to_inlining(unit: Unit, call: tree.Call) -> str:
    """What the author must do before the call can be inlined, or "" if nothing."""
    function = call.function
    if not isinstance(function, Symbol) or function not in unit.definitions:
        return "define the function in this program, without overloads."
    if not _comes_first(unit, call):
        return "make the call a statement of its own, or assign its result."
    definition = unit.definitions[function]
    *_, caller, _ = unit.above(call)
    for item in _parameters(definition):
        is_by_typedef = not item.declarators[0].derivations
        if is_by_typedef and isinstance(item.type, types.Opaque | types.Array):
            return f"give {function.name} no image, sampler or typedef of an array as a parameter."
    inside = tree.walk(definition)
    own = [symbol for symbol in unit.symbols if symbol.owner is function]
    if any(symbol.kind == "variable" and symbol.storage.space != "private" for symbol in own):
        return f"declare only private variables in {function.name}."
    assert isinstance(caller, tree.Declaration)
    owner = caller.declarators[0].symbol
    hiding = {symbol.name for symbol in unit.symbols if symbol.owner is owner}
    for node in inside:
        if not isinstance(node, tree.Name | tree.TypeName | tree.Tagged):
            continue
        symbol = node.symbol
        if symbol and symbol.owner:
            continue
        if not isinstance(node, tree.Tagged) and node.text in hiding:
            return f"rename the caller's own {node.text}."
        declared = symbol and (symbol.body or (symbol.declarations and symbol.declarations[0][0]))
        if isinstance(declared, Node) and declared.start >= caller.start:
            return f"define {function.name} before its caller."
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


def _as_variable(copy: Changes, call: tree.Call, item: tree.Declaration, argument: Node) -> Code:
    """The declaration of a variable in place of a parameter, under a name that hides nothing."""
    declarator = item.declarators[0]
    if not (declarator.symbol and declarator.name):
        return evaluate(argument)
    for mention in declarator.symbol.mentions:
        copy.rename(mention, private_name(copy.unit, call, declarator.symbol.name))
    if declarator.derivations and isinstance(declarator.derivations[0], tree.Dimension):
        copy.wrap(declarator.name, "(*", ")")
        copy.remove(declarator.derivations[0])
    return evaluate(joined(copy.printed(item), "=", enclosed(argument)))


def _rename_labels(copy: Changes, call: tree.Call, definition: Node) -> None:
    """Give the labels of this copy of a helper names of their own."""
    unit, labels = copy.unit, Labels(copy.unit)
    for jump in tree.within(definition, unit.every(tree.Jump)):
        if jump in labels.of_goto:
            name = unit.tokens_of(jump)[1].text
            copy.replace(jump, *goto(private_name(unit, call, "label", name)))
    for labelled in tree.within(definition, unit.every(tree.Labelled)):
        tokens = unit.tokens_of(labelled)[: labelled.statement.start - labelled.start]
        names = set(labels.words(labelled)) - {"case", "default"}
        renamed = [
            private_name(unit, call, "label", token.text)
            if token.text in names and token.text.isidentifier() and following.text == ":"
            else [token]
            for token, following in pairwise(tokens)
        ]
        copy.replace(labelled, *joined(*renamed, ":", labelled.statement))


def inline(changes: Changes, call: tree.Call) -> None:
    """Put the body before the call's statement, and its result in the place of the call."""
    unit, copy = changes.unit, Changes(changes.unit)
    assert isinstance(call.function, Symbol)
    definition = unit.definitions[call.function]
    assert definition.body
    result, end = (private_name(unit, call, word, "0") for word in ("result", "end"))
    parameters = [
        _as_variable(copy, call, item, argument)
        for item, argument in zip(_parameters(definition), call.arguments, strict=False)
    ]
    _rename_labels(copy, call, definition)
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
