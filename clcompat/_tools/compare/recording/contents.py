"""The bytes of a buffer or an image, which stay on disk and are read a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

CHUNK = 2**20  # bytes


class Content(Protocol):
    """Bytes that need not be in memory. Equal ones are the same bytes."""

    @property
    def size(self) -> int: ...

    def read(self, start: int, stop: int) -> Bytes:
        """A copy of this range, or of as much of it as there is."""


Memory = Sequence[Content]  # all that one launch is given


@dataclass(frozen=True)
class Stored:
    """The content of a file."""

    path: str
    size: int

    def read(self, start: int, stop: int) -> Bytes:
        chunk = np.empty(max(0, min(stop, self.size) - start), np.uint8)
        with open(self.path, "rb") as file:
            file.seek(start)
            file.readinto(chunk.data)
        return chunk


def chunks(content: Content) -> Iterator[Bytes]:
    for start in range(0, content.size, CHUNK):
        yield content.read(start, start + CHUNK)


def is_same(content: Content, pieces: Iterator[Bytes]) -> bool:
    """Whether the content has the bytes of these consecutive pieces."""
    start = 0
    for piece in pieces:
        if not np.array_equal(piece, content.read(start, start + piece.size)):
            return False
        start += piece.size
    return True
