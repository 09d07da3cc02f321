"""clcompat's own time and memory for 1 MB of source against 100 kB. No compiler runs."""

from __future__ import annotations

import os
import tracemalloc
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from . import sources, table
from .sampling import Sample, alternate, apart, seconds


def _preparing(cl: Any, size: int, rewritten: bool, traced: bool) -> Iterator[Sample]:
    profile = cl.DeviceProfile.from_device(cl.create_some_context(interactive=False).devices[0])
    source = sources.sized(size)
    if rewritten:
        os.environ["CLCOMPAT_ENABLE"] = "work-group-collectives"
        source += sources.read("collectives")
    prepare = partial(cl.prepare, source, "", profile)
    assert ("work-group-collectives" in prepare().applied) == rewritten
    if traced:
        tracemalloc.start()
    while True:
        yield {"time": seconds(prepare), "peak": tracemalloc.get_traced_memory()[1]}


def _peak(size: int, rewritten: bool) -> float:
    with closing(apart(_preparing, "clcompat", size, rewritten, True)) as samples:
        return next(samples)["peak"]


def rows(device: Any, effort: float) -> Iterator[str]:
    for kind, rewritten, rounds in (("needs nothing", False, 30), ("rewritten", True, 7)):
        small, large = (
            partial(apart, _preparing, "clcompat", size, rewritten, False)
            for size in (10**5, 10**6)
        )
        times = alternate(small, large, rounds * effort, warm_up=0)["time"]
        yield table.ratio(f"Ten times the source, {kind}: time", times, 12)
        peaks = _peak(10**5, rewritten), _peak(10**6, rewritten)
        measure = f"Ten times the source, {kind}: memory"
        yield table.ratio(measure, peaks, 12, table.megabytes)
