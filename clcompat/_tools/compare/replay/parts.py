"""The memory of each argument, cut into blocks that are small enough to compute with."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..recording.contents import CHUNK, Bytes, Memory
from .elements import Dtype, Leaf, leaves, pixel_of
from .signatures import Parameter

Shape = tuple[int, ...]

BLOCK = 2**15  # values; a few arrays of as many doubles fit a processor's cache
_WIDEST = 8  # bytes of a scalar


@dataclass(frozen=True, eq=False)
class Block:
    """Some values of one field.

    Its arrays have their axes reversed, so lanes come first and elements last. numpy is slow
    along a short last axis.
    """

    field: Leaf
    origin: Shape  # the element of its first value, and the further indices
    shape: Shape
    strides: Shape
    start: int  # in the part, in bytes
    span: range  # the bytes to read, which the blocks of a batch share unless an element is huge

    @property
    def inner(self) -> tuple[slice, ...]:
        """Where it lies in an array that has the reversed shape of its field in one element."""
        pairs = zip(self.origin[:0:-1], self.shape[:0:-1], strict=True)
        return tuple(slice(first, first + count) for first, count in pairs)

    def within(self, content: NDArray[Any], dtype: Dtype) -> NDArray[Any]:
        """Its values, from an array that has a byte for each byte of the span."""
        offset = self.start - self.span.start
        view: NDArray[Any] = np.ndarray(self.shape, dtype, content.data, offset, self.strides)
        return np.ascontiguousarray(view.T)

    def offsets(self, where: Sequence[Any]) -> Any:
        """The place in the part of the values at these indices, which are not reversed."""
        steps = zip(where, self.strides, strict=True)
        return self.start + sum(index * stride for index, stride in steps)


@dataclass(frozen=True)
class Batch:
    """Consecutive whole elements, with the blocks of all their fields."""

    elements: range
    blocks: Sequence[Block]

    def flags(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.elements), bool)

    def share(self, flags: NDArray[np.bool_], block: Block) -> NDArray[np.bool_]:
        """A view of the flags of the block's elements."""
        return flags[block.origin[0] - self.elements.start :][: block.shape[0]]

    def mark(self, flags: NDArray[np.bool_], block: Block, mask: NDArray[np.bool_]) -> None:
        """Set the flag of each element in which the mask has any value."""
        self.share(flags, block)[:] |= mask.reshape(-1, block.shape[0]).any(axis=0)


@dataclass(frozen=True, eq=False)
class Part:
    """The memory of one argument."""

    position: int
    name: str
    memory: int
    offset: int
    size: int
    dtype: Dtype
    is_typed: bool = True
    is_rounded: bool = False  # its integers are a normalised image's fractions
    region: Sequence[int] = ()  # of an image
    cast_to_floats: Collection[int] = ()  # their sizes

    @property
    def length(self) -> int:
        return -(-self.size // self.dtype.itemsize)

    @cached_property
    def fields(self) -> list[Leaf]:
        each = leaves(np.zeros(self.dtype.itemsize, np.uint8), self.dtype)
        return [field for field in each if field.values.size]

    @cached_property
    def batches(self) -> list[Batch]:
        step = max(1, CHUNK // self.dtype.itemsize)
        each = (range(self.length)[first : first + step] for first in range(0, self.length, step))
        return [Batch(elements, list(self._blocks(elements))) for elements in each]

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for batch in self.batches for block in batch.blocks]

    def _blocks(self, elements: range) -> Iterator[Block]:
        size = self.dtype.itemsize
        for field in self.fields:
            strides = size, *field.values.strides[1:]
            for (first, *inner), shape in _tiles((len(elements), *field.values.shape[1:]), strides):
                origin = elements.start + first, *inner
                start = field.start + int(np.dot(origin, strides))
                if size <= CHUNK:
                    span = _aligned(elements.start * size, elements.stop * size)
                else:
                    span = _aligned(start, start + _reach(shape, strides) + field.values.itemsize)
                yield Block(field, origin, shape, strides, start, span)

    def name_of(self, field: Leaf, indices: Sequence[int]) -> str:
        """How the kernel would name a value, as in out[3].mass or image[2, 5]."""
        element, *inner = indices
        index = str(element)
        if region := list(self.region):
            while len(region) > 1 and region[-1] == 1:
                region.pop()
            index = ", ".join(map(str, np.unravel_index(element, region, order="F")))
        return f"{self.name}[{index}]{field.path.format(*inner)}"


def _aligned(start: int, stop: int) -> range:
    """The range, widened so that it can be viewed as any scalar."""
    return range(start - start % _WIDEST, stop + -stop % _WIDEST)


def _reach(shape: Shape, strides: Shape) -> int:
    """How many bytes the last value of an array lies after its first."""
    return sum((count - 1) * stride for count, stride in zip(shape, strides, strict=True))


def _tiles(shape: Shape, strides: Shape) -> Iterator[tuple[Shape, Shape]]:
    """The origin and shape of each block of an array, in the order of memory."""
    length, row = shape[0], shape[1:]
    if math.prod(row) > BLOCK or _reach(row, strides[1:]) > CHUNK:
        for index in range(length):
            for origin, tile in _tiles(row, strides[1:]):
                yield (index, *origin), (1, *tile)
        return
    step = max(1, min(BLOCK // math.prod(row), CHUNK // strides[0]))
    for first in range(0, length, step):
        yield (first, *(0 for _ in row)), (min(step, length - first), *row)


class Reader:
    """Reads the blocks of one part in one result. It keeps the last span."""

    def __init__(self, part: Part, memory: Memory) -> None:
        self._part, self._content = part, memory[part.memory]
        self._span, self._bytes = range(0), np.zeros(0, np.uint8)

    def bytes(self, span: range) -> Bytes:
        """The bytes of the span, with zeros beyond the end of the part."""
        if span != self._span:
            offset, stop = self._part.offset, min(span.stop, self._part.size)
            self._span, self._bytes = span, self._content.read(offset + span.start, offset + stop)
            if lack := len(span) - self._bytes.size:
                self._bytes = np.concatenate([self._bytes, np.zeros(lack, np.uint8)])
        return self._bytes

    def values(self, block: Block) -> NDArray[Any]:
        return block.within(self.bytes(block.span), block.field.values.dtype)


def parts(call: Mapping[str, Any], parameters: Sequence[Parameter]) -> list[Part]:
    """The memory of each argument. What is given twice goes by the parameter that can write it."""
    found: dict[tuple[int, int, int], Part] = {}
    writable_first = sorted(range(len(parameters)), key=lambda index: parameters[index].is_const)
    for position in writable_first:
        argument, parameter = call["arguments"][position], parameters[position]
        if "memory" not in argument:
            continue
        if parameter.is_const and any(part.memory == argument["memory"] for part in found.values()):
            continue
        part = _part(position, argument, parameter)
        found.setdefault((part.memory, part.offset, part.size), part)
    return sorted(found.values(), key=lambda part: part.position)


def _part(position: int, argument: Mapping[str, Any], parameter: Parameter) -> Part:
    memory, offset, size = argument["memory"], argument["offset"], argument["size"]
    part = Part(position, parameter.name, memory, offset, size, np.dtype(np.uint8))
    if argument["kind"] == "image":
        pixel, is_rounded = pixel_of(argument)
        return replace(part, dtype=pixel, is_rounded=is_rounded, region=argument["region"])
    if parameter.dtype is None:
        return replace(part, is_typed=False)
    return replace(part, dtype=parameter.dtype, cast_to_floats=parameter.cast_to_floats)
