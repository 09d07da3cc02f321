"""The arguments that kernels have been given, which OpenCL itself gives no way to read back.

Nothing here keeps a buffer alive. The wrappers run before each launch, and so do very little.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .arguments import packed
from .checks import require
from .errors import native
from .patching import Function, original, wrap
from .table import ARGUMENTS

_HANDLE = "_clcompat_handle"  # on memory and samplers
HISTORY = "_clcompat_history"  # on a buffer: what a tool knows of it

_SVM: Any = getattr(native, "SVMPointer", ())  # not on macOS
_PIPE: Any = getattr(native, "Pipe", ())

_UNCHANGING = (np.number, bytes)

_wanted: list[Callable[[Any], bool]] = []
# Each is told of a kernel when its first arguments are set, and when its local memory changes.
on_local_memory: list[Callable[[Any], None]] = []


class _Life:
    """Lasts as long as the object that holds it, to which there can be no weak reference."""

    __slots__ = ("__weakref__",)


class Handle:
    """Memory or a sampler. It is not retained, so the program frees it when it always did."""

    __slots__ = ("_life", "address", "history", "type")

    def __init__(self, given: Any, address: int) -> None:
        self.type, self.address = type(given), address
        self.history = getattr(given, HISTORY, None)
        given._clcompat_life = life = _Life()
        given._clcompat_handle = self
        self._life = weakref.ref(life)

    @property
    def kind(self) -> Any:
        return native.Sampler if issubclass(self.type, native.Sampler) else native.MemoryObject

    @property
    def is_pipe(self) -> bool:
        return issubclass(self.type, _PIPE)

    @property
    def is_freed(self) -> bool:
        """Whether the program has freed it. A kernel may still run, but open() would crash."""
        return self._life() is None

    def open(self) -> Any:
        return self.kind.from_int_ptr(self.address, True)


class Local(NamedTuple):
    size: int


class Shared(NamedTuple):
    """Shared virtual memory."""

    address: int
    size: int


class Foreign(NamedTuple):
    what: str


Argument = Handle | Local | Shared | Foreign | bytes | None


class _Kept(dict[int, Any]):
    """The arguments of one of the driver's kernels, which several Kernel objects may stand for."""


_by_address: weakref.WeakValueDictionary[int, _Kept] = weakref.WeakValueDictionary()


def follow(wants: Callable[[Any], bool]) -> None:
    """From now on, keep the arguments of each new kernel that `wants` is true of."""
    if not _wanted:
        require(ARGUMENTS)
        wrap("pyopencl._cl:Kernel.set_arg", _keeping_one)
        wrap("pyopencl._cl:Kernel._set_arg_multi", _keeping_several)
        wrap("pyopencl._cl:Kernel._set_arg_buf_multi", _keeping_several)
        wrap("pyopencl._cl:Kernel._set_arg_buf_pack_multi", _keeping_numbers)
        wrap("pyopencl._cl:Kernel.clone", _cloning_arguments)
        wrap("pyopencl._cl:MemoryObject.release", _ending_life)
    _wanted.append(wants)


def of(kernel: Any) -> dict[int, Argument]:
    """The arguments that have been set, by their indices."""
    kept = getattr(kernel, "_clcompat_kept", None) or _by_address.get(kernel.int_ptr) or {}
    return {
        index: value if type(value) is Handle else _argument(value) for index, value in kept.items()
    }


def set_bytes(kernel: Any, index: int, value: bytes) -> None:
    """Set an argument to a plain value. set_arg() takes microseconds to find that it is one."""
    kernel._set_arg_buf_multi((index, value))


def _argument(value: Any) -> Argument:
    if isinstance(value, list):  # a number, after the code of its type
        value = packed(*value)
    return value.tobytes() if isinstance(value, np.generic | np.ndarray) else value


def _first_use(kernel: Any) -> dict[int, Any] | None:
    """Where a kernel's arguments are kept, or None if nobody wants them."""
    if not any(wants(kernel) for wants in _wanted):
        kernel._clcompat_kept = None
        return None
    kept = kernel._clcompat_kept = _by_address.setdefault(kernel.int_ptr, _Kept())
    _tell_of_local_memory(kernel)
    return kept


def _tell_of_local_memory(kernel: Any) -> None:
    for subscriber in on_local_memory:
        subscriber(kernel)


def _keeping_one(plain: Function) -> Function:
    def set_arg(kernel: Any, arg_index: int, arg: Any) -> None:
        plain(kernel, arg_index, arg)
        try:
            kept = kernel._clcompat_kept
        except AttributeError:
            kept = _first_use(kernel)
        if kept is not None:
            kept[arg_index] = getattr(arg, _HANDLE, None) or _to_keep(kernel, arg_index, arg)

    return set_arg


def _keeping_several(plain: Function) -> Function:
    def set_several(kernel: Any, flat: tuple[Any, ...]) -> None:
        try:
            kept = kernel._clcompat_kept
        except AttributeError:
            kept = _first_use(kernel)
        if kept is None:
            plain(kernel, flat)
            return
        try:
            plain(kernel, flat)
        except Exception:
            _set_singly(set_several, kernel, flat, 2)
            raise
        items = iter(flat)
        for index in items:
            given = next(items)
            kept[index] = getattr(given, _HANDLE, None) or _to_keep(kernel, index, given)

    return set_several


def _keeping_numbers(plain: Function) -> Function:
    def set_numbers(kernel: Any, flat: tuple[Any, ...]) -> None:
        try:
            plain(kernel, flat)
        except Exception:
            _set_singly(set_numbers, kernel, flat, 3)
            raise
        try:
            kept = kernel._clcompat_kept
        except AttributeError:
            kept = _first_use(kernel)
        if kept is not None:
            for at in range(0, len(flat), 3):
                number = flat[at + 2]
                if type(number) is np.ndarray:  # which may change
                    number = number.copy()
                kept[flat[at]] = [flat[at + 1], number]

    return set_numbers


def _set_singly(setter: Function, kernel: Any, flat: tuple[Any, ...], stride: int) -> None:
    """Repeat a call that has failed in parts, to keep the arguments that it did set."""
    if len(flat) > stride:
        with suppress(Exception):
            for at in range(0, len(flat), stride):
                setter(kernel, flat[at : at + stride])


def _to_keep(kernel: Any, index: int, given: Any) -> Any:
    """An argument in a form that does not change, and holds no memory of the device's."""
    if isinstance(given, native.MemoryObjectHolder):
        return Handle(given, address_of(given))
    if given is None or isinstance(given, _UNCHANGING):
        return given
    if isinstance(given, native.LocalMemory):
        local = Local(given.size)
        if kernel._clcompat_kept.get(index) != local:
            kernel._clcompat_kept[index] = local
            _tell_of_local_memory(kernel)
        return local
    if isinstance(given, native.Sampler):
        return Handle(given, given.int_ptr)
    if isinstance(given, native.CommandQueue):
        return Foreign("device-queue")
    if isinstance(given, _SVM):
        return Shared(given.svm_ptr, given.size or 0)
    # A memoryview refuses some of numpy's records.
    is_numpy = isinstance(given, np.ndarray | np.generic)
    return np.asarray(given).tobytes("A") if is_numpy else memoryview(given).tobytes("A")


def address_of(memory: Any) -> int:
    """Its int_ptr, read in a way that does not count as giving the buffer away."""
    return _plain_int_ptr()(memory)


@cache
def _plain_int_ptr() -> Callable[[Any], int]:
    getter: Callable[[Any], int] = original("pyopencl._cl:MemoryObjectHolder.int_ptr").fget
    return getter


def _cloning_arguments(plain: Function) -> Function:
    def clone(kernel: Any) -> Any:
        twin = plain(kernel)
        if kept := getattr(kernel, "_clcompat_kept", None):
            twin._clcompat_kept = _by_address[twin.int_ptr] = _Kept(kept)
            _tell_of_local_memory(twin)
        return twin

    return clone


def is_released(memory: Any) -> bool:
    return getattr(memory, "_clcompat_life", True) is None


def _ending_life(plain: Function) -> Function:
    def release(memory: Any) -> None:
        plain(memory)
        memory._clcompat_life = None

    return release
