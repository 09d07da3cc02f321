"""What a repair costs, for sources whose shapes are hard on one part or another.

The CPU time of a cold build is compared with pyopencl's on the same source repaired by hand.
Oclgrind compiles fastest, so that is where the ratio is worst.
"""

from __future__ import annotations

import gc
import os
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from . import sources, table
from .builds import watch_the_driver
from .sampling import Sample, alternate, apart

_SIZE = 50_000
_KERNEL = "__kernel void k(__global float *o) {\n    float a = o[0];\n%s\n}\n"

# Each takes a size in bytes, whether it is repaired by hand, and a folder for headers.
Shape = Callable[[int, bool, Path], str]


def _calls(size: int, by_hand: bool, folder: Path, gap: str = "\n") -> str:
    f = "f" * by_hand
    return _KERNEL % gap.join(f"o[{n}] = clamp(a, 0.0{f}, {n}.0{f});" for n in range(size // 32))


def _sum(size: int, by_hand: bool, folder: Path) -> str:
    terms = [f"fmax(a, {n}.5{'f' * by_hand})" for n in range(size // 19)]
    # clang's own stack takes a few thousand terms, so ten times the source has ten sums.
    sums = [terms[start : start + _SIZE // 19] for start in range(0, len(terms), _SIZE // 19)]
    return _KERNEL % "".join("o[0] += " + " +\n".join(each) + ";" for each in sums)


def _locals(size: int, by_hand: bool, folder: Path) -> str:
    numbers = range(size // 68)
    declared = [f"__local float t{n}[2];" for n in numbers]
    inside = [
        f"{{ {'' if by_hand else declared[n]} t{n}[1] = a; o[{n}] = t{n}[0]; }}" for n in numbers
    ]
    return _KERNEL % "\n".join(declared * by_hand + inside)


def _tables(size: int, by_hand: bool, folder: Path) -> str:
    space, numbers = "__constant" if by_hand else "const", range(size // 200)
    rows = [", ".join(f"{(n * 31 + it) % 1000}.5f" for it in range(20)) for n in numbers]
    tables = "".join(f"{space} float t{n}[] = {{{rows[n]}}};\n" for n in numbers)
    return tables + _KERNEL % "\n".join(f"o[{n}] = t{n}[(int)a];" for n in numbers)


def _headers(size: int, by_hand: bool, folder: Path) -> str:
    numbers = range(size * 4000 // _SIZE)
    for n in numbers:
        (folder / f"{n}.h").write_text(f"#pragma once\n#define H{n} {n}\n")
    return "".join(f'#include "{n}.h"\n' for n in numbers) + _calls(32, by_hand, folder)


SHAPES: dict[str, Shape] = {
    "ambiguous calls": _calls,
    "one sum of them": _sum,
    "all on one line": partial(_calls, gap=" "),
    "__local in nested blocks": _locals,
    "program-scope tables": _tables,
    "4,000 headers": _headers,
}


def _building(cl: Any, shape: str, size: int, traced: bool) -> Iterator[Sample]:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the compiler counts its errors there
    warnings.simplefilter("ignore")
    context = cl.create_some_context(interactive=False)
    inside = watch_the_driver(time.process_time)
    with tempfile.TemporaryDirectory() as folder:

        def build(size: int) -> Sample:
            source = sources.unseen(SHAPES[shape](size, cl.__name__ == "pyopencl", Path(folder)))
            gc.collect()
            inside.clear()
            tracemalloc.reset_peak()
            start = time.process_time()
            cl.Program(context, source).build(["-I", folder], cache_dir=False)
            spent = time.process_time() - start
            peak = tracemalloc.get_traced_memory()[1]
            return {"time": spent, "own": spent - sum(inside), "peak": peak}

        build(400)  # loads the code and the workarounds
        if traced:
            tracemalloc.start()
        while True:
            yield build(size)


def _peak(shape: str, size: int) -> float:
    with closing(apart(_building, "clcompat", shape, size, True)) as samples:
        return next(samples)["peak"]


def rows(device: Any, effort: float) -> Iterator[str]:
    for shape in SHAPES:
        plain, ours, small = (
            partial(apart, _building, module, shape, size, False)
            for module, size in (
                ("pyopencl", _SIZE),
                ("clcompat", _SIZE),
                ("clcompat", _SIZE // 10),
            )
        )
        times = alternate(plain, ours, 5 * effort, warm_up=0)["time"]
        yield table.ratio(f"Repair of 50 kB, {shape}", times, 5)
        times = alternate(small, ours, 5 * effort, warm_up=0)["own"]
        yield table.ratio(f"The same against a tenth, {shape}: our time", times, 12)
        peaks = _peak(shape, _SIZE // 10), _peak(shape, _SIZE)
        yield table.ratio(f"The same against a tenth, {shape}: memory", peaks, 12, table.megabytes)
