"""What to tell a user about a driver's message that no workaround can remove."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .rule import Rule, read_rules
from .table import read_table
from .workaround import Patterns


@dataclass(frozen=True)
class Advice:
    id: str
    messages: Patterns
    text: str
    when: tuple[Rule, ...]
    workarounds: tuple[str, ...]  # those that remove the message; a failed build has tried them
    sources: tuple[str, ...]
    code: Patterns = ()  # if there are any, the program must show one

    def explains(self, message: str, program: str = "") -> bool:
        if self.code and not any(it.search(program or message) for it in self.code):
            return False
        return any(pattern.search(message) for pattern in self.messages)


def read_advice(path: Path, drivers: Collection[str]) -> list[Advice]:
    if not path.exists():
        return []
    file = read_table(path)
    file.allow("advice")
    found = []
    for table in file.tables("advice"):
        table.allow("id", "messages", "text", "when", "workarounds", "sources", "code")
        found.append(
            Advice(
                table.required("id"),
                table.patterns("messages"),
                " ".join(table.required("text").split()),
                read_rules(table, "when", drivers) or (Rule(),),
                table.strings("workarounds"),
                table.strings("sources"),
                table.patterns("code"),
            )
        )
    return found
