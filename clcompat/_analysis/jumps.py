"""Where the jumps of a function lead."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from .._language import tree
from .._language.tree import Node
from .._language.unit import Unit


class Labels:
    """The label of each `goto` in a unit, and the switch of each `case`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.of_goto: dict[tree.Jump, tree.Labelled] = {}
        self.gotos: dict[Node, list[tree.Jump]] = defaultdict(list)  # to each label
        self.switch_of: dict[Node, tree.Switch] = {}
        self.cases: dict[Node, list[tree.Labelled]] = defaultdict(list)  # of each switch
        named: dict[tuple[Node, str], tree.Labelled] = {}
        for labelled in unit.every(tree.Labelled):
            words = self.words(labelled)
            for word, following in pairwise(words):
                if following == ":":
                    named.setdefault((self._function_of(labelled), word), labelled)
            if labelled.cases or "default" in words:
                self._note_case(labelled)
        for jump in unit.every(tree.Jump):
            if jump.keyword == "goto":
                name = unit.tokens_of(jump)[1].text
                if label := named.get((self._function_of(jump), name)):
                    self.of_goto[jump] = label
                    self.gotos[label].append(jump)

    def words(self, labelled: tree.Labelled) -> list[str]:
        """The tokens of a statement's labels, less the values of its cases."""
        unit = self._unit
        return [
            unit.tokens[unit.positions[index]].text
            for index in range(labelled.start, labelled.statement.start)
            if not any(case.start <= index < case.end for case in labelled.cases)
        ]

    def _note_case(self, labelled: tree.Labelled) -> None:
        for node in self._unit.above(labelled):
            if isinstance(node, tree.Switch):
                self.switch_of[labelled] = node
                self.cases[node].append(labelled)
                return

    def _function_of(self, inner: Node) -> Node:
        for node in self._unit.above(inner):
            if isinstance(node, tree.Declaration | tree.BlockLiteral) and node.body:
                return node
        return self._unit.root

    def span(self, goto: tree.Jump) -> list[Node]:
        """The statements from a goto to its label, in the innermost block that holds both."""
        label = self.of_goto[goto]
        block = next(
            node
            for node in self._unit.above(goto)
            if isinstance(node, tree.Compound) and node.start < label.start < node.end
        )
        first, last = sorted((goto.start, label.start))
        start = bisect_right(block.items, first, key=lambda item: item.end)
        return block.items[start : bisect_right(block.items, last, key=lambda item: item.start)]

    def jumps_out_of(self, *statements: Node) -> Iterator[tree.Jump]:
        """The jumps in some adjacent statements whose targets lie outside them."""
        inside = range(statements[0].start, statements[-1].end)
        pending = [(statement, frozenset[str]()) for statement in statements]
        while pending:
            node, caught = pending.pop()
            if isinstance(node, tree.Jump) and node.keyword not in caught:
                if node not in self.of_goto or self.of_goto[node].start not in inside:
                    yield node
            elif isinstance(node, tree.Loop | tree.Switch):
                caught |= jumps_caught_by(node)
            if not isinstance(node, tree.BlockLiteral):
                pending += [(child, caught) for child in node.children()]

    def is_entered(self, statement: Node) -> bool:
        """Whether a goto or a switch outside the statement leads into it."""
        sources: list[Node] = []
        for node in tree.walk(statement):
            sources += self.gotos.get(node, ())
            if node in self.switch_of:
                sources.append(self.switch_of[node])
        return any(not statement.start <= source.start < statement.end for source in sources)

    def may_complete(self, statement: Node) -> bool:
        """Whether a work-item may go on to what follows the statement, other than by a jump."""
        pending = [statement]
        while pending:
            match node := pending.pop():
                case tree.Jump():
                    pass
                case tree.Compound(items=[*_, last]) | tree.Labelled(statement=last):
                    pending.append(last)
                case tree.If(otherwise=Node() as otherwise):
                    pending += [node.then, otherwise]
                case tree.Loop() if not node.test or self._unit.context.folder.value(node.test):
                    if any(jump.keyword == "break" for jump in self.jumps_out_of(node.body)):
                        return True
                case _:
                    return True
        return False


def jumps_caught_by(node: tree.Loop | tree.Switch) -> frozenset[str]:
    """The keywords of the jumps that go no further than this statement."""
    return frozenset(["break", "continue"] if isinstance(node, tree.Loop) else ["break"])
