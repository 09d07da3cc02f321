"""Puts a barrier before a statement, or within one just before its load or store."""

from __future__ import annotations

from collections.abc import Collection
from itertools import count

from ..._analysis.calls import built_in_name
from ..._language import tree, types
from ..._language.printer import Changes, Original
from ..._language.tree import Expression, Node
from ..._passes.editing.masked_expressions import spelled, type_of_value
from ..._passes.editing.statements import (
    Code,
    Part,
    block,
    declare,
    enclosed,
    evaluate,
    joined,
    statement_expression,
)
from .events import Place

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE)"
_EFFECTS = (tree.Assignment, tree.Step, tree.StatementExpression)


class Separator:
    """Puts barriers at some places."""

    def __init__(self, changes: Changes, places: Collection[Place]) -> None:
        self._changes, self._unit, self._places = changes, changes.unit, places
        self._numbers = count(1)

    def separate(self) -> None:
        within = [place.node for place in self._places if place.before != "statement"]
        for node in dict.fromkeys(within):
            if isinstance(node, tree.Assignment | tree.Step):
                self._update(node)
            elif isinstance(node, tree.Call):
                self._call(node)
            elif isinstance(node, Expression):
                self._load(node)
        for node, before in self._places:
            if before != "statement":
                continue
            if isinstance(self._unit.parents[node], tree.Compound):
                self._changes.lead(node, *evaluate(_BARRIER))
            else:
                self._changes.surround(node, *block(evaluate(_BARRIER), node))

    def _kept(self, node: Expression, value: Part) -> tuple[Code, str]:
        """The declaration of a variable with this value and the node's type, and its name."""
        name = f"clcompat_step{next(self._numbers)}"
        type_ = spelled(node.type) or type_of_value(self._unit.tokens_of(node))
        return declare(type_, name, enclosed(value)), name

    def _located(self, lvalue: Expression) -> Code:
        """What works out an lvalue's address, unless its text can simply be repeated later."""
        whole = tree.bare(lvalue)
        while isinstance(whole, tree.Member | tree.Subscript):
            inner = whole.operand if isinstance(whole, tree.Member) else whole.left
            if not isinstance(inner.type, types.Vector):  # whose lanes have no address
                break
            whole = tree.bare(inner)
        if _is_fixed_address(whole):
            return ()
        name = f"clcompat_step{next(self._numbers)}"
        type_ = joined("__typeof__(&", enclosed(self._unit.tokens_of(whole)), ")")
        self._changes.replace(whole, f"(*{name})")
        return declare(type_, name, joined("&", enclosed(Original(whole))))

    def _update(self, node: tree.Assignment | tree.Step) -> None:
        """Work out the new value in a variable, and store that after the barrier."""
        lvalue = node.left if isinstance(node, tree.Assignment) else node.operand
        loading, storing = (
            evaluate(_BARRIER) if Place(node, before) in self._places else None
            for before in ("load", "store")
        )
        if isinstance(node, tree.Step):
            first, result = self._kept(lvalue, lvalue)
            second, new = self._kept(lvalue, result)
            steps = joined(self._located(lvalue), loading, first, second, evaluate(new + node.mark))
            result = result if node.is_postfix else new
        elif node.mark == "=":
            first, result = _, new = self._kept(lvalue, node.right)
            steps = joined(first, self._located(lvalue))
        else:
            first, operand = self._kept(node.right, node.right)
            second, result = _, new = self._kept(lvalue, lvalue)
            update = evaluate(f"{new} {node.mark} {operand}")
            steps = joined(first, self._located(lvalue), loading, second, update)
        self._replace(node, joined(steps, storing, evaluate(joined(lvalue, "=", new))), result)

    def _call(self, call: tree.Call) -> None:
        steps: list[Code] = []
        arguments: list[Part] = []
        for argument in map(tree.as_written, call.arguments):
            if _is_fixed(argument):
                arguments += [",", argument]
            else:
                declaration, name = self._kept(argument, argument)
                steps.append(declaration)
                arguments += [",", name]
        made = joined(call.callee, enclosed(joined(*arguments[1:])))
        self._replace(call, joined(*steps, evaluate(_BARRIER)), made)

    def _load(self, lvalue: Expression) -> None:
        if any(map(_has_effect, tree.walk(lvalue))):
            first = joined(self._located(lvalue), evaluate(_BARRIER))
            self._changes.surround(lvalue, *statement_expression(first, value=lvalue))
        else:
            self._changes.wrap(lvalue, f"({_BARRIER},", ")")

    def _replace(self, node: Expression, steps: Code, value: Part) -> None:
        statement = self._unit.parents[node]
        holder = self._unit.parents[statement]
        is_inside = isinstance(holder, tree.Loop) and statement is holder.first
        is_inside |= isinstance(self._unit.parents.get(holder), tree.StatementExpression)
        if isinstance(statement, tree.ExpressionStatement) and not is_inside:
            last = evaluate(value) if isinstance(node, tree.Call) else None
            self._changes.replace(statement, *block(steps, last))
        else:
            self._changes.replace(node, *statement_expression(steps, value=value))


def _has_effect(node: Node) -> bool:
    if isinstance(node, tree.Call):
        return not built_in_name(node).startswith("get_")
    return isinstance(node, _EFFECTS)


def _is_fixed(root: Expression) -> bool:
    """Whether it has no effect, and reads nothing that another work-item could write."""
    pending = [root]
    while pending:
        node = pending.pop()
        if _has_effect(node):
            return False
        is_array = isinstance(node.type, types.Array)
        if node.storage and node.storage.space != "private" and not is_array:
            return False
        pending += [child for child in node.children() if isinstance(child, Expression)]
    return True


def _is_fixed_address(lvalue: Expression) -> bool:
    while isinstance(lvalue, tree.Member) and not lvalue.is_arrow:
        lvalue = tree.bare(lvalue.operand)
    return all(_is_fixed(part) for part in lvalue.children() if isinstance(part, Expression))
