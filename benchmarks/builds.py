"""Builds in a process that has built before."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pyopencl

from . import sources, table
from .sampling import Sample, alternate, apart, both, seconds


def watch_the_driver(clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """A list that gets the duration of each clBuildProgram."""
    durations: list[float] = []
    program: Any = pyopencl._cl._Program
    build = program._build

    def timed(*args: Any, **kwargs: Any) -> None:
        start = clock()
        try:
            build(*args, **kwargs)
        finally:  # a failed build counts too
            durations.append(clock() - start)

    program._build = timed
    return durations


def builds(cl: Any, source: str, cold: bool = False, config: Any = None) -> Iterator[Sample]:
    warnings.simplefilter("ignore", pyopencl.CompilerWarning)
    context = cl.create_some_context(interactive=False)
    if config:
        cl.configure(context, config)
    driver = watch_the_driver()
    while True:
        driver.clear()
        text, kept = sources.unseen(source) if cold else source, []
        total = seconds(lambda: kept.append(cl.Program(context, text).build()))  # noqa: B023
        yield {"total": total, "host": total - sum(driver), "compiles": len(driver)}


def _compiles_in_a_new_process(source: str) -> int:
    with closing(apart(builds, "clcompat", source)) as samples:
        return int(next(samples)["compiles"])


def rows(device: Any, effort: float) -> Iterator[str]:
    cold = alternate(*both(builds, sources.sized(5000), True), 15, 4 * effort)
    yield table.ratio("Cold build, 5 kB", cold["total"], 1.05)
    yield table.excess("Cold build, 5 kB, outside the driver", cold["host"])
    for size, most in ((5, 0.3e-3), (50, 1e-3)):
        warm = alternate(*both(builds, sources.sized(size * 1000)), 10, 6 * effort, warm_up=2)
        yield table.ratio(f"Warm build, {size} kB", warm["total"])
        yield table.excess(f"Warm build, {size} kB, outside the driver", warm["host"], most)
    first, second = (_compiles_in_a_new_process(sources.read("repaired")) for _ in range(2))
    measure = "Compiles of a repaired program, first and next process"
    yield table.row(measure, str(first), str(second), str(second), "1", second == 1)
