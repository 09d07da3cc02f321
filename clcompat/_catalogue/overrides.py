"""One layer of configuration: a frozen set's, a project's, a context's or the environment's."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .rule import Rule, read_rules
from .table import Table, read_text
from .workaround import Text

KEYS = ("require", "disable", "enable", "repair", "workarounds", "prelude", "cache-binaries")


@dataclass(frozen=True)
class Prelude:
    """A project's own text and options, for the devices that its rules match."""

    id: str
    text: Text | None
    options: tuple[str, ...]
    when: tuple[Rule, ...]
    replaces: str
    table: Table

    @property
    def frozen_from(self) -> str:
        return self.table.text("frozen_from")

    @property
    def identity(self) -> str:
        """What stays the same when the text is edited, by which a frozen copy gives way to it."""
        rules = "; ".join(rule.wording for rule in self.when)
        return f"{self.table.text('file') or self.id} for {self.replaces or rules}"


def read_preludes(layer: Table, drivers: Collection[str]) -> list[Prelude]:
    return [_read_prelude(table, drivers) for table in layer.tables("prelude")]


def _read_prelude(table: Table, drivers: Collection[str]) -> Prelude:
    table.allow("file", "text", "options", "when", "replaces", "frozen_from")
    if "file" in table.data and "text" in table.data:
        raise table.error("text", "cannot stand beside file. Keep one of them.")
    if not table.data.keys() & {"file", "text", "options"}:
        raise table.error("file", "is missing. Give file, text or options.")
    place = f"{os.path.basename(table.file)}:{table.prefix.removeprefix('tool.clcompat.')[:-1]}"
    text = None
    if "file" in table.data:
        path = table.path("file")
        text = Text(str(path), read_text(path), path.parent)
    elif "text" in table.data:
        body = table.text("text")
        lines = _lines_in_file(table, body)
        text = Text(table.file if lines else place, body, table.folder, lines=lines)
    when = read_rules(table, "when", drivers) or (Rule(),)
    return Prelude(place, text, table.strings("options"), when, table.text("replaces"), table)


def _lines_in_file(table: Table, body: str) -> tuple[int, ...]:
    """Where each line of a `text` value stands in its TOML file, which tomllib does not tell."""
    import re
    import tomllib

    if not os.path.isfile(table.file):
        return ()
    document = read_text(Path(table.file))
    strings = r"""(?s)\btext["']?\s*=\s*(\"{3}.*?\"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'.*?')"""
    for found in re.finditer(strings, document):
        try:
            if tomllib.loads(f"text = {found[1]}")["text"] != body:
                continue
        except tomllib.TOMLDecodeError:
            continue
        opens_alone = found[1][3:4] == "\n"
        first = document.count("\n", 0, found.start(1)) + 1 + opens_alone
        last = document.count("\n", 0, found.end(1)) + 1
        return tuple(min(first + line, last) for line in range(body.count("\n") + 1))
    return ()


def environment_layer(disable: str, enable: str) -> Table:
    switches = {"DISABLE": disable, "ENABLE": enable}
    data = {key: value.replace(",", " ").split() for key, value in switches.items()}
    return Table(data, "the environment", Path(), prefix="CLCOMPAT_")
