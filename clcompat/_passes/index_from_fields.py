"""Lets the address of a field serve as an array, as in `(&point.x)[i]`.

clang takes that for an access to the one field, and drops the stores to its neighbours. After a
comma it no longer knows which field the address is of.
"""

from __future__ import annotations

from collections.abc import Iterator, Set

from .._analysis.target import Target
from .._language import tree
from .._language.printer import Changes
from .._language.types import Pointer
from .._language.unit import Unit
from .editing.hiding import can_hide


def index_from_fields(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for node in indexed_fields(unit, target):
        if can_hide(changes, node):
            changes.wrap(node, "((void)0,", ")")
    return changes.result()


def indexed_fields(unit: Unit, target: Target) -> Iterator[tree.Unary]:
    """The addresses of fields that are used as arrays."""
    for node in unit.every(tree.Unary):
        field = tree.bare(node.operand)
        if node.mark == "&" and isinstance(field, tree.Member) and field.path:
            if _is_indexed(unit, node):
                yield node


def may_take_addresses(words: Set[str], target: Target) -> bool:
    return "&" in words


def _is_indexed(unit: Unit, address: tree.Expression) -> bool:
    user = next(node for node in unit.above(address) if not isinstance(node, tree.Parentheses))
    match user:
        case tree.Implicit() | tree.Cast() if isinstance(user.type, Pointer):
            return _is_indexed(unit, user)
        case tree.Subscript():
            return unit.context.folder.value(user.right) != 0
        case tree.Binary(mark="+" | "-"):
            return isinstance(user.type, Pointer)
    return False
