"""Kernels that were written for warps, against the same ones mended by hand."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyopencl

import clcompat

from . import sources, table
from .polyfills import kernels_of, times
from .sampling import alternate

_IDS = ["lock-step", "divergent-barrier"]


def rows(device: Any, effort: float) -> Iterator[str]:
    size = 2**25 if device.type & pyopencl.device_type.GPU else 2**20
    host = np.random.default_rng(0).integers(0, 2**32, size, np.uint32)
    context = clcompat.Context([device])
    profiling = pyopencl.command_queue_properties.PROFILING_ENABLE
    queue = clcompat.CommandQueue(context, properties=profiling)
    by_hand = kernels_of(context, sources.read("warps_by_hand"), _IDS, "disable")
    ours = kernels_of(context, sources.read("warps"), _IDS, "enable")
    for name in ours:
        samplers, results = [], []
        for kernel in (by_hand[name], ours[name]):
            given, out = (
                clcompat.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=host)
                for _ in range(2)
            )
            samplers.append(partial(times, queue, kernel, size, given, out))
            next(samplers[-1]())
            results.append(np.empty_like(host))
            clcompat.enqueue_copy(queue, results[-1], out)
        assert np.array_equal(*results), f"{name}: the two versions disagree"
        pair = alternate(samplers[0], samplers[1], 60 * effort)["run"]
        yield table.ratio(f"Warps: {name.replace('_', ' ')}", pair, 1.2)
