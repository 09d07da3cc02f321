"""The control flow of a stretch of code through which a whole team goes together.

The stretch is cut into blocks, each of which starts at a numbered *point*. The team visits every
block. A work-item is on in those that it would run in the program as written. Elsewhere it is off,
and its *target* is the point at which it waits, or 0 if it has returned.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, pairwise

from ..._analysis.schedule import Cycle, schedule
from ..._language.tokens import Token, written
from .statements import Code, Part, assign, block, if_, joined

ON = "clcompat_on"  # Team.on, unless a team has a prefix of its own
RETURNED = 0


@dataclass(frozen=True)
class Team:
    """The work-items that masking keeps together."""

    anyone: str  # a function that all call, which tells whether its argument is true in any
    is_work_group: bool = False  # then those who are off may pass its barriers too
    has_few_turns: bool = False  # the driver limits the turns of all of a kernel's loops together
    numbers: Iterator[int] = field(default_factory=lambda: count(1))  # for points and new names
    prefix: str = "clcompat_"  # of those names, so that another pass may mask the result again

    @property
    def on(self) -> str:
        """The variable that is 1 in the work-items that would run the present block."""
        return f"{self.prefix}on"

    @property
    def target(self) -> str:
        """The variable that holds the point at which a work-item waits."""
        return f"{self.prefix}target"

    @property
    def entered(self) -> str:
        """The caller's `on`, which a later step makes a parameter."""
        return f"{self.prefix}entered"


@dataclass
class _Block:
    """A block, with the code at its ends. That stays empty until the order is known."""

    point: int
    opening: list[Token] = field(default_factory=list)
    closing: list[Token] = field(default_factory=list)
    jumps: set[int] = field(default_factory=set)  # the points to which work-items may jump
    may_complete: bool = True  # they may also go on to the next block in the text
    loop: int = 0  # the head of the loop in which it is written
    route: str = ""  # how the team goes on, if not simply to the next block in the text


class Region:
    """Builds one stretch. Each method returns code, and must be called in the order of the text."""

    def __init__(self, team: Team, at: Token) -> None:
        self._team, self._at = team, at
        self._blocks = [_Block(self.point())]
        self._loop = 0
        # These two know blocks by their indices.
        self._sources: dict[int, set[int]] = defaultdict(set)  # whence work-items come to each
        self._labelled: set[int] = set()  # those to which the team comes by a goto

    def point(self) -> int:
        """A new point, which may be jumped to before it is placed."""
        return next(self._team.numbers)

    def place(self, point: int = 0) -> Code:
        """Start a block at this point, or at a new one."""
        self._blocks.append(_Block(point or self.point(), loop=self._loop))
        return self._blocks[-2].closing, self._blocks[-1].opening

    @contextmanager
    def loop(self, head: int) -> Iterator[None]:
        """Keep the blocks that are placed meanwhile in this loop, even those that leave it."""
        outer, self._loop = self._loop, head
        yield
        self._loop = outer

    def leave(self, point: int) -> Code:
        """Send a work-item that is on to a point. The block must end before the next effect."""
        if point != RETURNED:
            self._blocks[-1].jumps.add(point)
        return joined(assign(self._team.target, str(point)), assign(self._team.on, "0"))

    def end_block(self) -> None:
        """Note that every work-item has left the present block by now."""
        self._blocks[-1].may_complete = False

    def branch(self, condition: Part, point: int) -> Code:
        """Send those to a point for whom the condition holds. It must be false in the off."""
        return joined(if_(condition, block(self.leave(point))), self.place())

    def jump(self, point: int) -> Code:
        """Send all who are on to a point. Another must be placed next."""
        self.end_block()
        return if_(self._team.on, block(self.leave(point)))

    def finish(self, end: int = 0) -> Code:
        """End the stretch at this point, and write the code between its blocks."""
        code = self.place(end)
        blocks, last = self._blocks, len(self._blocks) - 1
        index_of = {each.point: index for index, each in enumerate(blocks)}
        edges: dict[int, set[int]] = {}
        pending = [0]  # the team does not visit what nobody can reach
        while pending:
            if (index := pending.pop()) in edges or index == last:
                continue
            edges[index] = {index_of[point] for point in blocks[index].jumps}
            if blocks[index].may_complete:
                edges[index].add(index + 1)
            for to in edges[index]:
                self._sources[to].add(index)
            pending += edges[index]
        self._keep_in_loops(edges, index_of)
        visits = self._route(schedule(edges.keys(), edges, self._team.has_few_turns))
        for index, following in pairwise([*visits, last]):
            if following != index + 1:
                blocks[index].route += self._goto(following)
        self._write()
        return code

    def _keep_in_loops(self, edges: dict[int, set[int]], index_of: dict[int, int]) -> None:
        """Give each block an edge to the head of its loop, so that it is visited in every turn.

        A jump backwards makes a loop too, of all that is written between its two ends.
        """
        blocks = self._blocks
        backwards = [(to, at) for at, successors in edges.items() for to in successors if to < at]
        for head, last in backwards:
            for index in range(head + 1, last):
                if index in edges and blocks[index].loop == blocks[head].loop:
                    edges[index].add(head)
        for index, successors in edges.items():
            if blocks[index].loop:
                successors.add(index_of[blocks[index].loop])

    def _route(self, order: list[int | Cycle]) -> list[int]:
        """Have the team vote at the end of each cycle. Returns the blocks as it first visits them.

        So the team takes no branch but a loop's last, and passes every barrier. PoCL fails on nests
        of loops that are left in the middle.
        """
        visits: list[int] = []
        for step in order:
            if isinstance(step, Cycle):
                visits += self._route([*step.heads, *step.body])
                points = [self._blocks[at].point for at in step.heads]
                waits = " || ".join(f"{self._team.target} == {point}" for point in points)
                vote = f"if ({self._team.anyone}({waits})) {self._goto(step.heads[0])}"
                self._blocks[visits[-1]].route += vote
            else:
                visits.append(step)
        return visits

    def _goto(self, index: int) -> str:
        self._labelled.add(index)
        return f"goto {self._team.prefix}point{self._blocks[index].point};"

    def _write(self) -> None:
        """Fill in the code between the blocks."""
        on, target = self._team.on, self._team.target
        for index, (previous, each) in enumerate(pairwise(self._blocks), 1):
            is_entered = self._sources[index] - {index - 1} or each.point in previous.jumps
            if not (is_entered or previous.route or index in self._labelled):
                continue  # the same work-items stay on
            go_on = f"if ({on}) {target} = {each.point};" if previous.may_complete else ""
            label = f"{self._team.prefix}point{each.point}:" if index in self._labelled else ""
            previous.closing += written(f"{go_on} {previous.route}", self._at)
            each.opening += written(f"{label} {on} = {target} == {each.point};", self._at)
