"""A file of OpenCL C, and positions in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import limits
from .plan import Refusal

COMMENT = r"//(?:[^\n\\]++|\\[ \t]*+\n|\\)*+|/\*.*?(?:\*/|\Z)"
LITERAL = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
SPLICE = r"\\[ \t]*+\n"

_BLANKABLE = re.compile(f"{COMMENT}|{SPLICE}|{LITERAL}", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*+(#[ \t]*+(\w*)[ \t]*+)(.*)", re.MULTILINE)


def decode(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def check_size(name: str, size: int) -> None:
    if size > limits.SOURCE_BYTES:
        limit = limits.SOURCE_BYTES >> 20
        raise Refusal(f"{name}: larger than {limit} MiB. Pass large tables in a buffer.")


def quote(text: str) -> str:
    """A C string literal."""
    return '"' + re.sub(r'[\\"\0-\x1f]|(?<=\?)\?', lambda c: f"\\{ord(c[0]):03o}", text) + '"'


@dataclass(frozen=True)
class Directive:
    name: str
    rest: str  # without comments
    start: int  # of the "#"
    rest_start: int
    end: int


@dataclass(frozen=True)
class Place:
    name: str
    line: int
    column: int
    excerpt: str = ""
    ours: bool = False
    foreign: bool = False  # in a file that only the driver knows

    def __str__(self) -> str:
        return f"{self.name}:{self.line}:{self.column}"


class SourceFile:
    def __init__(
        self,
        name: str,
        text: str,
        folder: Path | None = None,
        *,
        ours: bool = False,
        lines: tuple[int, ...] = (),
    ) -> None:
        check_size(name, len(text))
        self.name = name
        # A byte-order mark is an error once anything precedes it; drivers stop reading at a NUL.
        text = text.removeprefix("\ufeff").partition("\0")[0]
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.folder = folder
        self.ours = ours
        self._lines = lines

    @cached_property
    def bare(self) -> str:
        """The text with comments and line splices turned into spaces, so offsets stay."""
        return _BLANKABLE.sub(lambda m: m[0] if m[0][0] in "\"'" else " " * len(m[0]), self.text)

    @property
    def ends_in_comment(self) -> bool:
        tail = self.text[len(self.bare.rstrip()) :]
        comments = re.findall(COMMENT, tail, re.DOTALL)
        return bool(comments) and comments[-1].startswith("/*") and comments[-1][2:][-2:] != "*/"

    @cached_property
    def directives(self) -> list[Directive]:
        return [
            Directive(found[2], found[3].rstrip(), found.start(1), found.start(3), found.end())
            for found in _DIRECTIVE.finditer(self.bare)
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def renumberings(self) -> list[tuple[int, int, str]]:
        """The file's own #line directives: the line after each, its number and its file name."""
        found, name = [], self.name
        for directive in self.directives:
            given = re.match(r'(\d{1,9})(?:\s+"(.*)")?', directive.rest)
            if directive.name == "line" and given:
                name = re.sub(r"\\(.)", r"\1", given[2]) if given[2] else name
                found.append((self.line_of(directive.end) + 1, int(given[1]), name))
        return found

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def presumed(self, line: int) -> tuple[str, int]:
        """What a line is called once the file's own #line directives have had their say."""
        before = bisect_right(self.renumberings, line, key=lambda entry: entry[0])
        if before:
            start, number, name = self.renumberings[before - 1]
            return name, number + line - start
        return self.name, line

    def place(self, line: int, column: int) -> Place:
        line = max(1, min(line, len(self._starts)))
        end = self._starts[line] - 1 if line < len(self._starts) else len(self.text)
        excerpt = self.text[self._starts[line - 1] : end]
        name, number = self.presumed(line)
        if self._lines:
            number = self._lines[min(line, len(self._lines)) - 1]
        return Place(name, number, column, excerpt, self.ours)

    def place_of(self, offset: int) -> Place:
        """Columns count bytes, as clang's do."""
        line = self.line_of(offset)
        return self.place(line, len(encode(self.text[self._starts[line - 1] : offset])) + 1)
