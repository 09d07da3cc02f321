"""Finds loops in which a work-item may wait for another, other than at a barrier.

A value is *polled* if it depends on memory that another work-item may change. It *advances* if it
changes from turn to turn whatever the others do, or only because one of them has got on. A loop may
wait if one of its ways out is polled, and none advances.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from ..._analysis.calls import CallGraph, built_in_name, callees_of
from ..._analysis.jumps import Labels
from ..._analysis.uses import use_of
from ..._language import tree
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.types import Pointer
from ..._language.unit import Unit
from ..warps.work_groups import is_for_whole_group

_ATOMIC = re.compile(r"atom(?:ic)?_.*|__(?:sync|atomic)_.*|(?:read|write)_pipe")
_COUNTING = re.compile(r".*_(?:inc|dec|add|sub)(?:_explicit|_and_fetch)?")
_EXCHANGE = re.compile(r".*(?:cmpxchg|compare_exchange|compare_and_swap).*")
_GLOBAL = ("global", "generic", "")
_SHARED = (*_GLOBAL, "local")
_Test = Callable[[Node], bool]
_Rule = Callable[[Symbol, Node], bool]
_FENCE = re.compile(r".*mem_fence|atomic_work_item_fence")


def waiting_loops(unit: Unit, *, across_groups: bool) -> Iterator[Node]:
    """A loop with a barrier counts only `across_groups`, and only if it polls global memory."""
    reader = _Reader(unit)
    for function, definition in unit.definitions.items():
        if function.name.startswith("clcompat_") and unit.token(definition).file.ours:
            continue
        for at, parts in reader.loops(definition):
            loop = _Loop(reader, parts)
            if loop.has_barrier and not across_groups:
                continue
            if loop.may_wait():
                yield at


class _Reader:
    """What the loops of a unit have in common."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.labels, graph = unit, Labels(unit), CallGraph(unit)

        def reaching(is_wanted: _Test) -> set[Symbol]:
            return set(
                graph.reaching(
                    function
                    for function, definition in unit.definitions.items()
                    if any(map(is_wanted, tree.walk(definition)))
                )
            )

        self.with_barrier = reaching(
            lambda node: isinstance(node, tree.Call) and is_for_whole_group(node)
        )
        self.with_fence = reaching(_is_fence)
        self.polling = reaching(lambda node: self.polls(node, has_fence=False, spaces=_SHARED))
        self.polling_global = reaching(
            lambda node: self.polls(node, has_fence=False, spaces=_GLOBAL)
        )
        self.counting = reaching(self.counts)

    def loops(self, definition: Node) -> Iterator[tuple[Node, Sequence[Node]]]:
        """Each loop with the nodes that it repeats. A goto backwards makes one too."""
        for loop in tree.within(definition, self.unit.every(tree.Loop)):
            yield loop, [loop]
        for jump in tree.within(definition, self.unit.every(tree.Jump)):
            if jump in self.labels.of_goto and self.labels.of_goto[jump].start < jump.start:
                yield jump, self.labels.span(jump)

    def polls(self, node: Node, *, has_fence: bool, spaces: tuple[str, ...]) -> bool:
        """Whether it reads memory in these spaces afresh. Beside a fence, every read does."""
        if isinstance(node, tree.Call) and _ATOMIC.fullmatch(built_in_name(node)):
            pointer = node.arguments[0].type if node.arguments else None
            return not isinstance(pointer, Pointer) or pointer.qualifiers.space in spaces
        if not isinstance(node, Expression) or not node.storage or node.storage.space not in spaces:
            return False
        return (has_fence or node.storage.volatile) and use_of(self.unit, node) == "read"

    def counts(self, node: Node) -> bool:
        """Whether it is an atomic that gives another value each time."""
        if not isinstance(node, tree.Call) or not _COUNTING.fullmatch(built_in_name(node)):
            return False
        return len(node.arguments) < 2 or self.unit.context.folder.value(node.arguments[1]) != 0


class _Loop:
    def __init__(self, reader: _Reader, parts: Sequence[Node]) -> None:
        self._reader, self._unit, self._parts = reader, reader.unit, parts
        first = parts[0].first if isinstance(parts[0], tree.Loop) and len(parts) == 1 else None
        once = set(tree.walk(first)) if first else set()
        self._nodes = [node for part in parts for node in tree.walk(part) if node not in once]
        calls = [node for node in self._nodes if isinstance(node, tree.Call)]
        callees = {callee for call in calls for callee in callees_of(call)}
        self.has_barrier = any(map(is_for_whole_group, calls)) or bool(
            callees & reader.with_barrier
        )
        self._has_fence = any(map(_is_fence, calls)) or bool(callees & reader.with_fence)
        self._polled: set[Symbol] = set()
        self._advancing: set[Symbol] = set()

    def may_wait(self) -> bool:
        if not any(map(self._is_poll, self._nodes)):
            return False
        writes = list(self._writes())
        self._spread(writes, self._polled, self._is_polled_write)
        self._spread(writes, self._advancing, self._is_advancing_write)
        exits = list(self._exits())
        if self.has_barrier:  # one work-item may poll, and tell the others through memory
            return not any(map(self._advances, exits))
        return any(map(self._is_polled, exits)) and not any(map(self._advances, exits))

    def _is_poll(self, node: Node) -> bool:
        reader = self._reader
        polling, spaces = (
            (reader.polling_global, _GLOBAL) if self.has_barrier else (reader.polling, _SHARED)
        )
        if isinstance(node, tree.Call) and polling.intersection(callees_of(node)):
            return True
        return reader.polls(node, has_fence=self._has_fence, spaces=spaces)

    def _writes(self) -> Iterator[tuple[Symbol, Node]]:
        """Each variable that may change, with what changes it."""
        for node in self._nodes:
            if isinstance(node, tree.Declarator) and node.symbol and node.initialiser:
                yield node.symbol, node.initialiser
            elif isinstance(node, tree.Name) and node.symbol:
                if use_of(self._unit, node) in ("write", "address"):
                    kinds = (tree.Assignment, tree.Step, tree.Call, tree.SimpleStatement)
                    writer = next(
                        (up for up in self._unit.above(node) if isinstance(up, kinds)), node
                    )
                    yield node.symbol, writer

    def _spread(self, writes: list[tuple[Symbol, Node]], found: set[Symbol], holds: _Rule) -> None:
        while new := {
            variable
            for variable, writer in writes
            if variable not in found and holds(variable, writer)
        }:
            found |= new

    def _tests_over(self, node: Node) -> list[Expression]:
        """The conditions within the loop that decide whether a node runs."""
        start = self._parts[0].start
        return [
            holder.test
            for holder in self._unit.above(node)
            if isinstance(holder, tree.If | tree.Switch) and holder.start >= start
            if node.start >= holder.test.end
        ]

    def _is_polled(self, root: Node) -> bool:
        return any(
            self._is_poll(node) or (isinstance(node, tree.Name) and node.symbol in self._polled)
            for node in tree.walk(root)
        )

    def _is_polled_write(self, variable: Symbol, writer: Node) -> bool:
        return any(map(self._is_polled, [writer, *self._tests_over(writer)]))

    def _is_advancing_write(self, variable: Symbol, writer: Node) -> bool:
        tests = self._tests_over(writer)
        if any(map(self._advances, tests)):
            return True
        if any(map(self._is_polled, tests)):
            return False
        if isinstance(writer, tree.Assignment) and writer.mark == "=":
            reads = [node.symbol for node in tree.walk(writer.right) if isinstance(node, tree.Name)]
            is_step = variable in reads
        else:
            is_step = isinstance(writer, tree.Step | tree.Assignment)
        return self._advances(writer) or (is_step and variable not in self._polled)

    def _advances(self, root: Node) -> bool:
        for node in tree.walk(root):
            if isinstance(node, tree.Name) and node.symbol in self._advancing:
                if not self._is_in_poll(node, root):
                    return True
            elif isinstance(node, tree.Call):
                if self._reader.counts(node) or self._is_retry(node):
                    return True
                if self._reader.counting.intersection(callees_of(node)):
                    return True
        return False

    def _is_in_poll(self, name: tree.Name, root: Node) -> bool:
        """Whether it only says where to poll, as the index in `while (!flags[i])` does.

        An exchange at another place in each turn is the search for a free slot, and ends.
        """
        for holder in self._unit.above(name):
            if holder.start < root.start or holder.end > root.end:
                return False
            if self._is_poll(holder):
                return not (isinstance(holder, tree.Call) and _is_exchange(holder))
        return False

    def _is_retry(self, call: tree.Call) -> bool:
        """Whether it exchanges a value that the loop has read. It fails only if others succeed."""
        if not _is_exchange(call) or len(call.arguments) < 2:
            return False
        expected = {
            node.symbol for node in tree.walk(call.arguments[1]) if isinstance(node, tree.Name)
        }
        values = [
            writer.right if isinstance(writer, tree.Assignment) else writer
            for variable, writer in self._writes()
            if variable in expected
        ]
        return bool(values) and all(map(self._is_read_afresh, values))

    def _is_read_afresh(self, value: Node) -> bool:
        return self._is_polled(value) or any(
            isinstance(node, Expression)
            and node.storage
            and node.storage.space in _SHARED
            and not isinstance(node, tree.Name)
            for node in tree.walk(value)
        )

    def _exits(self) -> Iterator[Expression]:
        """The conditions on which the loop ends or goes on."""
        labels, head = self._reader.labels, self._parts[0]
        if isinstance(head, tree.Loop) and len(self._parts) == 1:
            yield from [head.test] if head.test else []
            jumps = [jump for jump in labels.jumps_out_of(head.body) if jump.keyword != "continue"]
        else:
            jumps = [node for node in self._nodes if isinstance(node, tree.Jump)]
        for jump in jumps:
            yield from self._tests_over(jump)


def _is_exchange(call: tree.Call) -> bool:
    """Whether it is a compare-exchange, the driver's or one that we emulate."""
    name = call.name.text if call.name else ""
    return bool(_EXCHANGE.fullmatch(name if name.startswith("clcompat_") else built_in_name(call)))


def _is_fence(node: Node) -> bool:
    return isinstance(node, tree.Call) and _FENCE.fullmatch(built_in_name(node)) is not None
