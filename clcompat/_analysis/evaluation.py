"""Which parts of a program are computed when it runs."""

from __future__ import annotations

from collections.abc import Sequence

from .._language import tree
from .._language.tree import Node
from .._language.unit import Unit


def run_nodes(unit: Unit) -> list[Node]:
    """The nodes in the bodies of functions, each before its children.

    Types, the operands of sizeof and its like, and what must be a constant are left out.
    """
    found: list[Node] = []
    pending: list[Node] = [node.body for node in reversed(unit.definitions.values()) if node.body]
    while pending:
        found.append(node := pending.pop())
        if type(node) not in tree.LEAVES:
            pending += _run_children(node)[::-1]
    return found


def _run_children(node: Node) -> Sequence[Node]:
    match node:
        case tree.Pair() | tree.Call():  # the commonest
            pass
        case tree.Declaration():
            return [*node.declarators]
        case tree.Declarator(symbol=symbol, initialiser=value):
            if not symbol or symbol.lives_forever or symbol.storage.space == "constant":
                return []
            return [value] if value else []
        case tree.Intrinsic(word="astype" | "convertvector"):
            return node.operands[:1]
        case tree.Intrinsic(word="bit_cast"):
            return node.operands[1:]
        case tree.Intrinsic(chosen=chosen):
            return [chosen] if chosen else []
        case tree.Designated():
            return [node.operand]
        case tree.Labelled():
            return [node.statement]
        case tree.StaticAssert():
            return []
    return node.children()


def is_evaluated(unit: Unit, expression: Node) -> bool:
    """Whether it lies outside the operands of sizeof, typeof and their like."""
    return not any(
        isinstance(node, tree.TypeOf)
        or (isinstance(node, tree.Intrinsic) and node.number is not None)
        for node in unit.above(expression)
    )


def consumer(unit: Unit, node: Node) -> tuple[Node, Node]:
    """What takes an expression's value, and the expression with its parentheses."""
    while isinstance(parent := unit.parents[node], tree.Parentheses):
        node = parent
    return parent, node


def is_discarded(unit: Unit, expression: Node) -> bool:
    """Whether nothing uses the expression's value."""
    parent, node = consumer(unit, expression)
    match parent:
        case tree.ExpressionStatement():
            block = unit.parents[parent]
            is_result = isinstance(unit.parents.get(block), tree.StatementExpression)
            return not (is_result and block.children()[-1] is parent)
        case tree.Loop():
            return node is not parent.test
        case tree.Binary(mark=","):
            return node is parent.left or is_discarded(unit, parent)
    return False
