"""Keeps work-items from the last stores of a kernel, where nobody will read what they store.

In the tail of a reduction, all 32 lanes run `s[t] += s[t + 4]`, although only four sums count.
Once the others stay out, no lane reads what another writes, and the step needs one barrier less.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from ..._analysis.calls import built_in_name
from ..._language import tree
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.names import uncover
from ..._passes.editing.statements import block, if_
from .events import Access, Trace
from .overlap import WARP, bounds
from .terms import Atom, Term

_WITHOUT_EFFECT = re.compile(r"get_\w+|f?min|f?max|fabs|abs|select|mad|fma")


def without_idle_lanes(unit: Unit, mended: Iterable[Trace], others: Iterable[Trace]) -> Unit:
    """The unit with a test of the id around each such store of the mended kernels."""
    needed: dict[Node, float] = defaultdict(int)  # how many work-items must run each statement
    for trace in mended:
        for statement, count in _needed_by_statement(trace):
            needed[statement] = max(needed[statement], count)
    for trace in others:
        for access in trace.accesses:
            needed[access.statements[-1].place.node] = math.inf
    changes = Changes(unit)
    for statement, count in needed.items():
        if 0 < count < WARP:
            changes.surround(statement, *block(if_(f"get_local_id(0) < {count}", statement)))
    if changes.are_made:
        uncover(changes, "get_local_id")
    return changes.result()


def _needed_by_statement(trace: Trace) -> Iterable[tuple[Node, float]]:
    """Go backwards, with the offset in each piece of memory from which on nothing is read later."""
    is_known = not trace.has_unseen_reads and all(access.memory for access in trace.accesses)
    ends: dict[Atom | None, float] = defaultdict(int)
    first_id = trace.algebra.ids[0]
    for arrival, run in groupby(reversed(trace.accesses), lambda access: access.statements[-1]):
        accesses, count = list(run), math.inf
        store = accesses[0]
        is_known &= not any(access.loop for access in accesses)
        if is_known and _only_stores(arrival.place.node, store):
            stride, offset = _line(store, first_id)
            if stride > 0 and ends[store.memory] < math.inf:
                count = max(0, math.ceil((ends[store.memory] - offset) / stride))
        yield arrival.place.node, count
        for access in accesses:
            if not access.is_write or access.is_atomic:
                stride, offset = _line(access, first_id)
                last = min(count, _most_who_make(access, first_id)) - 1
                end = offset + access.size + (stride * last if stride else 0)
                ends[access.memory] = max(ends[access.memory], end)


def _line(access: Access, first_id: Atom) -> tuple[int, float]:
    """The address as `stride * id + offset`. If it is not that, the offset is infinite."""
    stride = access.address.parts.get((first_id,), 0)
    if not access.memory or stride < 0:
        return 0, math.inf
    offset = (access.address - Term.of(access.memory) - Term.of(first_id).times(stride)).constant
    return (0, math.inf) if offset is None else (stride, offset)


def _most_who_make(access: Access, first_id: Atom) -> float:
    """A number that the id of each work-item who makes the access is below."""
    most = math.inf
    for condition in access.guard:
        for difference, is_zero in bounds(condition, True):
            for term in [difference, difference.times(-1)] if is_zero else [difference]:
                if (limit := (term + Term.of(first_id)).constant) is not None:
                    most = min(most, limit + 1)
    return most


def _only_stores(statement: Node, store: Access) -> bool:
    """Whether the store is all that the statement does."""
    assignment = store.place.node
    if not isinstance(statement, tree.ExpressionStatement) or statement.operands != [assignment]:
        return False
    return isinstance(assignment, tree.Assignment) and not any(
        isinstance(node, tree.Assignment | tree.Step | tree.StatementExpression)
        or (isinstance(node, tree.Call) and not _WITHOUT_EFFECT.fullmatch(built_in_name(node)))
        for node in tree.walk(assignment)[1:]
    )
