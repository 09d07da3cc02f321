"""What a new process pays once."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from . import sources, table
from .sampling import Sampler, alternate

_HERE = Path(__file__).parent


def launches(
    module: str, task: str, *paths: str, source: str = "", unseen: bool = False, **variables: str
) -> Sampler:
    """The times that first_steps.py takes."""
    command = [sys.executable, "-W", "ignore", _HERE / "first_steps.py", module, task, *paths]
    search = os.pathsep.join(filter(None, [str(_HERE.parent), os.environ.get("PYTHONPATH")]))
    if not source:
        source = sources.read("doubles") if task == "doubles" else sources.sized(5000)
    while True:
        text, started = sources.unseen(source) if unseen else source, time.time()
        printed = subprocess.check_output(
            command, input=text.encode(), env={**os.environ, "PYTHONPATH": search, **variables}
        )
        times = json.loads(printed)
        yield {**times, "clock": times["clock"] - started}


def _scripts(
    name: str,
    baseline: Callable[[], Sampler],
    ours: Callable[[], Sampler],
    rounds: float,
    most: float | None = 1.05,
) -> Iterator[str]:
    """From the start of Python to the result, with warm caches."""
    taken = alternate(baseline, ours, rounds, warm_up=2)
    assert taken["result"][0] == taken["result"][1]
    yield table.ratio(f"Script: {name}", taken["clock"], most)
    yield table.ratio(f"Script: {name}, processor time", taken["processor"], most)


def _library(folder: str, rounds: float) -> Iterator[str]:
    freeze = "-m clcompat freeze --library --name acme-cl --version 1".split()  # noqa: SIM905
    subprocess.check_output([sys.executable, *freeze, folder], cwd=_HERE.parent)
    return _scripts(
        "one kernel in a library's scope",
        lambda: launches("pyopencl", "kernel"),
        lambda: launches("clcompat", "library", folder),
        rounds,
        most=None,
    )


def _doubles(device: Any, binary: str, rounds: float) -> Iterator[str]:
    """pyopencl cannot build this program, so it gets the binary that clcompat made."""
    is_forced = "cl_khr_fp64" in device.extensions
    config = {"CLCOMPAT_CONFIG": str(_HERE / "emulated.toml")} if is_forced else {}
    next(launches("clcompat", "doubles", binary, **config))
    return _scripts(
        "emulated doubles",
        lambda: launches("pyopencl", "binary", binary),
        lambda: launches("clcompat", "doubles", **config),
        rounds,
    )


def rows(device: Any, effort: float) -> Iterator[str]:
    for name, task, rounds in ("one kernel", "kernel", 40), ("26 array programs", "arrays", 10):
        if task != "arrays" or "cl_khr_fp64" in device.extensions:
            pair = (partial(launches, module, task) for module in ("pyopencl", "clcompat"))
            yield from _scripts(name, *pair, rounds * effort)
    with tempfile.TemporaryDirectory() as folder:
        yield from _library(os.path.join(folder, "pin"), 40 * effort)
        yield from _doubles(device, os.path.join(folder, "binary"), 40 * effort)
    warm = alternate(
        lambda: launches("pyopencl", "build"), lambda: launches("clcompat", "build"), 30 * effort
    )
    yield table.ratio("Import", warm["import"], 1.10)
    yield table.ratio("Import and first context", warm["context"], 1.10)
    yield table.excess("First build of a process, warm", warm["task"])
    cold = alternate(
        lambda: launches("pyopencl", "build", unseen=True),
        lambda: launches("clcompat", "build", unseen=True),
        10 * effort,
    )
    yield table.excess("First build of a process, cold", cold["task"])
