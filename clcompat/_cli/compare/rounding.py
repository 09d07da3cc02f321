"""Telling a fault from the rounding of a kernel that magnifies it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..._runtime.replay import differences
from ..._runtime.replay.building import Variant
from ..._runtime.replay.differences import Mismatch
from .bench import Bench, Device, at_once
from .replays import Inputs

_SHAKES = 4
_UNFUSED = Variant(prefix="#pragma OPENCL FP_CONTRACT OFF\n#line 1\n")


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


def by_contraction(bench: Bench, odd: Sequence[Device]) -> list[Device]:
    """Those that agree with the first device when neither fuses a * b + c."""
    if not odd:
        return []
    results = at_once([bench.first, *odd], lambda it: bench.run(it, _UNFUSED))
    return [it for it in odd if bench.agree(results[bench.first], results[it])]


def are_slight(bench: Bench, mismatches: Sequence[Mismatch]) -> bool:
    """Any change to a source may also cure a compiler's fault, whose effect is seldom slight."""
    memories = bench.before, bench.recorded.memory
    return bench.tolerance.is_default and differences.are_slight(mismatches, bench.parts, *memories)
