"""A launch's arguments as plain data, and the memory that they lead to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl

from ...._pyopencl import transfers
from ...._pyopencl.errors import native
from ...._pyopencl.kernel_arguments import Argument, Handle, Local, address_of
from .contents import CHUNK, Bytes

_FLAGS = pyopencl.mem_flags
_TYPE = pyopencl.mem_object_type
_UNREADABLE = _FLAGS.HOST_NO_ACCESS | _FLAGS.HOST_WRITE_ONLY


@dataclass
class Memory:
    """An image, or a stretch of a buffer that holds every argument which overlaps it."""

    whole: Any
    start: int
    end: int
    region: Sequence[int] | None = None  # of an image
    blank_from: int | None = None  # in the whole buffer

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def unwritten_from(self) -> int | None:
        is_written = self.blank_from is None or self.blank_from >= self.end
        return None if is_written else max(0, (self.blank_from or 0) - self.start)

    def chunks(self, queue: Any) -> Iterator[Bytes]:
        """Read it in consecutive chunks."""
        source, start, region = self.whole, self.start, self.region
        if source.flags & _UNREADABLE:
            spare = native.Buffer(queue.context, _FLAGS.READ_WRITE, self.size)
            if region:
                transfers.start_image_copy(queue, source, region, spare).wait()
            else:
                transfers.start_copy(queue, source, spare, self.size, start).wait()
            source, start, region = spare, 0, None
        if region:
            yield from _image_chunks(queue, source, region, self.size)
            return
        for offset in range(0, self.size, CHUNK):
            chunk = np.empty(min(CHUNK, self.size - offset), np.uint8)
            transfers.read_buffer(queue, source, chunk, start + offset)
            yield chunk


def _image_chunks(queue: Any, image: Any, region: Sequence[int], size: int) -> Iterator[Bytes]:
    """Read an image some rows at a time, or whole if it is small."""
    width, height, depth = region
    row = size // (height * depth)  # in bytes
    rows = max(1, CHUNK // row)
    layers = max(1, rows // height)
    for z in range(0, depth, layers):
        for y in range(0, height, rows):
            some = width, min(rows, height - y), min(layers, depth - z)
            chunk = np.empty(row * some[1] * some[2], np.uint8)
            transfers.read_image(queue, image, some, chunk, (0, y, z))
            yield chunk


def _region(image: Any) -> list[int]:
    if image.type in (_TYPE.IMAGE1D, _TYPE.IMAGE1D_BUFFER):
        return [image.width, 1, 1]
    if image.type == _TYPE.IMAGE1D_ARRAY:
        return [image.width, image.array_size, 1]
    if image.type == _TYPE.IMAGE2D_ARRAY:
        return [image.width, image.height, image.array_size]
    return [image.width, image.height, image.depth or 1]


def _memory(handle: Handle) -> tuple[dict[str, Any], Memory]:
    opened = handle.open()
    described: dict[str, Any] = {"kind": "buffer"}
    size = opened.size
    if isinstance(opened, native.Image):
        form, region = opened.format, _region(opened)
        described = {"kind": "image", "type": opened.type, "region": region}
        described |= {"order": form.channel_order, "channels": form.channel_data_type}
        described["access"] = opened.flags & (_FLAGS.READ_ONLY | _FLAGS.WRITE_ONLY)
        size = opened.element_size * int(np.prod(region))
        if opened.type != _TYPE.IMAGE1D_BUFFER:
            return described, Memory(opened, 0, size, region)
        opened = opened.get_image_info(pyopencl.image_info.BUFFER)
    parent = opened.associated_memobject
    start = opened.offset if parent else 0
    blank_from = handle.history.blank_from if handle.history else None
    return described, Memory(parent or opened, start, start + size, None, blank_from)


def _plain(argument: Argument) -> dict[str, Any]:
    match argument:
        case bytes():
            return {"kind": "value", "bytes": argument.hex()}
        case Local():
            return {"kind": "local", "size": argument.size}
        case Handle():
            sampler = argument.open()
            modes = [bool(sampler.normalized_coords), sampler.addressing_mode, sampler.filter_mode]
            return {"kind": "sampler", "modes": modes}
    return {"kind": "null"}


def describe(arguments: Sequence[Argument]) -> tuple[list[dict[str, Any]], list[Memory]]:
    described, parts = [], []
    for argument in arguments:
        if isinstance(argument, Handle) and argument.kind is not native.Sampler:
            parts.append(part := _memory(argument))
            described.append(part[0])
        else:
            described.append(_plain(argument))
    memories: list[Memory] = []
    for entry, own in sorted(parts, key=lambda part: (address_of(part[1].whole), part[1].start)):
        last = memories[-1] if memories else None
        if last and address_of(last.whole) == address_of(own.whole) and own.start < last.end:
            last.end = max(last.end, own.end)
        else:
            memories.append(last := own)
        entry |= {"memory": len(memories) - 1, "offset": own.start - last.start, "size": own.size}
    return described, memories
