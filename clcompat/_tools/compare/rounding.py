"""Telling a fault from the rounding of a kernel that magnifies it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .bench import Bench
from .devices import Device, at_once
from .recording.contents import Memory
from .replay import launching, tolerated
from .replay.building import Variant
from .replay.differences import Mismatch
from .replay.launching import Shake
from .replay.tolerated import Movement
from .replays import Inputs, Result

_SHAKES = 4
_UNFUSED = Variant(prefix="#pragma OPENCL FP_CONTRACT OFF\n#line 1\n")


def remark(bench: Bench, device: Device, mismatch: Mismatch, values: str, reason: str) -> str:
    """The sentence on values that differ, and are tolerated for a reason."""
    return (
        f"{bench.launch.kernel} differs on {device.label} in {values} of {mismatch.part.name} "
        f"that {reason}; give --rtol to see them"
    )


def _movements(bench: Bench, mismatches: Sequence[Mismatch]) -> list[Movement]:
    """How far the values of each mismatch move on the first device, when its inputs are shaken."""
    movements = [Movement(mismatch) for mismatch in mismatches]
    if not mismatches or not bench.tolerance.is_default:
        return movements
    if not bench.repeats(bench.recorded, bench.replayed):
        return movements  # what varies by itself would be taken for the effect of the shaking
    # A small launch is cheap to try, and may show a threshold as the cause.
    doubtful = [
        movement
        for movement in movements
        if not (bench.is_large and tolerated.is_gross(movement.unexplained, bench.largest_float))
    ]
    for shake in _ways_to_shake(bench) if doubtful else ():
        _shake(bench, doubtful, shake)
        if not any(movement.unexplained.packed for movement in doubtful):
            break
    return movements


def _ways_to_shake(bench: Bench) -> Iterator[Shake]:
    """Each way that changes more floats than the one before.

    Whole numbers and scalars come last, since they may jump, which would hide what is smooth.
    """
    dtypes = [parameter.dtype for parameter in bench.signature.parameters]
    kinds = launching.kinds_with_floats(bench.launch.call, dtypes)
    shake = Shake(dtypes, 0, is_slight=False, spares_scalars=True, spares_whole_numbers=True)
    if kinds & {"buffer", "image"}:
        yield shake
        if any(tolerated.has_whole_numbers(part, bench.before) for part in bench.parts):
            yield replace(shake, spares_whole_numbers=False)
    if "value" in kinds:
        yield replace(shake, spares_scalars=False, spares_whole_numbers=False)


def _shake(bench: Bench, movements: Sequence[Movement], how: Shake) -> None:
    """Add a few shaken runs to the movements. Their results are on disk until this returns."""

    def results(count: int, *, is_slight: bool) -> list[Memory]:
        shakes = (replace(how, seed=seed, is_slight=is_slight) for seed in range(count))
        each = (bench.run(bench.first, inputs=Inputs(shaken=shake)) for shake in shakes)
        return [result.memory for result in each if not result.fault]

    far, near = results(_SHAKES, is_slight=False), results(2, is_slight=True)
    for movement in movements:
        movement.add(far, near)


def sift(
    bench: Bench, suspects: Mapping[Device, Sequence[Mismatch]]
) -> tuple[dict[Device, list[Mismatch]], bool, list[str]]:
    """The mismatches that rounding does not explain, and whether they are all at thresholds.

    A wrong tie looks like a rare jump, so there is a remark on each that is let pass.
    """
    every = [(device, mismatch) for device, each in suspects.items() for mismatch in each]
    moved = _movements(bench, [mismatch for _, mismatch in every])
    remaining: dict[Device, list[Mismatch]] = {}
    all_jump, remarks = True, []
    for (device, mismatch), movement in zip(every, moved, strict=True):
        rest, jumps, passed = movement.beyond_rounding()
        if passed:
            remarks.append(remark(bench, device, mismatch, "a few values", "are at a threshold"))
        if rest:
            remaining.setdefault(device, []).append(rest)
            all_jump &= jumps
    return remaining, all_jump and bool(remaining), remarks


def by_contraction(bench: Bench, odd: Mapping[Device, Result]) -> list[Device]:
    """Those that agree with the first device only when neither fuses a * b + c."""
    apart = [device for device, result in odd.items() if not bench.agree(bench.replayed, result)]
    if not apart:
        return []
    results = at_once([bench.first, *apart], lambda device: bench.run(device, _UNFUSED))
    return [device for device in apart if bench.agree(results[bench.first], results[device])]
