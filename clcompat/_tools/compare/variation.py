"""Finding a launch that gives other values from run to run on one device.

A sound kernel gives the same bits each time, unless the order of its atomics decides them.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .bench import Bench
from .devices import Device
from .replay.differences import Mismatch
from .replay.parts import Part
from .replays import Result

_LEAST_RUNS, _MOST_RUNS = 3, 12
_SECONDS = 0.2  # a launch that is quick gets more than the least, since a race may be rare
_SPREADS = 16  # how many times further two devices may be apart than two runs on one


class Unrepeatable(Exception):
    """The device does not finish the launch again, which says nothing of its values."""


@dataclass(frozen=True)
class Variation:
    device: Device
    usual: Result
    other: Result
    mismatches: Sequence[Mismatch] = ()
    is_rounding: bool = False  # of a sum whose order comes from atomics, and so no finding
    spread: Mapping[Part, float] = field(default_factory=dict)  # the largest gaps of that rounding


def _runs(bench: Bench, device: Device) -> Iterator[Result]:
    yield bench.replayed if device is bench.first else bench.run(device)
    if device.is_simulator:  # it is slow, and only the order of its groups varies
        return
    deadline = time.monotonic() + _SECONDS
    for count in range(1, _MOST_RUNS):
        if count >= _LEAST_RUNS and time.monotonic() > deadline:
            return
        yield bench.run(device)


def look_for(bench: Bench, device: Device, usual: Result) -> Variation | None:
    """Make the launch again a few times on the device that gave the usual result."""
    rounding, earliest = None, None
    spread: dict[Part, float] = {}
    for result in _runs(bench, device):
        if result.fault in ("fails", "hangs"):
            raise Unrepeatable(result.message.partition("\n")[0])
        earliest = earliest or result
        # Only replays are held to the last digit. The program may have set up its driver
        # otherwise, or have had its buffers aligned otherwise.
        varied = between(bench, device, usual, result)
        varied = varied or _in_last_digits(bench, device, earliest, result)
        if not varied:
            continue
        if bench.signature.has_state:  # which each run leaves to the next
            return None
        if not varied.is_rounding:
            return varied
        for mismatch in varied.mismatches:
            spread[mismatch.part] = max(spread.get(mismatch.part, 0), mismatch.worst[0])
        rounding = replace(varied, spread=spread)
    return rounding


def between(bench: Bench, device: Device, usual: Result, other: Result) -> Variation | None:
    """How two runs on one device differ beyond the tolerance, if they do."""
    if other.fault:
        return Variation(device, usual, other)
    if not (mismatches := bench.mismatches(usual.memory, other.memory)):
        return None
    return Variation(device, usual, other, mismatches, bench.may_be_order_of_sums(mismatches))


def _in_last_digits(bench: Bench, device: Device, one: Result, other: Result) -> Variation | None:
    if one is other or bench.options.rtol is not None or bench.options.atol is not None:
        return None  # the user has said how far values may differ
    if not (mismatches := bench.differences(one.memory, other.memory, exactly=True)):
        return None
    return Variation(device, one, other, mismatches, is_rounding=bench.has_atomics)


def unexplained(mismatches: Sequence[Mismatch], varied: Variation | None) -> list[Mismatch]:
    """The differences between devices that are larger than the rounding of atomics makes them."""
    spread = varied.spread if varied else {}

    def is_explained(mismatch: Mismatch) -> bool:
        if mismatch.part not in spread or not mismatch.is_float:
            return False
        return mismatch.worst[0] <= _SPREADS * spread[mismatch.part]

    return [mismatch for mismatch in mismatches if not is_explained(mismatch)]


def remark(bench: Bench, varied: Variation) -> str:
    """The sentence on a variation that is only rounding."""
    return (
        f"{bench.launch.kernel} varies slightly from run to run on {varied.device.label}, as a sum "
        "of floats does with the order of its atomics"
    )
