"""What a program does once its kernels are built."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

from . import sources, table
from .sampling import Sample, alternate, both, seconds

_CALLS = 20


def _calls(cl: Any) -> Iterator[Sample]:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    host = np.ones(256, np.float32)
    array = import_module(f"{cl.__name__}.array").to_device(queue, host)
    kernel = cl.Program(context, sources.read("increment")).build().increment

    # Its arguments are kept, since a launch of it might have to be fitted to the device.
    tiled = cl.Program(context, sources.read("groups")).build("-DSIDE=32 -DDEPTH=32").tree_sum
    other = cl.Buffer(context, cl.mem_flags.READ_WRITE, host.nbytes)

    def set_and_enqueue(chosen: Any, *buffers: Any) -> None:
        for index, buffer in enumerate(buffers):
            chosen.set_arg(index, buffer)
        cl.enqueue_nd_range_kernel(queue, chosen, (8,), (8,))

    def each(call: Callable[[], object]) -> float:
        return seconds(lambda: ([call() for _ in range(_CALLS)], queue.finish())) / _CALLS

    while True:
        yield {
            "Kernel launch": each(lambda: kernel(queue, host.shape, None, array.data)),
            "Launch by set_arg": each(lambda: set_and_enqueue(kernel, array.data)),
            "Launch with a barrier": each(lambda: tiled(queue, (8,), (8,), array.data, other)),
            "The same by set_arg": each(lambda: set_and_enqueue(tiled, array.data, other)),
            "The same with its arguments set": each(lambda: set_and_enqueue(tiled)),
            "Copy": each(lambda: cl.enqueue_copy(queue, host, array.data)),
            "Array operation": each(lambda: array + array),
        }


def rows(device: Any, effort: float) -> Iterator[str]:
    for name, pair in alternate(*both(_calls), 100, 20 * effort, warm_up=5).items():
        yield table.ratio(name, pair, 1.03 if "aunch" in name or "same" in name else 1.02)
