"""The stretches of a kernel between its barriers, in the form that inlining.py gives it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ..._analysis.calls import built_in_name
from ..._analysis.evaluation import is_evaluated
from ..._analysis.jumps import Labels
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.masked_expressions import holders
from ..warps.work_groups import BARRIERS
from .inlining import CHOICE

Stretch = tuple[Node, ...]


class Stretches:
    """A *stretch* is adjacent statements that one work-item runs through before the next starts.

    The other statements are *opened*: a real work-item runs each once, for all that it plays. They
    hold a barrier, or a label that is reached from another stretch.
    """

    def __init__(self, unit: Unit, body: tree.Compound) -> None:
        self._unit, self.labels = unit, Labels(unit)
        self.barriers = [
            call
            for call in tree.within(body, unit.every(tree.Call))
            if built_in_name(call) in BARRIERS and is_evaluated(unit, call)
        ]
        loops = tree.within(body, unit.every(tree.Loop))
        chosen = [
            loop.body for loop in loops if loop.test and unit.texts[loop.test.start] == CHOICE
        ]
        self.opened = holders(unit, [body, *self.barriers, *chosen])
        for node in list(self.opened):  # a branch that has no barrier is played as one stretch
            if isinstance(node, tree.If) and body.start <= node.start < body.end:
                self.opened.update(filter(None, (node.then, node.otherwise)))
        self._gotos = [
            jump for jump in tree.within(body, unit.every(tree.Jump)) if jump in self.labels.of_goto
        ]
        self._stretch_of: dict[Node, Stretch] = {}
        entries = [case for case, switch in self.labels.switch_of.items() if switch in self.opened]
        while True:
            for label in entries:
                self._open(label)
            self._stretch_of = {node: part for part in self._within(body) for node in part}
            entries = [self.labels.of_goto[jump] for jump in self.crossings]
            if self.opened.issuperset(entries):
                return

    def _open(self, label: Node) -> None:
        for holder in holders(self._unit, [label]) - self.opened:
            if not isinstance(holder, tree.Compound | tree.Labelled):
                reason = (
                    "a jump from beyond a barrier leads into this statement. Jump to its start."
                )
                raise Unsound(self._unit.token(holder), reason)
            self.opened.add(holder)

    def parts(self, block: tree.Compound) -> Iterator[Node | Stretch]:
        """A block's opened statements and stretches. An opened label stands for itself alone."""
        items: list[Node] = []
        for item in block.items:
            items.append(item)
            while item in self.opened and isinstance(item, tree.Labelled):
                items.append(item := item.statement)
        for is_opened, adjacent in groupby(items, self.opened.__contains__):
            if is_opened:
                yield from adjacent
            else:
                yield tuple(adjacent)

    def _within(self, body: tree.Compound) -> Iterator[Stretch]:
        for block in tree.within(body, self._unit.every(tree.Compound)):
            if block in self.opened:
                yield from (part for part in self.parts(block) if isinstance(part, tuple))

    @property
    def statements(self) -> list[Node]:
        """Those that make up the stretches, as they are written."""
        return sorted(self._stretch_of, key=lambda statement: statement.start)

    def of(self, node: Node) -> Stretch | None:
        """The stretch that holds a node."""
        for holder in (node, *self._unit.above(node)):
            if holder in self._stretch_of:
                return self._stretch_of[holder]
        return None

    @property
    def crossings(self) -> list[tree.Jump]:
        """The gotos that leave their stretches."""
        return [
            jump for jump in self._gotos if self.of(jump) is not self.of(self.labels.of_goto[jump])
        ]

    def passes_no_barrier(self, jump: tree.Jump) -> bool:
        """Whether those who do not take a goto come to its label before any barrier.

        Only such a goto may be taken by some work-items and not by others.
        """
        label = self.labels.of_goto[jump]
        first, last = sorted((jump.start, label.start))
        between = [call for call in self.barriers if first < call.start < last]
        if label.start < jump.start:
            if not between:
                reason = "this loop is entered from beyond a barrier. Write it as a `while`."
                raise Unsound(self._unit.token(jump), reason)
            return False
        around_jump, around_label = set(self._unit.above(jump)), set(self._unit.above(label))
        if not all(
            type(node) in (tree.Compound, tree.Labelled) for node in around_label - around_jump
        ):
            return False
        for node in around_jump & self.opened:
            if isinstance(node, tree.Loop) and node not in around_label:
                return False
            if isinstance(node, tree.If) and node.otherwise and jump.start < node.otherwise.start:
                if node in around_label and label.start >= node.otherwise.start:
                    return False
                between = [
                    call for call in between if not node.otherwise.start <= call.start < node.end
                ]
        return not between
