"""How much local and constant memory a launch takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyopencl

from ..._analysis import memory_use
from ..._analysis.memory_use import MemoryUse
from ..._pyopencl import kernel_arguments
from ..._pyopencl.kernel_arguments import Local
from ..._pyopencl.launch_arguments import local_memory_of
from ..._runtime import launch_errors, records
from ..._runtime.records import LastBuild
from . import reading


class _Sources:
    """The builds that a program came from: its own, or those of the units that were linked."""

    def __init__(self, builds: Sequence[LastBuild]) -> None:
        self._builds = builds
        self._uses: dict[str, MemoryUse] | None = None

    def use_of(self, kernel: Any, context: pyopencl.Context) -> MemoryUse | None:
        if self._uses is None:
            uses = {}
            for last in self._builds:
                text, words = last.recipe.source, last.recipe.options
                if unit := reading.read(context, last.devices[0], text, words, last.headers or {}):
                    for symbol, use in memory_use.of_kernels(unit).items():
                        uses[symbol.name] = use
            self._uses = uses
        return self._uses.get(kernel.function_name)


def attach() -> None:
    kernel_arguments.follow(lambda kernel: True)


def _declared(kernel: Any, context: pyopencl.Context) -> MemoryUse | None:
    """What the kernel's source says. None if we have no source, or cannot read it."""
    record = records.of_kernel(kernel)
    if not record or not record.last:
        return None
    sources = record.attached(_Sources)
    if sources is None:
        sources = _Sources([last for last in record.last.sources if last])
        record.attach(sources)
    return sources.use_of(kernel, context)


def exceeds_local(queue: Any, kernel: Any, room: int) -> bool:
    """Whether the kernel, with its present arguments, needs more local memory than this."""
    passed = sum(
        given.size for given in kernel_arguments.of(kernel).values() if isinstance(given, Local)
    )
    reported = local_memory_of(kernel, queue.device)
    if reported + passed <= room:
        return False
    # rusticl 22 reports twice what is declared, and leaves out the arguments.
    if use := _declared(kernel, queue.context):
        return min(use.local_bytes, reported) + passed > room
    return max(reported, passed) > room


def exceeds_constant(queue: Any, kernel: Any, room: int | None, most: int | None) -> bool:
    """Whether the kernel has more constant arguments than `most`, or a buffer above `room`.

    Its tables count together, as one buffer. A limit of None is not enforced.
    """
    use = _declared(kernel, queue.context)
    positions = use.constant_parameters if use else launch_errors.constant_parameters(kernel) or ()
    if most is not None and len(positions) > most:
        return True
    sizes = launch_errors.buffer_sizes(kernel_arguments.of(kernel))
    buffers = [sizes[position] for position in positions if position in sizes]
    return room is not None and max([use.constant_bytes if use else 0, *buffers]) > room
