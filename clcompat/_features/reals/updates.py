"""Compound assignments, ++ and --, with each operand evaluated once."""

from __future__ import annotations

from ..._language import tree, types
from ..._language.printer import Piece
from ..._language.symbols import BuiltIn
from ..._language.tree import Expression, Node
from .rewriter import Rewriter

_EFFECTS = (tree.Assignment, tree.Step, tree.StatementExpression, tree.CompoundLiteral)


def compound(rewriter: Rewriter, node: tree.Assignment) -> None:
    if _is_pure(node.left) and _is_pure(node.right) and rewriter.called.takes(node):
        return
    update = rewriter.routines.update(node.mark[0], node.type, node.computed_in)
    place, before = _Place(rewriter, node.left).parts
    if not before:
        rewriter.changes.replace(node, "(", *place, f"= {update}(", node.right, ",", *place, "))")
        return
    name = f"clcompat_operand_{node.mark_at}"
    first: list[Piece] = [f"({{ {rewriter.formats.stored(node.computed_in)} {name} =", node.right]
    last: list[Piece] = [*place, f"= {update}({name},", *place, "); })"]
    rewriter.changes.replace(node, *first, ";", *before, *last)


def step(rewriter: Rewriter, node: tree.Step) -> None:
    update = rewriter.routines.update(node.mark[0], node.type, node.type)
    one = rewriter.formats.literal([1.0] * types.width_of(node.type), node.type)
    place, before = _Place(rewriter, node.operand).parts
    if node.is_postfix and _is_used(rewriter, node):
        old = f"clcompat_old_{node.end}"
        kept: list[Piece] = [f"{rewriter.formats.stored(node.type)} {old} =", *place, ";"]
        stored: list[Piece] = [*place, f"= {update}({one}, {old}); {old};"]
        rewriter.changes.replace(node, "({", *before, *kept, *stored, "})")
    else:
        opening, closing = ("({", "; })") if before else ("(", ")")
        stored = [*place, f"= {update}({one},", *place, ")"]
        rewriter.changes.replace(node, opening, *before, *stored, closing)


def _is_used(rewriter: Rewriter, node: Node) -> bool:
    parents = rewriter.unit.parents
    match parent := parents[node]:
        case tree.ExpressionStatement():
            return isinstance(parents.get(parents[parent]), tree.StatementExpression)
        case tree.Loop():
            return node is parent.test
    return True


class _Place:
    """An lvalue that may be written twice, and the declarations that must precede it."""

    def __init__(self, rewriter: Rewriter, node: Expression) -> None:
        self._rewriter = rewriter
        self._before: list[Piece] = []
        self.parts = self._object(node), self._before

    def _object(self, node: Expression) -> list[Piece]:
        match node:
            case tree.Parentheses():
                return ["(", *self._object(node.operand), ")"]
            case tree.Member(is_arrow=False):
                return [*self._object(node.operand), ".", node.name]
            case tree.Member():
                return [*self._value(node.operand), "->", node.name]
            case tree.Unary(mark="*"):
                return ["(*", *self._value(node.operand), ")"]
            case tree.Subscript():
                left = self._object if isinstance(node.left.type, types.Vector) else self._value
                return [*left(node.left), "[", *self._value(node.right), "]"]
        if not isinstance(node, tree.Name) and not _is_pure(node):
            self._rewriter.refuse(node, "this would be evaluated twice. Keep it in a variable.")
        return [node]

    def _value(self, node: Expression) -> list[Piece]:
        if isinstance(node, tree.Implicit) and isinstance(node.operand.type, types.Array):
            return self._object(node.operand)
        if _is_pure(node):
            return [node]
        name = f"clcompat_place_{node.start}_{node.end}"
        self._before += ["__typeof__((", node, f") + 0) {name} = (", node, ");"]
        return [name]


def _is_pure(root: Expression) -> bool:
    for node in tree.walk(root):
        match node:
            case tree.Call(function=BuiltIn(name=name)) if name.startswith("get_"):
                pass
            case tree.Call():
                return False
            case Expression() if isinstance(node, _EFFECTS) or (
                node.storage and node.storage.volatile
            ):
                return False
    return True
