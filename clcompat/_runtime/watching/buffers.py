"""Which buffers nothing has written yet."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

import pyopencl

from ..errors import native
from . import publish

HISTORY = "_clcompat_history"
address_of: Callable[[Any], int] = native.MemoryObjectHolder.int_ptr.fget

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
    """Of a buffer that was made without data. Any other counts as written by the host."""

    __slots__ = ("written_by",)

    def __init__(self) -> None:
        self.written_by: Literal["nothing", "kernels", "host"] = "nothing"


class _BufferFacade(type):
    """Stands for pyopencl.Buffer, whose own __init__ cannot be replaced."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, namespace)
        real = tuple(native.Buffer if isinstance(base, cls) else base for base in bases)
        return type(native.Buffer)(name, real, namespace)

    def __call__(cls, context: Any, flags: Any, size: int = 0, hostbuf: Any = None) -> Any:
        buffer = native.Buffer(context, flags, size, hostbuf)
        if not flags & _WITH_DATA:
            setattr(buffer, HISTORY, History())
        for observer in on_creation:
            observer(buffer, hostbuf)
        return buffer

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, native.Buffer)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, native.Buffer)

    def __getattr__(cls, name: str) -> Any:
        return getattr(native.Buffer, name)


def _writing(plain: Callable[..., Any], enqueues: bool = False) -> Callable[..., Any]:
    @wraps(plain, assigned=["__doc__"])  # the getter of a property has no name
    def hooked(*args: Any, **kwargs: Any) -> Any:
        for given in (*args, *kwargs.values()):
            if history := getattr(given, HISTORY, None):
                history.written_by = "host"
        for observer in on_write if enqueues else ():
            observer(args[0] if args else kwargs.get("queue"))
        return plain(*args, **kwargs)

    return hooked


def attach() -> None:
    publish("Buffer", _BufferFacade("Buffer", (), {"__module__": "pyopencl"}))
    for name in filter(vars(native).__contains__, _WRITERS):
        setattr(native, name, hooked := _writing(getattr(native, name), enqueues=True))
        if hasattr(pyopencl, name):
            publish(name, hooked)
    # Through a view of the buffer, or a library that has its address, anything may happen to it.
    for name in ("get_sub_region", "__getitem__"):
        setattr(native.Buffer, name, _writing(getattr(native.Buffer, name)))
    native.MemoryObjectHolder.int_ptr = property(_writing(address_of))
    backing = native.ImageDescriptor.buffer
    native.ImageDescriptor.buffer = property(backing.fget, _writing(backing.fset))
