"""The tokenizer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, cast

from .source import COMMENT, LITERAL, SPLICE, Place, SourceFile

Kind = Literal["name", "number", "literal", "mark", "directive"]

_PIECE = re.compile(
    rf"(?P<space>(?:[ \t\f\v]++|{SPLICE}|{COMMENT})++)"
    r"|(?P<newline>\n)"
    rf"|(?P<number>\.?[0-9](?:[eEpP][+-]|[\w.]|{SPLICE}(?=\w))*+)"
    rf"|(?P<name>[\w$]++(?:{SPLICE}[\w$]++)*+)"
    rf"|(?P<literal>{LITERAL})"
    r"|(?P<mark>\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||\#\#|[-+*/%&|^<>=!]=|.)",
    re.DOTALL,
)
_SPLICE = re.compile(SPLICE)


class Token:
    """A token and where the user wrote it. Tokens compare by identity."""

    __slots__ = ("file", "kind", "macro", "offset", "spaced", "text")

    def __init__(
        self,
        text: str,
        kind: Kind,
        file: SourceFile,
        offset: int,
        spaced: bool,
        macro: Token | None = None,
    ) -> None:
        self.text = text
        self.kind = kind
        self.file = file
        self.offset = offset
        self.spaced = spaced
        self.macro = macro  # its spelling in the body of the macro that was used here

    def __repr__(self) -> str:
        return f"Token({self.text!r})"

    @property
    def place(self) -> Place:
        return self.file.place_of(self.offset)

    def respelled(self, text: str, kind: Kind | None = None) -> Token:
        return Token(text, kind or self.kind, self.file, self.offset, self.spaced, self.macro)


def pieces(text: str) -> Iterator[tuple[str, str, int]]:
    """Kind, text and offset of every piece, white space included, so that they join to the text."""
    for found in _PIECE.finditer(text):
        yield cast(str, found.lastgroup), found[0], found.start()


def lines(file: SourceFile) -> Iterator[list[Token]]:
    """The tokens of each logical line that has any."""
    line: list[Token] = []
    spaced = True
    for kind, text, offset in pieces(file.text):
        if kind == "space":
            spaced = spaced or not _SPLICE.fullmatch(text)
        elif kind == "newline":
            if line:
                yield line
            line, spaced = [], True
        else:
            text = _SPLICE.sub("", text) if "\n" in text else text
            line.append(Token(text, cast(Kind, kind), file, offset, spaced))
            spaced = False
    if line:
        yield line


def written(text: str, at: Token) -> list[Token]:
    """Tokens for text of ours, which take their place in the user's file from another token."""
    made, spaced = [], True
    for kind, piece, _ in pieces(text):
        if kind not in ("space", "newline"):
            made.append(Token(piece, cast(Kind, kind), at.file, at.offset, spaced))
        spaced = kind in ("space", "newline")
    return made


def spell(tokens: Iterable[Token]) -> str:
    text: list[str] = []
    for token in tokens:
        text += [" ", token.text] if text and apart(text[-1], token) else [token.text]
    return "".join(text)


def apart(previous: str, token: Token) -> bool:
    """Whether a space goes before the token: it had one, or the two would read as one."""
    if token.spaced:
        return True
    if token.text in "()[]{},;" or previous in "()[]{},;":
        return False
    first = _PIECE.match(previous + token.text)
    return first is None or first[0] != previous
