"""What comes out of the engine. The class is slow to define, so a warm start does without."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

_OPTIONS_SHOWN = 60  # characters


@dataclass(frozen=True, repr=False)
class Plan:
    """The source and options that the compiler gets, and the workarounds that shaped them."""

    source: str
    options: tuple[str, ...]
    _reasons: Mapping[str, str] = field(default_factory=dict)

    @property
    def applied(self) -> tuple[str, ...]:
        """The ids of the workarounds."""
        return tuple(self._reasons)

    def __repr__(self) -> str:
        """One line, since a notebook shows it. The source may have thousands."""
        parts = [f"applied {', '.join(self.applied) or 'nothing'}"]
        if options := " ".join(self.options):
            is_long = len(options) > _OPTIONS_SHOWN
            parts.append(f"options {options[:_OPTIONS_SHOWN]!r}{'...' if is_long else ''}")
        parts.append(f"source of {len(self.source):,} characters")
        return f"<Plan: {'; '.join(parts)}>"

    def __str__(self) -> str:
        lines = [f"{name}: {reason}" for name, reason in self._reasons.items()]
        return "\n".join(lines) or "No workarounds applied."
