"""Launches a variant in place of the user's kernel."""

from __future__ import annotations

import ctypes
import math
import struct
import threading
from contextlib import suppress
from typing import Any, NamedTuple

import pyopencl

from ..._analysis.fit import Fit, Shape
from ..._pyopencl import launches
from ..._pyopencl.errors import native, opencl_error
from ..._pyopencl.kernel_arguments import (
    Argument,
    Foreign,
    Handle,
    Local,
    Shared,
    address_of,
    is_released,
    set_bytes,
)
from ..._pyopencl.launch_arguments import Launch, Sizes, local_memory_of
from .. import contexts, records
from . import scratch, shapes
from .variants import CannotFit, Launching

_ALIGNMENT = 128  # that of the widest vector
_GROUPS_FOR_EACH_UNIT = 8  # in flight, where each needs a slice of scratch
_MOST_GEOMETRIES = 256  # that are remembered
_UNSET = Foreign("unset")

# Threads share variants and a queue's scratch. Nothing slow is done under it.
_lock = threading.RLock()


class _Geometry(NamedTuple):
    """The real launch for one global size."""

    total: Shape
    group: Shape  # empty if the user's stays
    arguments: dict[int, Argument]  # those that we give
    scratch_bytes: int = 0


class Launcher:
    """One variant of a kernel, for one device."""

    def __init__(self, program: Any, fit: Fit, device: Any, count: int) -> None:
        """`count` is the number of the user's arguments."""
        last = records.last_build(program)
        assert last
        self.launching = Launching(**last.recipe.launching)
        self.fit = fit._replace(real=self.launching.real)
        self._program = program  # which some drivers' kernels do not keep alive
        self.kernel = pyopencl.Kernel(program, fit.kernel)
        self._count = self._first_of_ours = count
        self._present: dict[int, Argument] = {}  # what the kernel's arguments are now
        self._geometries: dict[tuple[Shape, tuple[Argument, ...]], _Geometry] = {}
        self._most_slices = _GROUPS_FOR_EACH_UNIT * device.max_compute_units
        self._most_scratch = min(scratch.MOST_BYTES, device.max_mem_alloc_size)
        if tables := self.launching.tables:
            flags = pyopencl.mem_flags.READ_ONLY | pyopencl.mem_flags.COPY_HOST_PTR
            self._tables = native.Buffer(self.kernel.context, flags, hostbuf=tables)
            self.kernel.set_arg(count, self._tables)
            self._first_of_ours += 1

    @property
    def is_slow(self) -> bool:
        """Whether it spills or folds, and so may run slower than the kernel would."""
        is_folded = self.launching.is_folded and self.fit.real != self.fit.asked
        return is_folded or self.launching.spills_local_memory or self.launching.spills_constants

    def check_local_memory(self, device: Any, arguments: dict[int, Argument]) -> None:
        """Refuse a launch that needs too much, for a driver that does not."""
        spilled = self.launching.local_arguments
        with _lock:
            self._set(
                {
                    index: given
                    for index, given in arguments.items()
                    if isinstance(given, Local) and index not in spilled
                }
            )
            if local_memory_of(self.kernel, device) > device.local_mem_size:
                raise opencl_error(
                    "", pyopencl.status_code.OUT_OF_RESOURCES, "clEnqueueNDRangeKernel"
                )

    def launch(
        self,
        launch: Launch,
        sizes: tuple[Sizes, Sizes | None, Sizes | None],
        arguments: dict[int, Argument],
    ) -> Any:
        """Raises CannotFit, or the driver's error."""
        total, group, offset = sizes
        if len(arguments) < self._count:
            raise CannotFit("not all of the kernel's arguments are known to be set.")
        spilled = tuple([arguments[index] for index in self.launching.local_arguments])
        key = tuple(total), spilled
        geometry = self._geometries.get(key) or self._geometry(*key)
        wait_for, room = launch.wait_for, None
        with _lock:
            self._set(arguments | geometry.arguments)
            if geometry.scratch_bytes:
                room = scratch.of(launch.queue, geometry.scratch_bytes, wait_for or ())
                wait_for = [*(wait_for or ()), *room.last_uses]
                self.kernel.set_arg(self._first_of_ours, room.buffer)
            real = geometry.total, geometry.group or group, offset
            event = launches.enqueue_unwatched(
                Launch(launch.queue, self.kernel, *real, wait_for, False, False)
            )
            if room:
                room.note_use(event, bool(launch.wait_for))
        return event

    def _geometry(self, total: Shape, spilled: tuple[Argument, ...]) -> _Geometry:
        """Work out the real launch for a global size, and these spilled arguments."""
        fit, dimensions = self.fit, len(total)
        if not fit.asked:
            return _Geometry(total, (), {})
        covered = fit.asked if self.launching.is_folded else fit.real  # by one real group
        groups = [-(-whole // part) for whole, part in zip(total, covered, strict=False)]
        arguments: dict[int, Argument] = {}
        index, scratch_bytes = self._first_of_ours, 0
        if self.launching.spills_local_memory:
            stride = self._lay_out_slice(spilled, arguments)
            slices = min(math.prod(groups), self._most_slices, self._most_scratch // stride)
            if not slices:
                most = self._most_scratch
                raise CannotFit(f"a group needs {stride} bytes of scratch, and the most is {most}.")
            groups, scratch_bytes = [slices, 1, 1][:dimensions], slices * stride
            arguments[index + 1] = struct.pack("=Q", stride)
            index += 2
        arguments[index] = struct.pack("=4Q", *shapes.padded(total), 0)
        real_total = tuple(count * size for count, size in zip(groups, fit.real, strict=False))
        geometry = _Geometry(real_total, fit.real[:dimensions], arguments, scratch_bytes)
        if len(self._geometries) >= _MOST_GEOMETRIES:
            self._geometries.clear()
        self._geometries[total, spilled] = geometry
        return geometry

    def _lay_out_slice(self, spilled: tuple[Argument, ...], offsets: dict[int, Argument]) -> int:
        """Note each spilled argument's offset, and return the size of a slice."""
        size = self.launching.declared_bytes
        for index, given in zip(self.launching.local_arguments, spilled, strict=True):
            if not isinstance(given, Local):
                raise CannotFit(f"its argument {index} must be a LocalMemory.")
            offsets[index] = struct.pack("=Q", size)
            size += -(-given.size // _ALIGNMENT) * _ALIGNMENT
        return size

    def _set(self, arguments: dict[int, Argument]) -> None:
        for index, given in arguments.items():
            if isinstance(given, Handle) and given.is_freed and not _has_other_wrapper(given):
                raise CannotFit(
                    f"the object of its argument {index} has been freed. Keep it until the launch."
                )
            if self._present.get(index, _UNSET) == given:
                continue
            match given:
                case bytes():
                    set_bytes(self.kernel, index, given)
                case Handle():
                    self.kernel.set_arg(index, given.open())
                case Local():
                    self.kernel.set_arg(index, native.LocalMemory(given.size))
                case Shared():
                    memory = (ctypes.c_char * max(given.size, 1)).from_address(given.address)
                    self.kernel.set_arg(index, native.SVM(memory))
                case Foreign():
                    raise CannotFit(f"clcompat cannot hand on its argument {index} ({given.what}).")
                case None:
                    self.kernel.set_arg(index, None)
            self._present[index] = given


def _has_other_wrapper(handle: Handle) -> bool:
    """Whether the program still holds the memory, as it does after from_int_ptr(). It is slow."""
    for memory in contexts.alive(native.MemoryObjectHolder):
        with suppress(pyopencl.Error, TypeError):  # released, or not yet initialised
            if address_of(memory) == handle.address and not is_released(memory):
                return True
    return False
