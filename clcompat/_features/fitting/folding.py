"""Has each real work-item play several, one stretch between barriers at a time."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import count

from ..._analysis.calls import CallGraph
from ..._analysis.fit import Fit
from ..._analysis.uniformity import Uniformity
from ..._language import tree
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.statements import (
    Code,
    Part,
    assign,
    block,
    declare,
    do_while,
    goto,
    if_,
    joined,
    label,
)
from .copies import FULL_BARRIER
from .inlining import CHOICE, labels_alone
from .isolate_kernel import kernel_of
from .stretches import Stretch, Stretches
from .variables import Variables
from .work_items import (
    FIRST_TURN,
    IS_IDLE,
    IS_TURN_LEFT,
    NEXT_TURN,
    OF_FIRST,
    PLAY,
    TURN,
    takes_turns,
)

_EXIT = "clcompat_exit"  # the number of the label for which all have left a stretch, or 0
_WAITS = "clcompat_waits"  # for each play, that of the label at which it goes on, or 0
_SLOT = "clcompat_choice_of_first"
# Loops over the plays are unrolled, so that their arrays become registers, while the kernel then
# stays within so many tokens. By the most plays. llvmpipe is slow to compile many of a large one.
_UNROLLED_TOKENS = {4: 60_000, 16: 5_000}


def fold(unit: Unit, fit: Fit) -> Unit:
    """The unit with its kernel folded. It must be in the form that inlining.py gives it.

    All work-items must take the same way to each barrier, as `divergent-barrier` sees to.
    """
    body = unit.definitions[kernel_of(unit, fit)].body
    assert body
    changes = Changes(unit)
    changes.replace(body, *_Folder(changes, body, fit).kernel())
    return changes.result()


class _Folder:
    def __init__(self, changes: Changes, body: tree.Compound, fit: Fit) -> None:
        self._changes, self._unit, self._body, self._fit = changes, changes.unit, body, fit
        self._plays = math.prod(fit.plays)
        self._is_alone = math.prod(fit.real) == 1
        self._must_agree = fit.is_uneven and not self._is_alone
        self._stretches = Stretches(self._unit, body)
        flow = Uniformity(
            CallGraph(self._unit), [kernel_of(self._unit, fit)], lambda function, name: False
        )
        self._variables = Variables(changes, self._stretches, self._plays, flow)
        self._numbers = count(1)
        self._points: dict[Node, int] = defaultdict(lambda: next(self._numbers))  # of labels
        self._jumps: dict[Stretch | None, list[tree.Jump]] = defaultdict(list)
        self._waited_for: dict[tree.Jump, Node] = {}  # the gotos that only some may take
        for jump in self._stretches.crossings:
            self._jumps[self._stretches.of(jump)].append(jump)
            if self._stretches.passes_no_barrier(jump):
                self._waited_for[jump] = self._stretches.labels.of_goto[jump]

    def kernel(self) -> Code:
        start = joined(
            self._variables.hoist(),
            declare("long", CHOICE, "0"),
            declare("int", _EXIT, "0"),
            f"__local long {_SLOT}[1];" if self._must_agree else None,
        )
        if self._waited_for:
            start = joined(
                start, f"int {_WAITS}[{self._plays}];", self._for_each_play(self._go_on())
            )
        statements = self._block(self._body)
        if takes_turns(self._unit):
            barrier = None if self._is_alone else f"{FULL_BARRIER};"
            turn = joined(statements, barrier, assign(TURN, f"{NEXT_TURN}()"))
            statements = joined(
                assign(TURN, f"{FIRST_TURN}()"), do_while(turn, test=f"{IS_TURN_LEFT}()")
            )
        return block(start, statements)

    def _block(self, node: Node) -> Code:
        assert isinstance(node, tree.Compound)

        parts = self._stretches.parts(node)
        return block(
            *(
                self._stretch(part) if isinstance(part, tuple) else self._opened(part)
                for part in parts
            )
        )

    def _opened(self, node: Node) -> Part:
        match node:
            case tree.Compound():
                return self._block(node)
            case tree.Labelled():
                arrival: Part = None
                if node in self._waited_for.values():
                    is_here = f"{_WAITS}[{PLAY}] == {self._points[node]}"
                    arrival = self._for_each_play(if_(is_here, self._go_on()))
                return joined(labels_alone(self._unit, node), arrival)
            case tree.If():
                otherwise = node.otherwise and joined("else", self._block(node.otherwise))
                return joined(self._agreed(CHOICE), if_(CHOICE, self._block(node.then)), otherwise)
            case tree.Loop():
                return do_while(self._block(node.body), self._agreed(CHOICE), test=CHOICE)
            case tree.Switch():
                return joined(
                    self._agreed(CHOICE), "switch (", node.test, ")", self._block(node.body)
                )
        assert isinstance(node, tree.ExpressionStatement)
        barrier = node.operands[0]
        has_scope = isinstance(barrier, tree.Call) and len(barrier.arguments) > 1
        return None if self._is_alone and not has_scope else node

    def _agreed(self, variable: str) -> Part:
        """A statement that hands a decision to the real work-items which play nobody."""
        return assign(variable, f"{OF_FIRST}({_SLOT}, {variable})") if self._must_agree else None

    def _go_on(self) -> Code:
        return assign(f"{_WAITS}[{PLAY}]", "0")

    def _stretch(self, stretch: Stretch) -> Code:
        if all(type(node) is tree.ExpressionStatement and not node.operands for node in stretch):
            return ()
        done = f"clcompat_played{next(self._numbers)}"
        jumps = self._jumps[stretch]
        exits: dict[int, str] = {}
        for jump in jumps:
            point = self._points[self._stretches.labels.of_goto[jump]]
            variable = f"{_WAITS}[{PLAY}]" if jump in self._waited_for else _EXIT
            self._changes.replace(jump, *block(assign(variable, str(point)), goto(done)))
            if variable == _EXIT:
                exits[point] = self._unit.tokens_of(jump)[1].text
        guards: list[Part] = []
        if self._fit.has_idle_work_items:
            guards.append(if_(f"{IS_IDLE}()", "continue;"))
        start = stretch[0].start
        if any(jump.start < start < end.start for jump, end in self._waited_for.items()):
            guards.append(if_(f"{_WAITS}[{PLAY}]", "continue;"))
        saved, restored = self._variables.around(stretch)
        play = block(*guards, restored, *stretch, label(done) if jumps else None)
        loop = block(saved, self._for_each_play(play))
        if not exits:
            return loop
        departures = [if_(f"{_EXIT} == {point}", goto(name)) for point, name in exits.items()]
        return joined(assign(_EXIT, "0"), loop, self._agreed(_EXIT), *departures)

    def _for_each_play(self, statement: Code) -> Code:
        size = self._plays * (self._body.end - self._body.start)
        is_unrolled = any(
            self._plays <= plays and size <= most for plays, most in _UNROLLED_TOKENS.items()
        )
        head = f"for (uint {PLAY} = 0; {PLAY} < {self._plays}; {PLAY}++)"
        return joined("#pragma unroll" if is_unrolled else "#pragma unroll 1", head, statement)
