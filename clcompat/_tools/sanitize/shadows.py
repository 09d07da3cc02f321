"""Keeping Oclgrind's record of uninitialised memory true, which it is not by itself.

Its record for a buffer is as long as the host's last write, however short, and outlives the buffer
to describe the next one. It misses maps and USE_HOST_PTR, and takes any pixel for uninitialised.
"""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pyopencl

from ..._analysis.calls import CallGraph, built_in_name
from ..._pyopencl import transfers
from ..._pyopencl.errors import native
from ..._pyopencl.kernel_arguments import Handle
from ..watching.launches import Call
from .instrumenting import definition_of
from .records import Folder

_UNCHECKED = "_clcompat_unchecked"  # on a kernel: what _unchecked_feature() has said of it
_NOT_WRITABLE = pyopencl.mem_flags.HOST_NO_ACCESS | pyopencl.mem_flags.HOST_READ_ONLY
_FLAGS = {pyopencl.mem_flags.WRITE_ONLY: "WRITE_ONLY", pyopencl.mem_flags.READ_ONLY: "READ_ONLY"}
_SCAN = "psc_"  # starts each name in pyopencl's scans, which copy scratch that they never use


def _buffers(call: Call) -> list[tuple[Handle, Any]]:
    handles = [handle for handle in call.arguments.values() if isinstance(handle, Handle)]
    memory = [
        handle for handle in handles if handle.kind is not native.Sampler and not handle.is_freed
    ]
    return [(handle, handle.open()) for handle in memory]


def _declare_written(queue: Any, buffer: Any, wait_for: Any) -> None:
    whole = buffer.associated_memobject or buffer
    # A copy also reaches a buffer that the host may not read or write.
    spare = native.Buffer(queue.context, pyopencl.mem_flags.READ_WRITE, whole.size)
    there = transfers.start_copy(queue, whole, spare, wait_for=wait_for)
    transfers.start_copy(queue, spare, whole, wait_for=[there])


def _unchecked_feature(kernel: Any) -> str:
    """What the kernel uses that Oclgrind takes for an uninitialised read, or ""."""
    found = definition_of(kernel)
    if found is None:
        return ""
    program, function = found
    if any(symbol.name.startswith(_SCAN) for symbol in program.unit.symbols):
        return "scan"
    graph = CallGraph(program.unit)
    calls = [
        call for caller in graph.reached_from([function]) for call in graph.calls.get(caller, ())
    ]
    # It applies the stride to both sides of the copy.
    return "strided copies" if "async_work_group_strided_copy" in map(built_in_name, calls) else ""


class Shadows:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._told: set[tuple[str, str]] = set()
        self._numbers: dict[Handle, int] = {}  # of buffers, whose addresses are used again
        self._given: set[tuple[str, int, int]] = set()

    def launch(self, call: Call) -> Any:
        """Bring Oclgrind's record of each buffer up to date, and then make the launch."""
        memory = _buffers(call)
        buffers = [pair for pair in memory if not isinstance(pair[1], native.Image)]
        for handle, buffer in buffers:
            written_by = handle.history.written_by if handle.history else "host"
            if written_by == "host" or buffer.flags & _NOT_WRITABLE:
                _declare_written(call.queue, buffer, call.wait_for)
            elif written_by == "nothing":  # for an empty record, Oclgrind makes a new one
                transfers.start_write(call.queue, buffer, np.zeros(0, np.uint8))
        self._tell_of_buffers(call, dict(buffers))
        if not hasattr(call.kernel, _UNCHECKED):
            setattr(call.kernel, _UNCHECKED, _unchecked_feature(call.kernel))
        feature = getattr(call.kernel, _UNCHECKED)
        if not feature and len(buffers) < len(memory):
            feature = "images"
        if feature:
            self._give_up_on(call.kernel.function_name, feature, [handle for handle, _ in buffers])
        return call.enqueue()

    def _tell_of_buffers(self, call: Call, buffers: dict[Handle, Any]) -> None:
        """Say which buffer each argument is, and its flag. Oclgrind's reports name none."""
        kernel, found = call.kernel.function_name, None
        for index, given in call.arguments.items():
            if not isinstance(given, Handle) or given not in buffers:
                continue
            number = self._numbers.setdefault(given, len(self._numbers))
            if (kernel, index, number) not in self._given:
                self._given.add((kernel, index, number))
                found = found or definition_of(call.kernel)
                self._folder.tell(
                    buffer=f"{os.getpid()}:{number}",
                    flag=_FLAGS.get(buffers[given].flags & sum(_FLAGS), ""),
                    kernel=kernel,
                    argument=call.kernel.get_arg_info(index, pyopencl.kernel_arg_info.NAME),
                    label=found[0].label if found else "",
                )

    def _give_up_on(self, kernel: str, feature: str, handles: list[Handle]) -> None:
        """Take all that the kernel may write for written, and say once that it is not checked."""
        for handle in handles:
            if handle.history:
                handle.history.given_to_the_host(None)
        if (kernel, feature) not in self._told:
            self._told.add((kernel, feature))
            self._folder.tell(unchecked=kernel, why=feature)
