"""Launches a variant in place of the user's kernel."""

from __future__ import annotations

import ctypes
import math
import struct
import threading
from typing import Any

import pyopencl

from ..._analysis.fit import Fit
from ..._pyopencl import launches
from ..._pyopencl.errors import native, opencl_error
from ..._pyopencl.kernel_arguments import Argument, Foreign, Handle, Local, Shared, set_bytes
from ..._pyopencl.launch_arguments import Launch, Sizes, local_memory_of
from .. import records
from . import scratch, shapes
from .variants import CannotFit, Launching

_ALIGNMENT = 128  # that of the widest vector
_GROUPS_FOR_EACH_UNIT = 8  # in flight, where each needs a slice of scratch

# Threads share variants and a queue's scratch. Nothing slow is done under it.
_lock = threading.RLock()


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
            raise CannotFit("not all of the kernel's arguments are set.")
        arguments, next_index = dict(arguments), self._first_of_ours
        wait_for, room = launch.wait_for, None
        if self.fit.asked:
            group = self.fit.real[: len(total)]
        real_total = self._real_total(total)
        with _lock:
            if self.launching.spills_local_memory:
                stride = self._lay_out_slice(arguments)
                groups = math.prod(real_total) // math.prod(self.fit.real)
                slices = min(groups, self._most_slices, self._most_scratch // stride)
                if not slices:
                    most = self._most_scratch
                    raise CannotFit(
                        f"a group needs {stride} bytes of scratch, and the most is {most}."
                    )
                real_total = (slices * self.fit.real[0], *self.fit.real[1 : len(total)])
                room = scratch.of(launch.queue, slices * stride)
                wait_for = [*(wait_for or ()), *room.last_uses]
                self.kernel.set_arg(next_index, room.buffer)
                arguments[next_index + 1] = struct.pack("=Q", stride)
                next_index += 2
            if self.fit.asked:
                arguments[next_index] = struct.pack("=4Q", *shapes.padded(total), 0)
            self._set(arguments)
            real = Launch(
                launch.queue, self.kernel, real_total, group, offset, wait_for, False, False
            )
            event = launches.enqueue_unwatched(real)
            if room:
                room.note_use(event, bool(launch.wait_for))
        return event

    def _real_total(self, total: Sizes) -> Sizes:
        fit = self.fit
        if not fit.asked:
            return total
        covered = fit.asked if self.launching.is_folded else fit.real  # by one real group
        return [
            -(-whole // part) * real
            for whole, part, real in zip(total, covered, fit.real, strict=False)
        ]

    def _lay_out_slice(self, arguments: dict[int, Argument]) -> int:
        """Put each spilled argument's offset in its place, and return the size of a slice."""
        size = self.launching.declared_bytes
        for index in self.launching.local_arguments:
            given = arguments[index]
            if not isinstance(given, Local):
                raise CannotFit(f"its argument {index} must be a LocalMemory.")
            arguments[index] = struct.pack("=Q", size)
            size += -(-given.size // _ALIGNMENT) * _ALIGNMENT
        return size

    def _set(self, arguments: dict[int, Argument]) -> None:
        for index, given in arguments.items():
            if isinstance(given, Handle) and given.is_freed:
                raise CannotFit(
                    f"the object of its argument {index} has been freed. Keep it until the launch."
                )
            if index in self._present and (
                self._present[index] is given
                or (type(given) is bytes and self._present[index] == given)
            ):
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
