"""Finds loops in which a work-item may wait for another, other than at a barrier.

A *poll* reads one place again and again, where another work-item may write. A value *advances* if
it changes from turn to turn whatever the others do, or only because one of them has got on. A loop
may wait if a way out of it depends on a poll, and none advances.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum

from ..._analysis.calls import callees_of
from ..._analysis.uses import use_of
from ..._language import tree
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.unit import Unit
from ..warps.work_groups import is_for_whole_group
from . import polls
from .polls import GLOBAL, SHARED, Polls

_Write = tuple[Symbol, Node]  # a variable, and what changes it
_WRITERS = (tree.Assignment, tree.Step, tree.Call, tree.SimpleStatement)


class _Exit(Enum):
    """What a condition for leaving a loop depends on."""

    ADVANCES = 1
    POLLED = 2
    FIXED = 3


def waiting_loops(unit: Unit, *, across_groups: bool) -> Iterator[Node]:
    """A loop with a barrier counts only `across_groups`, and only if it polls global memory."""
    reads = Polls(unit)
    for function, definition in unit.definitions.items():
        if function.name.startswith("clcompat_") and unit.token(definition).file.ours:
            continue
        for at, parts in _loops(reads, definition):
            loop = _Loop(reads, parts)
            if (across_groups or not loop.has_barrier) and loop.may_wait():
                yield at


def _loops(reads: Polls, definition: Node) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each loop with the nodes that it repeats. A goto backwards makes one too."""
    for loop in tree.within(definition, reads.unit.every(tree.Loop)):
        yield loop, [loop]
    for jump in tree.within(definition, reads.unit.every(tree.Jump)):
        if jump in reads.labels.of_goto and reads.labels.of_goto[jump].start < jump.start:
            yield jump, reads.labels.span(jump)


def _names(root: Node) -> set[Symbol]:
    return {node.symbol for node in tree.walk(root) if type(node) is tree.Name and node.symbol}


def _value_of(writer: Node) -> Node:
    """What a write stores. A step or a compound assignment stands for itself."""
    return writer.right if isinstance(writer, tree.Assignment) and writer.mark == "=" else writer


class _Loop:
    def __init__(self, reads: Polls, parts: Sequence[Node]) -> None:
        self._reads, self._unit, self._start = reads, reads.unit, parts[0].start
        self._loop = parts[0] if isinstance(parts[0], tree.Loop) and not parts[1:] else None
        once = set(tree.walk(self._loop.first)) if self._loop and self._loop.first else set()
        self._nodes = [node for part in parts for node in tree.walk(part) if node not in once]
        self._calls = [node for node in self._nodes if isinstance(node, tree.Call)]
        callees = {callee for call in self._calls for callee in callees_of(call)}
        self.has_barrier = any(map(is_for_whole_group, self._calls))
        self.has_barrier |= not callees.isdisjoint(reads.with_barrier)
        self._has_fence = any(map(polls.is_fence, self._calls))
        self._has_fence |= not callees.isdisjoint(reads.with_fence)
        self._writes: list[_Write] = []
        self._polls: set[Node] = set()
        self._polled: set[Symbol] = set()
        self._advancing: set[Symbol] = set()

    def may_wait(self) -> bool:
        spaces = GLOBAL if self.has_barrier else SHARED
        reads = [node for node in self._nodes if self._reads.is_poll(node, spaces, self._has_fence)]
        if not reads:
            return False
        self._writes = list(self._find_writes())
        moving = self._moving(may_wrap=False), self._moving(may_wrap=True)
        self._polls = {
            read
            for read in reads
            if _names(polls.place_of(read)).isdisjoint(moving[polls.is_exchange(read)])
        }
        self._spread(self._polled, self._is_polled_write)
        self._spread(self._advancing, self._is_advancing_write)
        exits = set(self._exits())
        if self.has_barrier:  # one work-item may poll, and tell the others through memory
            return bool(self._polls) and _Exit.ADVANCES not in exits
        return _Exit.POLLED in exits and (_Exit.ADVANCES not in exits or self._only_counts())

    def _find_writes(self) -> Iterator[_Write]:
        for node in self._nodes:
            if isinstance(node, tree.Declarator) and node.symbol and node.initialiser:
                yield node.symbol, node.initialiser
            elif isinstance(node, tree.Name) and node.symbol:
                if use_of(self._unit, node) in ("write", "address"):
                    around = (up for up in self._unit.above(node) if isinstance(up, _WRITERS))
                    yield node.symbol, next(around, node)

    def _moving(self, *, may_wrap: bool) -> set[Symbol]:
        """The variables that get a new value in each turn, so that a read through them is a search.

        One that wraps round comes back to the same places. Only an exchange finds a free one so.
        """
        sure = [
            (variable, _names(_value_of(writer)))
            for variable, writer in self._writes
            if not isinstance(writer, tree.Call) and self._is_in_each_turn(writer)
            if may_wrap or not any(map(_wraps, tree.walk(writer)))
        ]
        moving = {variable for variable, _ in sure}
        while stuck := moving - {variable for variable, names in sure if names & moving}:
            moving -= stuck
        return moving

    def _is_in_each_turn(self, writer: Node) -> bool:
        """Whether it is under no condition, or each other branch changes a variable too."""
        for choice, _ in self._choices_over(writer):
            branches = [choice.then, choice.otherwise] if isinstance(choice, tree.If) else [None]
            for branch in branches:
                places = (other.start for _, other in self._writes)
                if not branch or not any(branch.start <= at < branch.end for at in places):
                    return False
        return True

    def _choices_over(self, node: Node) -> Iterator[tuple[tree.If | tree.Switch, bool]]:
        """The choices in the loop that a node depends on, and whether it runs if they hold."""
        for holder in self._unit.above(node):
            if isinstance(holder, tree.If | tree.Switch) and holder.start >= self._start:
                if node.start >= holder.test.end:
                    yield holder, not isinstance(holder, tree.If) or node.end <= holder.then.end

    def _spread(self, found: set[Symbol], holds: Callable[[Symbol, Node], bool]) -> None:
        while True:
            pending = [
                (variable, writer) for variable, writer in self._writes if variable not in found
            ]
            if not (new := {variable for variable, writer in pending if holds(variable, writer)}):
                return
            found |= new

    def _is_polled(self, root: Node) -> bool:
        return not (
            self._polls.isdisjoint(tree.walk(root)) and self._polled.isdisjoint(_names(root))
        )

    def _is_polled_write(self, variable: Symbol, writer: Node) -> bool:
        tests = [choice.test for choice, _ in self._choices_over(writer)]
        return any(map(self._is_polled, [writer, *tests]))

    def _is_advancing_write(self, variable: Symbol, writer: Node) -> bool:
        conditions = self._conditions_of(writer)
        if conditions is not _Exit.FIXED:
            return conditions is _Exit.ADVANCES
        is_step = not isinstance(writer, tree.Call) and variable in _names(_value_of(writer))
        return self._advances(_value_of(writer)) or (is_step and variable not in self._polled)

    def _advances(self, root: Node) -> bool:
        """A variable that only says where to poll does not count."""
        pending = [root]
        while pending:
            node = pending.pop()
            if isinstance(node, tree.Call) and (self._counts(node) or self._is_retry(node)):
                return True
            if isinstance(node, tree.Name) and node.symbol in self._advancing:
                return True
            if node not in self._polls:
                pending += node.children()
        return False

    def _counts(self, call: tree.Call) -> bool:
        """Whether it takes the next number of a counter, which the loop never puts back."""
        if self._reads.counting.intersection(callees_of(call)):
            return True
        direction = self._reads.direction_of(call)
        return bool(direction) and -direction not in map(self._reads.direction_of, self._calls)

    def _is_retry(self, call: tree.Call) -> bool:
        """Whether it swaps for a value that the loop has read. It fails only if others succeed."""
        if len(call.arguments) < 2 or not (polls.is_exchange(call) or polls.is_swap(call)):
            return False
        value = call.arguments[1]
        if polls.is_swap(call):
            return self._is_polled(value)
        expected = _names(value)
        compared = self._reads.compared_with(call)
        if compared and expected.isdisjoint(_names(compared)) and not polls.gives_truth(call):
            return False
        values = [_value_of(writer) for variable, writer in self._writes if variable in expected]
        return bool(values) and all(
            self._is_polled(each) or polls.reads_memory(each) for each in values
        )

    def _exits(self) -> Iterator[_Exit]:
        if not self._loop:
            for jump in (node for node in self._nodes if isinstance(node, tree.Jump)):
                label = self._reads.labels.of_goto.get(jump)
                if label and label.start < jump.start:  # the loop ends if it is not taken
                    choices = self._choices_over(jump)
                    yield from (self._kind(choice.test, not holds) for choice, holds in choices)
                else:
                    yield self._conditions_of(jump)
            return
        if self._loop.test:
            yield from self._ways(self._loop.test, False)
        for jump in self._reads.labels.jumps_out_of(self._loop.body):
            if jump.keyword != "continue":
                yield self._conditions_of(jump)

    def _conditions_of(self, node: Node) -> _Exit:
        """What it depends on that the node runs."""
        kinds = {self._kind(choice.test, holds) for choice, holds in self._choices_over(node)}
        return _first_of(kinds, _Exit.POLLED, _Exit.ADVANCES)

    def _kind(self, test: Expression, wanted: bool) -> _Exit:
        return _first_of(set(self._ways(test, wanted)), _Exit.ADVANCES, _Exit.POLLED)

    def _ways(self, test: Expression, wanted: bool) -> Iterator[_Exit]:
        """Each way for a test to come out as wanted."""
        match tree.bare(test):
            case tree.Unary(mark="!", operand=operand):
                yield from self._ways(operand, not wanted)
            case tree.Binary(mark="&&" | "||" as mark, left=left, right=right):
                if (mark == "||") == wanted:
                    yield from (*self._ways(left, wanted), *self._ways(right, wanted))
                else:
                    kinds = {self._kind(left, wanted), self._kind(right, wanted)}
                    yield _first_of(kinds, _Exit.POLLED, _Exit.ADVANCES)
            case _ if self._advances(test):
                yield _Exit.ADVANCES
            case _:
                yield _Exit.POLLED if self._is_polled(test) else _Exit.FIXED

    def _only_counts(self) -> bool:
        """Whether it only polls and counts its turns, as a wait with a time limit does."""
        if any(self._counts(call) or self._is_retry(call) for call in self._calls):
            return False
        if any(callees_of(call) for call in self._calls):
            return False
        stores = [node for node in self._nodes if isinstance(node, tree.Assignment | tree.Step)]
        return all(isinstance(node, tree.Step) or self._is_polled(node.right) for node in stores)


def _first_of(kinds: set[_Exit], *order: _Exit) -> _Exit:
    return next((kind for kind in order if kind in kinds), _Exit.FIXED)


def _wraps(node: Node) -> bool:
    return isinstance(node, tree.Pair) and node.mark in ("%", "&", "%=", "&=")
