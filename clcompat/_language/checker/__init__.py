"""Gives each expression its type, each name its declaration and each call its overload.

It reads programs that a driver rejects, since those are the ones to repair. What a compiler would
object to is a `fault` on the node, and what cannot be typed is Unknown.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from .. import tree
from ..tree import Compound, Expression
from . import calls, expressions, statements
from .context import Context, Outside

__all__ = ["Context", "Outside", "check", "retyped"]


def check(root: Compound, context: Context) -> None:
    for item in root.items:
        statements.check(context, item)


def retyped(
    context: Context, node: Expression, changed: Mapping[Expression, Expression]
) -> Expression:
    """A checked copy of an operation, with other operands in place of some of its own."""

    def operand(old: Expression) -> Expression:
        old = tree.as_written(old)
        return changed.get(old, old)

    new: Expression
    match node:
        case tree.Call():
            arguments = list(map(operand, node.arguments))
            new = tree.Call(
                node.start, node.end, node.callee, arguments, candidates=node.candidates
            )
            calls.choose(context, new)
            return new
        case tree.Pair():
            left, right = operand(node.left), operand(node.right)
            new = type(node)(node.start, node.end, left, node.mark, right, node.mark_at)
        case tree.Wrapper():
            new = replace(node, operand=operand(node.operand), fault="")
        case tree.Conditional():
            chosen = node.chosen and operand(node.chosen)
            new = tree.Conditional(
                node.start, node.end, operand(node.test), chosen, operand(node.other)
            )
        case _:
            return node
    if rule := expressions.RULES.get(type(new)):
        rule(context, new)
    return new
