"""What to tell a user about a driver's message that no workaround can remove."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .._devices.rule import Rule, read_rules
from .._toml.table import Patterns, read_table

_MISSING = "(?:declar|[Ss]ymbol|Unresolved|[Uu]ndefined|unknown type).{0,200}?"


@dataclass(frozen=True)
class Advice:
    id: str
    messages: Patterns
    text: str
    when: tuple[Rule, ...]
    workarounds: tuple[str, ...]  # those that remove the message; a failed build has tried them
    sources: tuple[str, ...]
    code: Patterns  # if there are any, the program must show one

    def explains(self, message: str, program: str = "") -> bool:
        if self.code and not self.code.search(program or message):
            return False
        return self.messages.search(message)


def read_advice(path: Path, drivers: Collection[str]) -> list[Advice]:
    if not path.exists():
        return []
    file = read_table(path)
    file.allow("advice", "extensions")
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
    extensions = file.table("extensions")
    return found + [_of_extension(name, extensions.patterns(name)) for name in extensions.data]


def note_bundled_advice(error: ImportError) -> None:
    """Add what `clcompat why` would say, since without pyopencl that command cannot start."""
    file = read_table(Path(__file__).parents[1] / "sets/base/advice.toml")
    for table in file.tables("advice"):
        if table.patterns("messages").search(str(error)):
            error.add_note("clcompat: " + " ".join(table.required("text").split()))


def _of_extension(name: str, functions: Patterns) -> Advice:
    messages = Patterns(f"{_MISSING}(?:{function})" for function in functions.texts)
    text = (
        f"This belongs to the extension {name}, which the compiler lacks and clcompat does not "
        f"emulate. Guard it with #ifdef {name}, and write plain OpenCL C for other devices."
    )
    return Advice(name, messages, text, (Rule(),), (), (), Patterns())
