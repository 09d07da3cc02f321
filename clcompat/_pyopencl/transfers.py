"""Copies that a tool makes for itself. No subscriber takes them for the program's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .checks import require
from .patching import original
from .table import IMAGES

_ORIGIN = (0, 0, 0)


def read_buffer(queue: Any, buffer: Any, into: Any, offset: int) -> None:
    original("pyopencl._cl:_enqueue_read_buffer")(queue, buffer, into, offset)


def read_image(
    queue: Any, image: Any, region: Sequence[int], into: Any, origin: Sequence[int] = _ORIGIN
) -> None:
    """Read an image of any type. enqueue_copy() knows none of one dimension."""
    require(IMAGES)
    original("pyopencl._cl:_enqueue_read_image")(queue, image, origin, region, into)


def start_write(queue: Any, buffer: Any, content: Any) -> Any:
    return original("pyopencl._cl:_enqueue_write_buffer")(queue, buffer, content, is_blocking=False)


def start_copy(
    queue: Any, source: Any, to: Any, size: int = -1, offset: int = 0, wait_for: Any = None
) -> Any:
    """Start copying from an offset of one buffer to the start of another. Returns the event."""
    copy = original("pyopencl._cl:_enqueue_copy_buffer")
    return copy(queue, source, to, size, offset, wait_for=wait_for)


def start_image_copy(queue: Any, image: Any, region: Sequence[int], to: Any) -> Any:
    """Start copying an image to a buffer. Returns the event."""
    return original("pyopencl._cl:_enqueue_copy_image_to_buffer")(
        queue, image, to, _ORIGIN, region, 0
    )
