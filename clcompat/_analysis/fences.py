"""The detector of fences that some work-items pass more often than others."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._language import tree, types
from .._language.constants import Folder
from .._language.tree import Expression, Node
from .._language.unit import Unit
from .calls import CallGraph, built_in_name, callees_of
from .target import Target
from .uniformity import Uniformity

_ORDERED = re.compile(r"atomic_(?:load|store|exchange|compare_exchange|fetch|flag)\w*")
_FENCED = re.compile(rf"\w*(?:mem|item)_fence|{_ORDERED.pattern}")


def uneven_fence(unit: Unit, target: Target) -> Iterator[Node]:
    """Such a fence, or such an atomic that is not relaxed."""
    # By kind, since the trigger's names may lack one that a macro pastes together.
    only_atomics = target.names and all(map(_ORDERED.fullmatch, target.names))
    sought = _ORDERED if only_atomics else _FENCED
    folder = Folder()
    for call in _unevenly_repeated(unit, target):
        if sought.fullmatch(built_in_name(call)) and not _is_relaxed(call, folder):
            yield call


def uneven_sync(unit: Unit, target: Target) -> Iterator[Node]:
    """Such a call to one of clang's `__sync` built-ins, each of which is a fence too."""
    for call in _unevenly_repeated(unit, target):
        if built_in_name(call).startswith("__sync_"):
            yield call


def unusual_sync(unit: Unit, target: Target) -> Iterator[Node]:
    """A `__sync` or `__atomic` built-in that OpenCL's own atomics have no counterpart for."""
    for call in unit.every(tree.Call):
        name = built_in_name(call)
        pointer = call.arguments[0].type if call.arguments else None
        if name.startswith(("__sync_", "__atomic_")) and isinstance(pointer, types.Pointer):
            is_narrow = 0 < types.bits_of(pointer.target) < 32
            if is_narrow or "nand" in name or pointer.qualifiers.space == "private":
                yield call


def _unevenly_repeated(unit: Unit, target: Target) -> list[tree.Call]:
    """The calls that work-items may make different numbers of times, in a loop or by a goto."""
    graph = CallGraph(unit)
    uniformity = Uniformity(graph, graph.calls, lambda function, name: False)
    uneven: set[Node] = {
        loop
        for loop in unit.every(tree.Loop)
        if loop in uniformity.forks or loop.body in uniformity.leaving
    }
    for node in unit.nodes:
        if node in uneven:
            uneven.update(node.children())
    if any(jump.keyword == "goto" for jump in unit.every(tree.Jump)):
        uneven |= uniformity.divergent
    calls = [call for call in unit.every(tree.Call) if call in uneven]
    called = graph.entries(separate=True) if target.separate else []
    called += [callee for call in calls for callee in callees_of(call)]
    for function in graph.reached_from(called):
        calls += graph.calls.get(function, ())
    return calls


def _is_relaxed(call: tree.Call, folder: Folder) -> bool:
    """Whether the call gives the relaxed memory order, and no other."""
    name = built_in_name(call)
    if name.startswith("atomic_compare_exchange"):
        orders = call.arguments[3:5]
    elif name.startswith(("atomic_load", "atomic_flag", "atomic_work_item_fence")):
        orders = call.arguments[1:2]
    else:
        orders = call.arguments[2:3]
    return bool(orders) and all(_is_relaxed_order(tree.bare(order), folder) for order in orders)


def _is_relaxed_order(order: Expression, folder: Folder) -> bool:
    is_named = isinstance(order, tree.Name) and order.text == "memory_order_relaxed"
    return is_named or folder.integer(order) == 0
