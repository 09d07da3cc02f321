"""A finding of the sanitizer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._language.source import Place


@dataclass(frozen=True)
class Violation:
    rule: str
    message: str
    kernel: str
    place: Place
    details: list[str] = field(default_factory=list)
    count: int = 1
    follows: str = ""  # the place of a division by zero that may be its cause

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.rule} {self.message}"]
        if self.place.excerpt:
            lines.append(f"    {self.place.excerpt.strip()[:200]}")
        details = [f"in kernel {self.kernel}"]
        if self.count > 1:
            details.append(f"{self.count} times")
        lines.append(f"    {'; '.join(details + self.details)}")
        if self.follows:
            lines.append(
                f"    may follow from the division by zero at {self.follows}, which gives 0 here "
                "and other values on other drivers; fix that first"
            )
        return "\n".join(lines)

    def record(self) -> dict[str, Any]:
        place = {"file": self.place.name, "line": self.place.line, "column": self.place.column}
        rest = {name: value for name, value in vars(self).items() if name != "place"}
        return {**place, "excerpt": self.place.excerpt, **rest}
