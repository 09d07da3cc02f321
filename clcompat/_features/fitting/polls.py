"""Reads of memory that another work-item may change at any time."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..._analysis.calls import CallGraph, built_in_name, callees_of
from ..._analysis.jumps import Labels
from ..._analysis.uses import use_of
from ..._language import tree
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.types import Array, Pointer
from ..._language.unit import Unit
from ..warps.work_groups import is_for_whole_group

GLOBAL = ("global", "generic", "")
SHARED = (*GLOBAL, "local")

_ATOMIC = re.compile(r"atom(?:ic)?_.*|__(?:sync|atomic)_.*|(?:read|write)_pipe")
_COUNTING = re.compile(r".*_(inc|dec|add|sub)(?:_explicit|_and_fetch)?")
_EXCHANGE = re.compile(r".*(?:cmpxchg|compare_exchange|compare_and_swap).*")
_SWAP = re.compile(r".*_(?:xchg|exchange)(?:_explicit)?")
_FENCE = re.compile(r".*mem_fence|atomic_work_item_fence")


class Polls:
    """Those of a unit, and the functions that lead to one."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.labels, self._graph = unit, Labels(unit), CallGraph(unit)
        self.with_barrier = self._reaching(
            lambda node: isinstance(node, tree.Call) and is_for_whole_group(node)
        )
        self.with_fence = self._reaching(is_fence)
        self.counting = self._reaching(lambda node: bool(self.direction_of(node)))
        self._polling = {
            GLOBAL: self._reaching(lambda node: self._reads_afresh(node, GLOBAL, False)),
            SHARED: self._reaching(lambda node: self._reads_afresh(node, SHARED, False)),
        }

    def _reaching(self, is_wanted: Callable[[Node], bool]) -> set[Symbol]:
        functions = self.unit.definitions.items()
        found = [function for function, body in functions if any(map(is_wanted, tree.walk(body)))]
        return set(self._graph.reaching(found))

    def is_poll(self, node: Node, spaces: tuple[str, ...], has_fence: bool) -> bool:
        """Whether it reads memory in these spaces afresh. Beside a fence, every read does."""
        if isinstance(node, tree.Call) and self._polling[spaces].intersection(callees_of(node)):
            return True
        return self._reads_afresh(node, spaces, has_fence)

    def _reads_afresh(self, node: Node, spaces: tuple[str, ...], has_fence: bool) -> bool:
        if isinstance(node, tree.Call) and _ATOMIC.fullmatch(built_in_name(node)):
            pointer = node.arguments[0].type if node.arguments else None
            return not isinstance(pointer, Pointer) or pointer.qualifiers.space in spaces
        if not isinstance(node, Expression) or not node.storage or node.storage.space not in spaces:
            return False
        is_whole = not isinstance(node.type, Array)  # an array's name only leads to its elements
        return (
            is_whole and (has_fence or node.storage.volatile) and use_of(self.unit, node) == "read"
        )

    def direction_of(self, node: Node) -> int:
        """1 or -1 for an atomic that counts up or down, and 0 for any other node."""
        if not isinstance(node, tree.Call) or not (
            found := _COUNTING.fullmatch(built_in_name(node))
        ):
            return 0
        amount = self.unit.context.folder.value(node.arguments[1]) if node.arguments[1:] else 1
        if amount is None:  # which may be 0, if the result only serves a test
            amount = 0 if self.compared_with(node) else 1
        sign = (amount > 0) - (amount < 0)
        return sign if found[1] in ("inc", "add") else -sign

    def compared_with(self, call: tree.Call) -> Expression | None:
        """What a call's result is compared with at once, if anything."""
        inner: Node = call
        for holder in self.unit.above(call):
            if isinstance(holder, tree.Binary) and holder.mark in (
                "==",
                "!=",
                "<",
                ">",
                "<=",
                ">=",
            ):
                return holder.left if inner is holder.right else holder.right
            if not isinstance(holder, tree.Parentheses | tree.Implicit | tree.Cast):
                return None
            inner = holder
        return None


def place_of(poll: Node) -> Node:
    """The part of a poll that says where it reads."""
    is_atomic = isinstance(poll, tree.Call) and not callees_of(poll)
    return (
        poll.arguments[0] if isinstance(poll, tree.Call) and is_atomic and poll.arguments else poll
    )


def reads_memory(root: Node) -> bool:
    places = (node.storage for node in tree.walk(root) if isinstance(node, Expression))
    return any(storage and storage.space in SHARED for storage in places)


def _name_of(node: Node) -> str:
    """That of a built-in that is called, or of a routine of ours that emulates one."""
    if not isinstance(node, tree.Call) or not node.name:
        return ""
    return node.name.text if node.name.text.startswith("clcompat_") else built_in_name(node)


def is_exchange(node: Node) -> bool:
    """Whether it is a compare-exchange."""
    return _EXCHANGE.fullmatch(_name_of(node)) is not None


def gives_truth(exchange: tree.Call) -> bool:
    """Whether its result says if it succeeded, and not what it found."""
    return "compare_exchange" in _name_of(exchange) or "bool" in _name_of(exchange)


def is_swap(node: Node) -> bool:
    return _SWAP.fullmatch(_name_of(node)) is not None and not is_exchange(node)


def is_fence(node: Node) -> bool:
    return _FENCE.fullmatch(_name_of(node)) is not None
