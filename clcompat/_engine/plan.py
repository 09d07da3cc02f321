"""What comes out of the engine. These classes are slow to define, so a warm start does without."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

WARP = 32


@dataclass(frozen=True)
class Plan:
    """The source and options that the compiler gets, and the workarounds that shaped them."""

    source: str
    options: tuple[str, ...]
    _reasons: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def applied(self) -> tuple[str, ...]:
        """The ids of the workarounds."""
        return tuple(self._reasons)

    def __str__(self) -> str:
        lines = [f"{name}: {reason}" for name, reason in self._reasons.items()]
        return "\n".join(lines) or "No workarounds applied."


class SubGroups(NamedTuple):
    """How a kernel's work-items, in the order of their linear ids, are cut into sub-groups."""

    kind: str  # "fixed", or else each is a "row" of the work-group or the whole "group"
    size: int = 0  # of a fixed one; for the others, the largest if there is a limit

    @classmethod
    def by_default(cls, kind: str) -> SubGroups:
        return cls("fixed", WARP) if kind.startswith("warp") else cls(kind)

    def width(self, shape: Sequence[int]) -> int:
        whole = shape[0] if self.kind == "row" else math.prod(shape)
        return self.size if self.kind == "fixed" else min(whole, self.size or whole)

    def number(self, shape: Sequence[int]) -> int:
        return -(-math.prod(shape) // self.width(shape))
