"""What `cache-binaries = true` gains and costs on PoCL."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import sources, table
from .builds import builds
from .sampling import Sample, Sampler, alternate, apart, both, seconds
from .startup import launches

_CONFIG = str(Path(__file__).with_name("cache-binaries.toml"))


def _runs(cl: Any) -> Iterator[Sample]:
    """Each process after the first gets the stored binary."""
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    if cl.__name__ == "clcompat":
        cl.configure(context, _CONFIG)
    source = sources.sized(1000)
    # Dropped before the next, so that PoCL cannot reuse what it holds in memory.
    cl.Program(context, source).build()
    kernel = cl.Program(context, source).build().smooth_0
    host = np.ones(2**20, np.float32)
    given, out = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab")
    size = np.int32(host.size)
    while True:
        yield {"run": seconds(lambda: kernel(queue, host.shape, (256,), given, out, size).wait())}


def _first_launches(module: str) -> Sampler:
    while True:
        with tempfile.TemporaryDirectory() as empty:
            caches = {"POCL_CACHE_DIR": empty, "CLCOMPAT_CACHE_DIR": empty}
            yield next(launches(module, "arrays", CLCOMPAT_CONFIG=_CONFIG, **caches))


def rows(device: Any, effort: float) -> Iterator[str]:
    if device.platform.name != "Portable Computing Language":
        return
    source = sources.sized(5000)
    warm = alternate(
        lambda: apart(builds, "pyopencl", source),
        lambda: apart(builds, "clcompat", source, False, _CONFIG),
        30 * effort,
    )
    yield table.speed_up("cache-binaries: warm build, 5 kB", warm["total"], 20)
    runs = alternate(*both(_runs), 30, 4 * effort, warm_up=3)
    yield table.ratio("cache-binaries: a kernel's run time", runs["run"])
    later = alternate(
        lambda: launches("pyopencl", "arrays"),
        lambda: launches("clcompat", "arrays", CLCOMPAT_CONFIG=_CONFIG),
        5 * effort,
    )
    yield table.speed_up("cache-binaries: array application, later runs", later["all"])
    first = alternate(
        lambda: _first_launches("pyopencl"),
        lambda: _first_launches("clcompat"),
        3 * effort,
        warm_up=0,
    )
    yield table.ratio("cache-binaries: array application, first run", first["all"])
