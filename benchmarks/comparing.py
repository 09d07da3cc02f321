"""How fast `clcompat compare` goes through a large buffer, and in how much memory."""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clcompat._tools.compare import findings
from clcompat._tools.compare.recording.contents import Memory, Stored
from clcompat._tools.compare.replay import elements, tolerated
from clcompat._tools.compare.replay.differences import Pair
from clcompat._tools.compare.replay.parts import Part
from clcompat._tools.compare.replay.tolerances import Baseline, Tolerance
from clcompat._tools.devices import targets

from . import table

_MIB = 2**20
_SIZES = 10, 100  # in MiB
_LEAST_RATE = 100  # MiB a second
_MOST_COPIES = 3
_PROGRAM = Path(__file__).with_name("large_buffer.py")
_PADDED = {"names": ["tag", "mass", "place"], "formats": ["i1", "f4", ("f4", 3)]}
# The dtype of an element, and the scalar whose random values fill it.
TYPES = {
    "uchar": (np.dtype("u1"), "u1"),
    "int": (np.dtype("i4"), "i4"),
    "half": (np.dtype("f2"), "f2"),
    "float": (np.dtype("f4"), "f4"),
    "double": (np.dtype("f8"), "f8"),
    "float3": (elements.vector_of(np.dtype("f4"), 3, 16), "f4"),
    "half4": (elements.vector_of(np.dtype("f2"), 4, 8), "f2"),
    "a padded struct": (np.dtype({**_PADDED, "offsets": [0, 4, 16], "itemsize": 32}), "f4"),
    "an RGBA8 image": (elements.vector_of(np.dtype("u1"), 4, 4), "u1"),
}
WAYS = "throughout", "in one element", "by rounding"


def results(folder: Path, kind: str, way: str, size: int) -> Pair:
    """Two results of so many MiB, in files in the folder."""
    dtype, scalar = TYPES[kind]
    random, count = np.random.default_rng(0), _MIB // np.dtype(scalar).itemsize
    paths = [folder / name for name in ("before", "expected", "found")]
    with paths[0].open("wb") as before, paths[1].open("wb") as ours, paths[2].open("wb") as theirs:
        for number in range(size):
            expected = (1 + 99 * random.random(count, np.float32)).astype(scalar)
            found = expected.copy()
            if way == "throughout":
                found += (2 + 9 * random.random(count, np.float32)).astype(scalar)
            elif way == "by rounding":
                found.view(f"u{found.itemsize}")[:] ^= 1
                if "tag" in (dtype.names or ()):
                    found.view(dtype)["tag"] = expected.view(dtype)["tag"]
            elif number == size - 1:
                found[count // 2] += 9
            before.write(bytes(_MIB))
            ours.write(expected.data)
            theirs.write(found.data)
    memories: list[Memory] = [[Stored(str(path), size * _MIB)] for path in paths]
    part = Part(0, "x", 0, 0, size * _MIB, dtype, is_rounded="image" in kind)
    return Pair(Baseline(part, memories[0], memories[1], Tolerance()), memories[2])


def summarised(pair: Pair) -> list[findings.Argument]:
    """All that a finding needs, worked out afresh."""
    baseline = replace(pair.baseline, part=replace(pair.baseline.part))
    each = tolerated.split(Pair(baseline, pair.found))
    mismatches = [mismatch for mismatch in each if not mismatch.tolerated]
    return list(findings.arguments({"b": mismatches}, {"a": baseline.expected, "b": pair.found}))


def peak_of(pair: Pair) -> int:
    """The most bytes that a comparison has allocated at once."""
    tracemalloc.start()
    try:
        summarised(pair)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _comparisons(size: int, rounds: int) -> Iterator[str]:
    """For each type, the figures of its worst way to differ. The times are CPU times."""
    for kind in TYPES:
        seconds, peaks = {}, []
        for way in WAYS:
            with tempfile.TemporaryDirectory() as folder:
                pair, taken = results(Path(folder), kind, way, size), []
                for _ in range(rounds):
                    start = time.process_time()
                    summarised(pair)
                    taken.append(time.process_time() - start)
                seconds[way] = statistics.median(taken)
                peaks.append(peak_of(pair))
        way = max(seconds, key=seconds.__getitem__)
        rate, copies = size / seconds[way], max(peaks) / (size * _MIB)
        yield table.row(
            f"Comparing {size} MiB of {kind}, slowest if it differs {way}",
            "",
            f"{table.duration(seconds[way])}, {max(peaks) / _MIB:.0f} MiB",
            f"{rate:.0f} MiB/s, {copies:.2f}x its size",
            f"at least {_LEAST_RATE} MiB/s, at most {_MOST_COPIES}x",
            rate >= _LEAST_RATE and copies <= _MOST_COPIES,
        )


def _command(devices: Sequence[str], size: int, kind: str, outcome: str) -> tuple[float, int]:
    """The seconds of the whole command, and the peak memory of its largest process."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "clcompat", "compare", "--json", "--save", folder]
        for device in devices:
            command += ["--device", device]
        command += [str(_PROGRAM), str(size), kind, outcome]
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            printed = process.stdout.read()
            peak = os.wait4(process.pid, 0)[2].ru_maxrss  # also of each process that it waited for
        seconds = time.perf_counter() - start
    report = json.loads(printed)
    assert report["compared"] and bool(report["findings"]) == (outcome == "differs"), report
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def _commands() -> Iterator[str]:
    """The whole command, with its replays, its search for causes, and --save."""
    found = {target.profile.driver: target.id for target in targets.installed(120)[0]}
    others = [found[driver] for driver in found if driver not in ("pocl", "oclgrind")]
    if "pocl" not in found or not others:
        yield table.row("`compare`", "", "", "needs PoCL and a driver but Oclgrind", "none", True)
        return
    devices, (small, large) = (found["pocl"], others[0]), _SIZES
    cases = [("float", "agrees"), *((kind, "differs") for kind in ("uchar", "float", "image"))]
    for kind, outcome in cases:
        measure = f"`compare --save`, {small} and {large} MiB of {kind} that {outcome}"
        _command(devices, 1, kind, outcome)  # to fill the drivers' caches
        little, much = (_command(devices, size, kind, outcome) for size in _SIZES)
        # The difference of the times is no rate, since Oclgrind runs more of a smaller launch.
        rate = f"{large / much[0]:.0f} MiB/s at {large} MiB, with its start"
        times = map(table.duration, (little[0], much[0]))
        yield table.row(f"{measure}: time", *times, rate, "none", True)
        copies = (much[1] - little[1]) / ((large - small) * _MIB)
        yield table.row(
            f"{measure}: its largest process",
            *(f"{peak / _MIB:.0f} MiB" for _, peak in (little, much)),
            f"{copies:.2f}x the added size",
            f"at most {_MOST_COPIES}x",
            copies <= _MOST_COPIES,
        )


def rows(device: Any, effort: float) -> Iterator[str]:
    for size in _SIZES:
        yield from _comparisons(size, math.ceil(3 * effort))
    if hasattr(os, "wait4"):
        yield from _commands()
