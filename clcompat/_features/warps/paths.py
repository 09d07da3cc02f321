"""What is known at one place of a kernel, over all the paths that lead there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..._language.symbols import Symbol
from .algebra import Algebra
from .events import Doubt, Event
from .terms import Term


@dataclass
class Path:
    values: dict[Symbol, Term]  # of private numbers and pointers
    guard: tuple[Term, ...]  # the conditions that hold
    last: Event
    is_live: bool = True  # or else all have jumped away

    def copy(self) -> Path:
        return replace(self, values=dict(self.values))

    def where(self, condition: Term) -> Path:
        """The path of those for whom a condition holds."""
        path = self.copy()
        if condition.constant is None:
            path.guard += (condition,)
        elif not condition.constant:
            path.is_live = False
        return path

    def also_after(self, other: Event, test: Term) -> None:
        """Note that the group comes here from another branch, if the test differs in it."""
        if other is not self.last:
            self.last = Event(before=[self.last, Doubt(test, before=[other])])


def joined(algebra: Algebra, paths: Sequence[Path]) -> Path:
    """Where some paths meet."""
    live = [path for path in paths if path.is_live]
    if len(live) < 2:
        return live[0] if live else paths[0]
    merged = live[0]
    for other in live[1:]:
        shared = 0
        for own, theirs in zip(merged.guard, other.guard, strict=False):
            if own != theirs:
                break
            shared += 1
        values = {
            variable: value
            if value is other.values[variable]
            else _either(algebra, merged.guard[shared:], value, other.values[variable])
            for variable, value in merged.values.items()
            if variable in other.values
        }
        last = merged.last if merged.last is other.last else Event(before=[merged.last, other.last])
        merged = Path(values, merged.guard[:shared], last)
    return merged


def _either(algebra: Algebra, conditions: Sequence[Term], first: Term, second: Term) -> Term:
    """The first value, if it is the conditions that set its path apart, or else the second."""
    if first == second:
        return first
    return (
        algebra.choice(conditions[0], first, second) if len(conditions) == 1 else algebra.anything()
    )
