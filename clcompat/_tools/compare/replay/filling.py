"""Other bytes for the memory that nothing had written."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..recording.contents import Bytes, Content, Memory
from .numbers import kept

# As a float it is finite, so that a kernel may multiply it by zero.
_FILLER = 0x5A


@dataclass(frozen=True)
class _Filled:
    content: Content
    unwritten_from: int

    @property
    def size(self) -> int:
        return self.content.size

    def read(self, start: int, stop: int) -> Bytes:
        chunk = self.content.read(start, stop)
        chunk[max(0, self.unwritten_from - start) :] = _FILLER
        return chunk


@dataclass(frozen=True)
class _Undone:
    found: Content
    usual: Content
    before: Content

    @property
    def size(self) -> int:
        return self.found.size

    def read(self, start: int, stop: int) -> Bytes:
        found, usual = self.found.read(start, stop), self.usual.read(start, stop)
        untouched = (found == _FILLER) & (usual == self.before.read(start, stop))
        return np.asarray(kept(usual, untouched) | kept(found, ~untouched))


def filled(before: Memory, unwritten: Mapping[int, int]) -> Memory:
    """The memory before a launch, with the filler from each of these offsets on."""
    return [
        _Filled(content, unwritten[index]) if index in unwritten else content
        for index, content in enumerate(before)
    ]


def undone(found: Memory, usual: Memory, before: Memory, unwritten: Collection[int]) -> Memory:
    """The result of a filled launch, with the usual bytes wherever it left the filler alone."""
    return [
        _Undone(content, usual[index], before[index])
        if index in unwritten and content != usual[index]
        else content
        for index, content in enumerate(found)
    ]
