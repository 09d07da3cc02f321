"""Finding a launch that gives other values from run to run on one device.

A sound kernel gives the same bits each time, unless the order of its atomics decides them.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from . import sanitizing
from .bench import REPEATS, Bench
from .devices import Device
from .recording.contents import Memory
from .replay import tolerated
from .replay.differences import Mismatch
from .replays import Result

_MOST_RUNS = 12
_SECONDS = 0.2  # a launch that is quick gets more than the least, since a race may be rare


class Unrepeatable(Exception):
    """The device does not finish the launch again, which says nothing of its values."""


@dataclass(frozen=True)
class Variation:
    device: Device
    usual: Result
    other: Result
    mismatches: Sequence[Mismatch] = ()
    is_rounding: bool = False  # of a sum whose order comes from atomics, and so no finding
    runs: Sequence[Memory] = ()  # all the repeats, if it is


def _runs(bench: Bench, device: Device, usual: Result) -> Iterator[Result]:
    yield (earliest := bench.replayed if device is bench.first else bench.run(device))
    if device.is_simulator:  # it is slow, and only the order of its groups varies
        return
    least = bench.least_repeats if earliest == usual else REPEATS
    deadline = time.monotonic() + (_SECONDS if least == REPEATS else 0)
    for count in range(1, _MOST_RUNS):
        if count >= least and time.monotonic() >= deadline:
            return
        yield bench.run(device)


def look_for(bench: Bench, device: Device, usual: Result) -> Variation | None:
    """Make the launch again a few times on the device that gave the usual result."""
    results: list[Result] = []
    rounding = beyond_tolerance = None
    for result in _runs(bench, device, usual):
        if result.fault in ("fails", "hangs"):
            raise Unrepeatable(result.message.partition("\n")[0])
        results.append(result)
        if varied := _between(bench, device, usual, result):
            beyond_tolerance = varied
        # Only replays are held to the last digit. The program may have set up its driver
        # otherwise, or have had its buffers aligned otherwise.
        elif not (varied := _in_last_digits(bench, device, results[0], result)):
            continue
        if bench.signature.has_state:  # which each run leaves to the next
            return None
        if not varied.is_rounding:
            return varied
        rounding = varied
    if beyond_tolerance and sanitizing.loses_updates(bench):
        return replace(beyond_tolerance, is_rounding=False)
    if rounding:
        return replace(rounding, usual=usual, runs=[result.memory for result in results])
    return None


def _between(bench: Bench, device: Device, usual: Result, other: Result) -> Variation | None:
    """How two runs on one device differ beyond the tolerance, if they do."""
    if other.fault:
        return Variation(device, usual, other)
    if not (mismatches := bench.mismatches(usual.memory, other.memory)):
        return None
    return Variation(device, usual, other, mismatches, bench.may_be_order_of_sums(mismatches))


def _in_last_digits(bench: Bench, device: Device, one: Result, other: Result) -> Variation | None:
    if bench.options.rtol is not None or bench.options.atol is not None:
        return None  # the user has said how far values may differ
    if not (mismatches := bench.differences(one.memory, other.memory, exactly=True)):
        return None
    return Variation(device, one, other, mismatches, is_rounding=bench.shows_atomic_order)


def unexplained(mismatches: Sequence[Mismatch], varied: Variation | None) -> list[Mismatch]:
    """The differences between devices that are larger than the rounding of atomics makes them."""
    if not varied or not varied.is_rounding:
        return list(mismatches)
    each = (tolerated.beyond_spread(one, varied.usual.memory, varied.runs) for one in mismatches)
    return [rest for rest in each if rest.packed]


def remark(bench: Bench, varied: Variation) -> str:
    """The sentence on a variation that is only rounding."""
    return (
        f"{bench.launch.kernel} varies slightly from run to run on {varied.device.label}, as a sum "
        "of floats does with the order of its atomics"
    )
