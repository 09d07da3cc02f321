"""Drops `volatile` from accesses that barriers keep in order, since it forbids vectorising them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.tree import Expression
from ..._passes.editing.masked_expressions import spelled
from .events import Access, Trace
from .terms import Atom


def drop_volatile(changes: Changes, mended: Iterable[Trace], others: Iterable[Trace]) -> None:
    """Do so in the mended kernels, for memory that has one type and no atomics."""
    kept = {_lvalue(access) for trace in others for access in trace.accesses}
    dropped: dict[Expression, None] = {}
    for trace in mended:
        by_memory: dict[Atom | None, list[Expression]] = defaultdict(list)
        for access in trace.accesses:
            by_memory[access.memory].append(_lvalue(access))
        for lvalues in by_memory.values():
            has_one_type = len({lvalue.type for lvalue in lvalues}) == 1
            if None not in by_memory and has_one_type and all(map(_is_simple, lvalues)):
                dropped |= dict.fromkeys(lvalues)
            else:
                kept.update(lvalues)
    for lvalue in dropped:
        if lvalue not in kept and lvalue.storage and lvalue.storage.volatile:
            changes.wrap(lvalue, f"(*(__local {spelled(lvalue.type)} *)&(", "))")


def _lvalue(access: Access) -> Expression:
    match node := access.place.node:
        case tree.Assignment(left=lvalue) | tree.Step(operand=lvalue):
            return lvalue
    assert isinstance(node, Expression)
    return node


def _is_simple(lvalue: Expression) -> bool:
    """Whether it is a whole number or vector in local memory, and no field, which may be packed."""
    if not (lvalue.storage and lvalue.storage.space == "local" and spelled(lvalue.type)):
        return False
    whole = tree.bare(lvalue)
    if isinstance(whole, tree.Subscript) and isinstance(whole.left.type, types.Vector):
        return False
    return not any(isinstance(node, tree.Member) for node in tree.walk(lvalue))
