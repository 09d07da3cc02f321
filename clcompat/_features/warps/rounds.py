"""Lets a work-item pause in a stretch of statements, and go on from there in the next round.

Masking takes the group through one branch after another, each to its end. That will not do where
the branches meet at barriers of their own, or one waits for the other. A pause is written with
gotos, which masking then treats like any others.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._language.printer import Changes
from ..._language.tree import Compound, Declaration, Node
from ..._passes.editing.statements import (
    Code,
    Part,
    assign,
    block,
    declare,
    evaluate,
    goto,
    if_,
    joined,
    label,
)
from .work_groups import PAUSE


class Rounds:
    """One stretch. `resume` holds the number of the pause at which a work-item is, or else 0."""

    def __init__(self, changes: Changes, statements: Sequence[Node]) -> None:
        self._changes, self._statements = changes, statements
        self._prefix = f"clcompat_round{len(changes.unit.tokens)}x{statements[0].start}_"
        self._pauses = 0
        self.resume, self.is_held = self.variable("resume"), self.variable("is_held")

    def variable(self, word: str) -> str:
        """Declare an int that starts at 0, and return its name."""
        *_, definition, _ = self._changes.unit.above(self._statements[0])
        assert isinstance(definition, Declaration) and definition.body
        self._changes.lead(definition.body.items[0], *declare("int", self._prefix + word, "0"))
        return self._prefix + word

    def pause(self) -> Code:
        """A statement that pauses. They are numbered in the order of these calls."""
        self._pauses += 1
        leaving = joined(assign(self.resume, str(self._pauses)), goto(f"{self._prefix}end"))
        return block(evaluate(f"{PAUSE}()"), leaving, label(f"{self._prefix}{self._pauses}"))

    def finish(self, between_rounds: Part) -> None:
        """Those who have paused run these statements together, and go on unless `is_held`."""
        prefix, resume = self._prefix, self.resume
        resuming = [
            if_(f"{resume} == {number}", block(assign(resume, "0"), goto(f"{prefix}{number}")))
            for number in range(1, self._pauses + 1)
        ]
        start = joined(label(f"{prefix}start"), if_(self.is_held, goto(f"{prefix}end")), *resuming)
        again = if_(resume, block(between_rounds, goto(f"{prefix}start")))
        first, last = self._statements[0], self._statements[-1]
        is_in_block = isinstance(self._changes.unit.parents[first], Compound)
        self._changes.before(first, *joined(None if is_in_block else "{", start))
        self._changes.after(
            last, *joined(label(f"{prefix}end"), again, None if is_in_block else "}")
        )
