"""Writing the compiler's source while keeping track of where each piece came from."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from .includes import TARGET, Budget, Headers, guard
from .source import Place, SourceFile, encode, quote
from .tokens import Token, apart

_EXPANDED = "<expanded>"
# What compilers call the program itself: a number, a temporary file, or a word in angle brackets.
_MAIN = re.compile(r"\d*|<(?!built-in|command|scratch|clcompat).*>|.*\.(?:cl|c|ocl)", re.IGNORECASE)


class Output:
    """The text for the compiler. `locate` turns a place in it back into the user's."""

    def __init__(self, headers: Headers) -> None:
        self._headers = headers
        self._parts: list[str] = []
        self._line = 1
        self._stretches: list[tuple[int, SourceFile, int]] = []  # our line, file, its line
        self._labels: dict[str, SourceFile] = {}
        self._label_of: dict[SourceFile, str] = {}
        self._tokens: dict[int, tuple[list[int], list[Token]]] = {}
        self._settled: set[SourceFile] = set()  # guarded, and included outside any conditional
        self._budget = Budget()
        self._as_given: tuple[SourceFile, bool] | None = None

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._line += text.count("\n")

    def _begin(self, file: SourceFile, line: int) -> None:
        """#line keeps __LINE__ the user's. Some drivers ignore it in diagnostics."""
        if file not in self._label_of:
            label = file.name
            while label in self._labels:
                label += "+"
            self._labels[label], self._label_of[file] = file, label
        name, number = file.presumed(line)
        self._write(
            f"#line {number} {quote(self._label_of[file] if name == file.name else name)}\n"
        )
        self._stretches.append((self._line, file, line))

    def add_as_given(self, file: SourceFile, text: str, *, ignores_line_directives: bool) -> None:
        """The whole output is one file, byte for byte."""
        self._stretches.append((1, file, 1))
        self._as_given = file, ignores_line_directives
        self._write(text)

    def add(self, file: SourceFile, start: int = 0, end: int | None = None) -> None:
        self._begin(file, file.line_of(start))
        # Spaces keep the columns of what follows an include on its line.
        text = " " * (start - file.text.rfind("\n", 0, start) - 1) + file.text[start:end]
        ended = text.endswith("\n") and not text.rstrip().endswith("\\")
        self._write(text if ended else text + "\n" * (1 + text.rstrip().endswith("\\")))

    def add_with_includes(
        self,
        file: SourceFile,
        chain: Sequence[SourceFile] = (),
        certain: bool = True,
        span: tuple[int, int] | None = None,
    ) -> None:
        """Write headers in place of their #include lines, and leave conditionals as they are."""
        guarded = guard(file) if chain else ""
        if guarded and (file in self._settled or file in chain):
            return
        self._budget.spend(file, chain)
        self._settled.update([file] if guarded and certain else [])
        if guarded == "once":
            number = self._headers.files.index(file)
            self._write(f"#ifndef CLCOMPAT_ONCE_{number}\n#define CLCOMPAT_ONCE_{number}\n")
        done, end = span or (0, len(file.text))
        depth = -(guarded not in ("", "once"))
        for item in [it for it in file.directives if done <= it.start < end]:
            depth += item.name.startswith("if") - (item.name == "endif")
            if item.name == "include" and (header := self._headers.included(item, file)):
                self.add(file, done, item.start)
                self.add_with_includes(header, [*chain, file], certain and depth <= 0)
                done = item.rest_start + len(next(TARGET.finditer(item.rest))[0])
            elif item.name == "pragma" and item.rest == "once" and chain:
                self.add(file, done, item.start)
                done = item.end
            elif item.name in ("else", "elif", "endif") and done:
                # A #line in a branch that is dropped is dropped with it.
                self.add(file, done, item.end)
                done = min(item.end + 1, end)
        self.add(file, done, end)
        self._write("#endif\n" if guarded == "once" else "")

    def add_tokens(self, tokens: Iterable[Token]) -> None:
        """One line of ours for each of the user's."""
        self._write(f"#line {self._line + 1} {quote(_EXPANDED)}\n")
        origin: object = None
        column, previous = 1, ""
        for token in tokens:
            line = token.file.line_of(token.offset)
            directive = token.kind == "directive"
            if directive or (token.file, line) != origin:
                excerpt = "" if directive else token.file.place(line, 1).excerpt[:40]
                gap = excerpt[: len(excerpt) - len(excerpt.lstrip(" \t"))]
                self._write("\n" if previous else "")
                self._tokens[self._line] = [], []
                column, origin = 1, None if directive else (token.file, line)
            else:
                gap = " " * apart(previous, token)
            columns, placed = self._tokens[self._line]
            columns.append(column + len(gap))
            placed.append(token)
            self._parts.append(gap + token.text)
            column += len(gap) + len(encode(token.text))
            previous = token.text
        self._write("\n")

    def locate(self, name: str, line: int, column: int) -> tuple[Place, Token | None]:
        known = self._labels.get(name) or self._header_named(name)
        if known:
            presumed = Place(known.name, line, column)
            return presumed if known.renumberings else known.place(line, column), None
        renamed = {new for _, file, _ in self._stretches for _, _, new in file.renumberings}
        if name != _EXPANDED and (name in renamed or not _MAIN.fullmatch(name)):
            return Place(name, line, column, foreign=name not in renamed), None
        if self._tokens and line >= next(iter(self._tokens)):
            columns, placed = self._tokens.get(line) or next(reversed(self._tokens.values()))
            token = placed[max(0, bisect_right(columns, column) - 1)]
            return token.place, token
        if self._as_given and self._as_given[0].renumberings and not self._as_given[1]:
            return Place(self._as_given[0].name, line, column), None
        index = bisect_right(self._stretches, line, key=lambda stretch: stretch[0])
        if not index:
            return Place("<clcompat>", line, column, ours=True), None
        start, file, first = self._stretches[index - 1]
        return file.place(first + line - start, column), None

    def _header_named(self, name: str) -> SourceFile | None:
        path = os.path.abspath(name)
        return next((f for f in self._headers.files if os.path.abspath(f.name) == path), None)
