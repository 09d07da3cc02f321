"""Emulated doubles against floats, and emulated halves against vload_half and vstore_half."""

from __future__ import annotations

import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyopencl

import clcompat

from . import sources, table
from .sampling import Sampler, alternate, seconds

_MOST = {"polynomial": 40, "axpb": 2}
_STEP = "case {0}: v = v * {0}.5f + sqrt(1 + v * v) / ({0}.25f + w); w = w / 2 + cos(v); break;"
_BUILT = {  # the bodies of kernels
    "exp, log and sin": "*x = exp(x[1]) + log(x[2]) + sin(x[3]);",
    "300 operations": "real v = x[0], w = x[1]; for (int n = 0; n < x[2]; n++) switch (n) {"
    + "".join(map(_STEP.format, range(30)))
    + "} x[0] = v + w;",
}


def _queue(device: Any, forced: str = "") -> Any:
    context = clcompat.Context([device]) if forced else pyopencl.Context([device])
    if forced:
        clcompat.configure(context, {"enable": [forced]})
    timed = pyopencl.command_queue_properties.PROFILING_ENABLE
    return pyopencl.CommandQueue(context, properties=timed), context


def _kernels(context: Any, source: str, options: str = "") -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        program = pyopencl.Program(context, source).build(options)
    return {kernel.function_name: kernel for kernel in program.all_kernels()}


def _runs(queue: Any, kernel: Any, size: int, arguments: Sequence[Any]) -> Sampler:
    is_gpu = queue.device.type & pyopencl.device_type.GPU  # llvmpipe has no clock of its own
    while True:
        started = time.perf_counter()
        event = kernel(queue, (size,), (256,), *arguments)
        event.wait()
        ticks = event.profile.end - event.profile.start
        yield {"run": ticks * 1e-9 if is_gpu else time.perf_counter() - started}


def _compared(
    sides: Sequence[tuple[Any, Any, Any]], size: int, effort: float, *scalars: float
) -> tuple[float, float]:
    """Each side is a queue, a kernel and its data."""
    samplers, results = [], []
    for queue, kernel, data in sides:
        flags = pyopencl.mem_flags.COPY_HOST_PTR
        buffers = [pyopencl.Buffer(queue.context, flags, hostbuf=data) for _ in "xy"]
        samplers.append(
            partial(_runs, queue, kernel, size, [*buffers, *map(data.dtype.type, scalars)])
        )
        next(samplers[-1]())
        results.append(np.empty_like(data[:4096]))
        pyopencl.enqueue_copy(queue, results[-1], buffers[1])
    assert np.allclose(results[0], results[1], rtol=1e-3), "the two versions disagree"
    return alternate(samplers[0], samplers[1], 15 * effort)["run"]


def _builds(device: Any, body: str, real: str, forced: str = "") -> Sampler:
    """With the first launch, since some drivers finish their work only then."""
    queue, context = _queue(device, forced)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(4))

    def build_and_run() -> None:
        head = f"typedef {real} real; __kernel void k{uuid.uuid4().hex}(__global real *x)"
        (kernel,) = _kernels(context, f"{head} {{ {body} }}").values()
        kernel(queue, (1,), None, buffer).wait()

    while True:
        yield {"build": seconds(build_and_run)}


def rows(device: Any, effort: float) -> Iterator[str]:
    is_gpu = bool(device.type & pyopencl.device_type.GPU)
    data = np.random.default_rng(0).uniform(0.1, 0.9, 2**26 if is_gpu else 2**20)
    (plain, theirs), (queue, context) = _queue(device), _queue(device, "emulate-double")
    floats = _kernels(theirs, sources.read("reals"), "-Dreal=float")
    doubles = _kernels(context, sources.read("reals"), "-Dreal=double")
    for name in sorted(doubles):
        size = len(data) // (1 if name == "axpb" else 16 if is_gpu else 256)
        sides = [
            (plain, floats[name], np.float32(data[:size])),
            (queue, doubles[name], data[:size]),
        ]
        pair = _compared(sides, size, effort, 1.25, 0.375)
        yield table.ratio(
            f"Doubles against floats: {name}", pair, _MOST.get(name) if is_gpu else None
        )
    for name, body in _BUILT.items():
        builds = partial(_builds, device, body)
        twins = partial(builds, "float"), partial(builds, "double", "emulate-double")
        pair = alternate(*twins, 5 * effort)["build"]
        yield table.ratio(f"Doubles against floats: building {name}", pair, 5)
    queue, context = _queue(device, "emulate-half")
    by_hand = _kernels(theirs, sources.read("halves"), "-DBY_HAND")
    halves, data = _kernels(context, sources.read("halves")), data.astype(np.float16)
    for name, width in {"scalar": 1, "vector": 4}.items():
        sides = [(plain, by_hand[name], data), (queue, halves[name], data)]
        pair = _compared(sides, len(data) // width, 4 * effort)
        yield table.ratio(f"Halves: load, convert and store, {name}", pair, 1.1)
