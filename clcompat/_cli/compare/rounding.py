"""Telling a fault from the rounding of a kernel that magnifies it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..._runtime.replay import differences
from ..._runtime.replay.differences import Mismatch
from .bench import Bench, Device
from .replays import Inputs

_SHAKES = 4


def sift(
    bench: Bench, suspects: Mapping[Device, Sequence[Mismatch]]
) -> tuple[dict[Device, list[Mismatch]], bool]:
    """The mismatches that rounding does not explain, and whether they are all at thresholds."""
    every = [(device, it) for device, each in suspects.items() for it in each]
    moved = [np.zeros(len(it.offsets)) for _, it in every]
    # What varies by itself on the first device would be taken for the effect of the shaking.
    if every and bench.tolerance.is_default and bench.agree(bench.recorded, bench.run(bench.first)):
        dtypes = [it.dtype for it in bench.signature.parameters]
        for seed in range(_SHAKES):
            shaken = bench.run(bench.first, inputs=Inputs(shaken=(dtypes, seed)))
            for (_, mismatch), most in zip(every, moved, strict=True):
                if not shaken.fault:
                    np.maximum(most, differences.movement(mismatch, shaken.memory), out=most)
    remaining: dict[Device, list[Mismatch]] = {}
    all_jump = True
    for (device, mismatch), most in zip(every, moved, strict=True):
        rest, jumps = differences.beyond_rounding(mismatch, most)
        if rest.offsets.size:
            remaining.setdefault(device, []).append(rest)
            all_jump &= jumps
    return remaining, all_jump and bool(remaining)
