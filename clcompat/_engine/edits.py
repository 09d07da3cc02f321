"""Changes to a token list, gathered by index and applied together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from .tokens import Token, written

Piece = str | Sequence[Token]


class Edits:
    def __init__(self, tokens: Sequence[Token], directives: Mapping[int, list[Token]]) -> None:
        self._tokens = tokens
        self._directives = directives  # by the index of the token that follows them
        self._ahead: dict[int, list[Token]] = defaultdict(list)
        self._before: dict[int, list[Token]] = defaultdict(list)
        self._after: dict[int, list[Token]] = defaultdict(list)
        self._instead: dict[int, list[Token]] = {}
        self._dropped: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self._ahead or self._before or self._after or self._instead)

    def _made(self, index: int, pieces: Iterable[Piece]) -> list[Token]:
        at = self._tokens[index]
        return [
            token
            for piece in pieces
            for token in (written(piece, at) if isinstance(piece, str) else piece)
        ]

    def ahead_of(self, index: int, *pieces: Piece) -> None:
        """Whole declarations, to go before any pragma that belongs to the token."""
        self._ahead[index] += self._made(index, pieces)

    def before(self, index: int, *pieces: Piece) -> None:
        self._before[index] += self._made(index, pieces)

    def after(self, index: int, *pieces: Piece) -> None:
        self._after[index] += self._made(index, pieces)

    def replace(self, index: int, *pieces: Piece) -> None:
        self._instead[index] = self._made(index, pieces)

    def rename(self, index: int, name: str) -> None:
        self._instead[index] = [self._tokens[index].respelled(name)]

    def remove(self, indices: Iterable[int]) -> None:
        self._instead.update((index, []) for index in indices)

    def drop_directives(self, span: range) -> None:
        self._dropped.update(span)

    def clear(self) -> None:
        for changes in (self._ahead, self._before, self._after, self._instead, self._dropped):
            changes.clear()

    def wrap(self, span: range, opening: Piece, closing: Piece) -> None:
        self.before(span.start, opening)
        self.after(span.stop - 1, closing)

    def result(self, span: range | None = None) -> list[Token]:
        """The edited tokens. Those of a span are copies, without the directives before it."""
        made: list[Token] = []
        for index in range(len(self._tokens)) if span is None else span:
            made += self._ahead.get(index, ())
            if index not in self._dropped and (span is None or index != span.start):
                made += self._directives.get(index, ())
            made += self._before.get(index, ())
            made += self._instead.get(index, self._tokens[index : index + 1])
            made += self._after.get(index, ())
        if span is None:
            return made + self._directives.get(len(self._tokens), [])
        return [token.respelled(token.text) for token in made]
