"""How much local and constant memory a launch takes."""

from __future__ import annotations

from typing import Any

from ..._pyopencl import kernel_arguments
from ..._pyopencl.kernel_arguments import Local
from ..._pyopencl.launch_arguments import local_memory_of
from ..._runtime import declared_memory, launch_errors


def attach() -> None:
    kernel_arguments.follow(lambda kernel: True)


def exceeds_local(queue: Any, kernel: Any, room: int) -> bool:
    """Whether the kernel, with its present arguments, needs more local memory than this."""
    passed = sum(
        given.size for given in kernel_arguments.of(kernel).values() if isinstance(given, Local)
    )
    reported = local_memory_of(kernel, queue.device)
    if reported + passed <= room:
        return False
    # rusticl 22 reports twice what is declared, and leaves out the arguments.
    if use := declared_memory.of(kernel):
        return min(use.local_bytes, reported) + passed > room
    return max(reported, passed) > room


def exceeds_constant(kernel: Any, room: int | None, most: int | None) -> bool:
    """Whether the kernel has more constant arguments than `most`, or a buffer above `room`.

    Its tables count together, as one buffer. A limit of None is not enforced.
    """
    use = declared_memory.of(kernel)
    positions = use.constant_parameters if use else launch_errors.constant_parameters(kernel) or ()
    if most is not None and len(positions) > most:
        return True
    sizes = launch_errors.buffer_sizes(kernel_arguments.of(kernel)) if positions else {}
    buffers = [sizes[position] for position in positions if position in sizes]
    return room is not None and max([use.constant_bytes if use else 0, *buffers]) > room
