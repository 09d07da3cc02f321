"""Launches that are fitted to a small device, against kernels that were changed by hand."""

from __future__ import annotations

import json
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from . import sources, table
from .sampling import Sample, alternate, apart, seconds

_FLAT = ("tree_sum", "scan", "sharing_nothing")
_CALLS = 20


def limit_devices(cl: Any, **limits: int) -> None:
    """Have the devices of this process enforce these limits, as `run --like` does."""
    from clcompat._tools.like import in_program

    device = cl.choose_devices(interactive=False)[0]
    record = cl.DeviceProfile.from_device(device).to_dict()
    in_program.attach(json.dumps(record | limits))


def _kernel_times(cl: Any, file: str, limits: dict[str, int]) -> Iterator[Sample]:
    warnings.simplefilter("ignore")
    if limits:
        limit_devices(cl, **limits)
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    side = 4096 if queue.device.type & cl.device_type.GPU else 512
    host = np.random.default_rng(0).integers(0, 4, side * side).astype(np.float32)
    given, out = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab")
    program = cl.Program(context, sources.read(file)).build(f"-DSIDE={side} -DDEPTH={side // 4}")
    plays = 4 if file.endswith("by_hand") else 1

    def run(kernel: Any) -> float:
        name = kernel.function_name
        if name not in _FLAT:
            sizes: Any = (side, side // plays), (32, 32 // plays)
        else:
            sizes = (side * side // (1 if name == "sharing_nothing" else plays),), (1024 // plays,)
        started = time.perf_counter()
        event = kernel(queue, *sizes, given, out)
        event.wait()
        ticks = event.profile.end - event.profile.start  # rusticl 22 has no clock, and says 1
        return ticks * 1e-9 if ticks > 1 else time.perf_counter() - started

    kernels, sums = program.all_kernels(), {}
    for kernel in kernels:
        cl.enqueue_copy(queue, out, given)
        run(kernel)
        cl.enqueue_copy(queue, host, out)
        sums[f"{kernel.function_name} gives"] = float(host.sum(dtype=np.float64))
    while True:
        yield {kernel.function_name: run(kernel) for kernel in kernels} | sums


def _launch_times(cl: Any, is_fitted: bool) -> Iterator[Sample]:
    """The host's time for a launch. The device runs the same few work-items either way."""
    warnings.simplefilter("ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    size = queue.device.max_work_group_size * (2 if is_fitted else 1)
    given, out = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * size) for _ in "ab")
    source = sources.read("groups").replace("[1024]", f"[{size}]")
    kernel = cl.Kernel(cl.Program(context, source).build("-DSIDE=32 -DDEPTH=32"), "tree_sum")
    while True:
        taken = seconds(
            lambda: [kernel(queue, (size,), (size,), given, out) for _ in range(_CALLS)]
        )
        queue.finish()
        yield {"launch": taken / _CALLS}


def _compared(
    first: tuple[str, dict[str, int]], second: tuple[str, dict[str, int]], effort: float
) -> dict[str, table.Pair]:
    samplers = [partial(apart, _kernel_times, "clcompat", *each) for each in (first, second)]
    medians = alternate(samplers[0], samplers[1], 30 * effort)
    for name, (one, other) in medians.items():
        assert not name.endswith("gives") or one == other, f"{name} {one} and {other}"
    return {
        name.replace("_", " "): pair for name, pair in medians.items() if not name.endswith("gives")
    }


def rows(device: Any, effort: float) -> Iterator[str]:
    folded = "groups", {"max_work_group_size": 256}
    for name, pair in _compared(("groups_by_hand", {}), folded, effort).items():
        yield table.ratio(
            f"Groups of 1024 as 256: {name}", pair, 1.05 if "nothing" in name else 1.2
        )
    spilled = "groups", {"local_mem_size": 1024}
    for name, pair in _compared(("groups", {}), spilled, effort).items():
        if "nothing" not in name:
            yield table.ratio(f"Local memory spilled: {name}", pair)
    plain, fitted = (
        partial(apart, _launch_times, "pyopencl", False),
        partial(apart, _launch_times, "clcompat", True),
    )
    yield table.excess(
        "A fitted launch, on the host", alternate(plain, fitted, 100 * effort)["launch"], 20e-6
    )
