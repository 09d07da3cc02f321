"""Decides where nobody can see that the two words of a number change one after the other."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._analysis.calls import CallGraph, built_in_name
from ..._analysis.evaluation import is_evaluated
from ..._analysis.uniformity import conditional_operands
from ..._analysis.uses import use_of
from ..._language import tree
from ..._language.symbols import Symbol
from ..._language.types import VOID, Scalar
from ..._language.unit import Unit
from .calls import WideAtomic
from .places import Path, Place, Places, may_be_shared

# Operations of one family give the same number in any order, word by word.
FAMILIES = {"add": "sum", "sub": "sum", "and": "and", "or": "or", "xor": "xor"}
_READ = "read"  # the family of the volatile reads


class _Access(NamedTuple):
    family: str
    space: str
    place: Place | None
    start: int


class Needs(NamedTuple):
    """Where the words must change together."""

    atomics: set[WideAtomic]
    is_read_plainly: bool  # a volatile read may meet one of those


def needing_both_words(
    graph: CallGraph,
    atomics: Mapping[Symbol, Sequence[WideAtomic]],
    entries: Sequence[Symbol],
    *,
    counts_reads: bool,
) -> Needs:
    """The calls that need both words at once, and all that may reach the same numbers.

    In global memory that is every call, since other kernels may run at the same time.
    """
    unit = graph.unit
    needy: dict[str, set[Symbol]] = {"global": set(), "local": set()}
    for function, own in atomics.items():
        for atomic in own:
            is_whole = atomic.operation not in FAMILIES
            if is_whole or not is_unused(unit, atomic.call):
                needy[atomic.space].add(function)
    places, reads = Places(unit), _volatile_reads(unit) if counts_reads else []
    accesses = {
        function: list(_accesses(places, atomics.get(function, ()), tree.within(definition, reads)))
        for function, definition in unit.definitions.items()
    }
    for entry in entries:
        reached = [
            access for callee in graph.reached_from([entry]) for access in accesses.get(callee, ())
        ]
        for space, functions in needy.items():
            in_space = [access for access in reached if access.space == space]
            if _may_meet(in_space, _barriers(unit, entry) if space == "local" else None):
                functions.add(entry)
    affected: dict[str, Collection[Symbol]] = {
        "global": atomics if needy["global"] else (),
        "local": graph.connected_to(needy["local"]),
    }
    found = {
        atomic
        for function, own in atomics.items()
        for atomic in own
        if function in affected[atomic.space]
    }
    spaces = {atomic.space for atomic in found}
    return Needs(found, any(read.storage and read.storage.space in spaces for read in reads))


def is_unused(unit: Unit, node: tree.Node) -> bool:
    match parent := unit.parents[node]:
        case tree.Cast() if parent.type == VOID:
            return True
        case tree.Binary(mark=",") if parent.left is node:
            return True
        case tree.Parentheses() | tree.Implicit() | tree.Binary(mark=","):
            return is_unused(unit, parent)
        case _ if (found := conditional_operands(parent)) and node in found[1]:
            return is_unused(unit, parent)
        case tree.Loop():
            return parent.step is node
        case tree.ExpressionStatement():
            block = unit.parents[parent]
            whole = unit.parents[block]
            is_value = (
                isinstance(whole, tree.StatementExpression) and whole.body.items[-1] is parent
            )
            return not is_value or is_unused(unit, whole)
    return False


def _volatile_reads(unit: Unit) -> list[tree.Expression]:
    return [
        node
        for node in unit.every(tree.Expression)
        if node.storage and node.storage.volatile and node.storage.space in ("global", "local")
        if isinstance(node.type, Scalar) and node.type.bits == 64
        if use_of(unit, node) == "read" and is_evaluated(unit, node)
    ]


def _accesses(
    places: Places, atomics: Sequence[WideAtomic], reads: Sequence[tree.Expression]
) -> Iterator[_Access]:
    for atomic in atomics:
        place = places.pointed_to(atomic.call.arguments[0])
        yield _Access(FAMILIES.get(atomic.operation, ""), atomic.space, place, atomic.call.start)
    for read in reads:
        assert read.storage
        yield _Access(_READ, read.storage.space, places.of(read), read.start)


def _barriers(unit: Unit, entry: Symbol) -> list[int] | None:
    """The positions that divide a kernel into phases: its ends, and its outermost barriers."""
    body = unit.definitions[entry].body
    assert body
    jumps = tree.within(body, unit.every(tree.Jump))
    if not entry.is_kernel or any(jump.keyword == "goto" for jump in jumps):
        return None
    between = [
        item.start
        for item in body.items
        if isinstance(item, tree.SimpleStatement)
        for call in item.operands
        if isinstance(call, tree.Call) and built_in_name(call) in ("barrier", "work_group_barrier")
    ]
    return [body.start, *between, body.end]


def _may_meet(accesses: Sequence[_Access], barriers: Sequence[int] | None) -> bool:
    """Whether accesses of two families may reach one number at the same time."""
    shared = {
        (access.family, access.place.base)
        for access in accesses
        if access.place and may_be_shared(access.place.base)
    }
    if len({family for family, _ in shared}) > 1 and len({base for _, base in shared}) > 1:
        return True
    paths: set[tuple[str, Path]] = set()
    for family, _, place, start in accesses:
        phase = None
        if barriers and barriers[0] < start < barriers[-1]:
            phase = bisect(barriers, start)
        paths.add((family, (phase, place.base, *place.path) if place else (phase,)))
    return _may_be_equal(paths)


def _may_be_equal(paths: set[tuple[str, Path]]) -> bool:
    """Whether the paths of two families may be the same. One that has ended may be any."""
    if len({family for family, _ in paths}) < 2:
        return False
    if not any(path for _, path in paths):
        return True
    rests: dict[int | Symbol | None, set[tuple[str, Path]]] = defaultdict(set)
    for family, path in paths:
        rests[path[0] if path else None].add((family, path[1:]))
    anywhere = rests.pop(None, set())
    return any(_may_be_equal(rest | anywhere) for rest in rests.values() or [set()])
