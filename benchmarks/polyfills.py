"""Polyfills, forced on, against what one would write by hand, on the device's clock."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyopencl

import clcompat

from . import sources, table
from .sampling import Sampler, alternate

_GROUP = 256
_FILES = {
    "collectives": (["work-group-collectives"], 1.2),
    "expressions": (["ctz", "amd-media-ops", "mix"], 1.05),
    "sub_groups": (["emulate-sub-groups"], 1.1),
    "replacements": (
        [
            "saturation",
            "vector-with-scalar",
            "fract",
            "step",
            "normalize-special",
            "conversion-to-integer",
        ],
        1.2,
    ),
}


def times(queue: Any, kernel: Any, size: int, *buffers: Any) -> Sampler:
    while True:
        started = time.perf_counter()
        event = kernel(queue, (size,), (_GROUP,), *buffers)
        event.wait()
        ticks = event.profile.end - event.profile.start  # rusticl 22 has no clock, and says 1
        yield {"run": ticks * 1e-9 if ticks > 1 else time.perf_counter() - started}


def kernels_of(context: Any, source: str, ids: list[str], switch: str) -> dict[str, Any]:
    clcompat.configure(context, {switch: ids})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pyopencl.CompilerWarning)
        program = clcompat.Program(context, source).build([f"-DGROUP={_GROUP}"])
    assert switch == "disable" or set(ids) <= set(clcompat.explain(program).applied)
    return {kernel.function_name: kernel for kernel in program.all_kernels()}


def rows(device: Any, effort: float) -> Iterator[str]:
    size = 2**25 if device.type & pyopencl.device_type.GPU else 2**18
    host = np.random.default_rng(0).integers(0, 2**32, size, np.uint32)
    for file, (forced, most) in _FILES.items():
        if file == "sub_groups" and "NVIDIA" not in device.platform.name:
            continue  # what is written by hand is PTX
        context = clcompat.Context([device])
        queue = clcompat.CommandQueue(
            context, properties=pyopencl.command_queue_properties.PROFILING_ENABLE
        )
        own = sources.read(f"{file}_by_hand") + sources.read(file)
        by_hand = kernels_of(context, own, forced, "disable")
        ours = kernels_of(context, sources.read(file), forced, "enable")
        given, out = (
            clcompat.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab"
        )
        for name in sorted(ours):
            samplers = [partial(times, queue, it[name], size, given, out) for it in (by_hand, ours)]
            results = [np.empty_like(host) for _ in samplers]
            for sampler, result in zip(samplers, results, strict=True):
                next(sampler())
                clcompat.enqueue_copy(queue, result, out)
            assert np.array_equal(results[0], results[1]), f"{name}: the two versions disagree"
            pair = alternate(samplers[0], samplers[1], 60 * effort)["run"]
            label = "Sub-groups" if file == "sub_groups" else "Polyfill"
            yield table.ratio(f"{label}: {name.removeprefix('use_')}", pair, most)
