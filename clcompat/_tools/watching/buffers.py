"""Which buffers nothing has written yet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import pyopencl

from ..._pyopencl import checks
from ..._pyopencl.errors import native
from ..._pyopencl.facades import facade
from ..._pyopencl.kernel_arguments import HISTORY
from ..._pyopencl.patching import Function, original, replace, wrap
from ..._pyopencl.table import WATCHING

_WRITERS = (
    *("_enqueue_write_buffer", "_enqueue_write_buffer_rect", "_enqueue_fill_buffer"),
    *("_enqueue_copy_buffer", "_enqueue_copy_buffer_rect", "_enqueue_copy_image_to_buffer"),
    *("enqueue_map_buffer", "enqueue_copy_buffer_p2p_amd"),
    *("_enqueue_write_image", "_enqueue_copy_image", "_enqueue_copy_buffer_to_image"),
    *("enqueue_fill_image", "enqueue_map_image"),
)
_WITH_DATA = pyopencl.mem_flags.COPY_HOST_PTR | pyopencl.mem_flags.USE_HOST_PTR

# Called with a new buffer and the host's array for it, and with each queue that is given a write.
on_creation: list[Callable[[Any, Any], None]] = []
on_write: list[Callable[[Any], None]] = []


class History:
    """What has written a buffer that was made without data, or its sub-buffers.

    Any other buffer counts as written by the host.
    """

    __slots__ = ("blank_from", "written_by")

    def __init__(self) -> None:
        self.written_by: Literal["nothing", "kernels", "host"] = "nothing"
        self.blank_from: int | None = 0  # nothing has written from this byte to the end

    def given_to_a_kernel(self) -> None:
        self.blank_from = None
        if self.written_by == "nothing":
            self.written_by = "kernels"

    def given_to_the_host(self, end: int | None) -> None:
        self.written_by = "host"
        self.blank_from = None if self.blank_from is None or not end else max(self.blank_from, end)


def _new_buffer(context: Any, flags: Any, size: int = 0, hostbuf: Any = None) -> Any:
    buffer = native.Buffer(context, flags, size, hostbuf)
    if not flags & _WITH_DATA:
        setattr(buffer, HISTORY, History())
    for observer in on_creation:
        observer(buffer, hostbuf)
    return buffer


def _end_of_write(
    queue: Any, mem: Any, hostbuf: Any, dst_offset: int = 0, *_: Any, **rest: Any
) -> int:
    size = hostbuf.nbytes if hasattr(hostbuf, "nbytes") else memoryview(hostbuf).nbytes
    return int(dst_offset + (rest.get("device_offset") or 0) + size)


def _end_of_fill(
    queue: Any, mem: Any, pattern: Any, offset: int, size: int, *_: Any, **__: Any
) -> int:
    return int(offset + size)


_ENDS: dict[str, Callable[..., int]] = {
    "_enqueue_write_buffer": _end_of_write,
    "_enqueue_fill_buffer": _end_of_fill,
}


def _note_writes(
    args: tuple[Any, ...], kwargs: dict[str, Any], end_of_write: Callable[..., int] | None = None
) -> None:
    """Count each buffer among the arguments as written by the host, as far as we know."""
    for given in (*args, *kwargs.values()):
        if history := getattr(given, HISTORY, None):
            if end_of_write and history.blank_from is not None and not given.associated_memobject:
                history.given_to_the_host(end_of_write(*args, **kwargs))
            else:
                history.given_to_the_host(None)


def _enqueueing_a_write(name: str, plain: Function) -> Function:
    def enqueue(*args: Any, **kwargs: Any) -> Any:
        for observer in on_write:
            observer(args[0] if args else kwargs.get("queue"))
        result = plain(*args, **kwargs)
        _note_writes(args, kwargs, _ENDS.get(name))
        return result

    return enqueue


def _exposing(plain: Function) -> Function:
    """Wrap what lets an image, or a library that has its address, write a buffer."""

    def expose(*args: Any) -> Any:
        result = plain(*args)
        _note_writes(args, {})
        return result

    return expose


def _giving_a_view(plain: Function) -> Function:
    def view(buffer: Any, *args: Any, **kwargs: Any) -> Any:
        other = plain(buffer, *args, **kwargs)
        if other is not None:
            setattr(other, HISTORY, getattr(buffer, HISTORY, None))
        return other

    return view


def _allocating(plain: Function) -> Function:
    """Wrap what returns memory that may hold anything."""

    def allocate(*args: Any, **kwargs: Any) -> Any:
        buffer = plain(*args, **kwargs)
        if buffer is not None:
            setattr(buffer, HISTORY, History())
        return buffer

    return allocate


def attach() -> None:
    checks.require(WATCHING)
    replace(
        "pyopencl:Buffer", facade(native.Buffer, "pyopencl", _new_buffer, native.Buffer.__init__)
    )
    for name in _WRITERS:
        wrap(f"pyopencl._cl:{name}", partial(_enqueueing_a_write, name))
    wrap("pyopencl._cl:Buffer.get_sub_region", _giving_a_view)
    wrap("pyopencl._cl:Buffer.__getitem__", _giving_a_view)
    wrap("pyopencl._cl:MemoryObjectHolder.associated_memobject", _giving_a_view)
    wrap("pyopencl._cl:MemoryPool.allocate", _allocating)
    wrap("pyopencl._cl:MemoryPool.__call__", _allocating)
    wrap("pyopencl._cl:AllocatorBase.__call__", _allocating)
    wrap("pyopencl._cl:MemoryObjectHolder.int_ptr", _exposing)
    backing = original("pyopencl._cl:ImageDescriptor.buffer")
    replace("pyopencl._cl:ImageDescriptor.buffer", backing.setter(_exposing(backing.fset)))
