"""Experiments that narrow down why a launch goes wrong. Each cause says what was seen."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ..._system.workers import DriverFault
from . import replays
from .bench import REPEATS, Bench
from .devices import Device, at_once
from .findings import Cause
from .replay.building import FAST_MATH, Variant
from .replays import Inputs, Result
from .sanitizing import on_oclgrind

_STACK = 2**28
_MOST_WORKAROUNDS = 8  # each costs a build


def _varies(bench: Bench, device: Device, earlier: Result) -> bool:
    if earlier.fault == "hangs" or (device.is_simulator and not earlier.fault):
        return False  # it would take long, or is deterministic
    if earlier.fault:
        return not bench.run(device).fault
    if device is bench.first:  # it has been repeated already
        return not bench.agree(earlier, bench.replayed)
    return not all(bench.agree(earlier, bench.run(device)) for _ in range(bench.least_repeats))


def follows_the_filling(bench: Bench, device: Device, usual: Result, filled: Result) -> bool:
    """Whether each filling of the unwritten bytes gives its own result again and again.

    A kernel that goes wrong only now and then can differ once between the two, by chance.
    """
    if device.is_simulator:
        return True
    if not all(bench.repeats(usual, bench.run(device)) for _ in range(REPEATS)):
        return False
    again = (bench.run(device, inputs=Inputs(filled=True)) for _ in range(REPEATS))
    return bool(filled.fault) or all(bench.repeats(filled, result) for result in again)


def _runs_with_a_larger_stack(bench: Bench, device: Device) -> bool:
    """Whether more stack helps. PoCL has a whole group's private arrays on one thread's."""
    if sys.platform != "linux" or device.target.profile.driver != "pocl":
        return False
    import resource

    earlier = resource.getrlimit(resource.RLIMIT_STACK)
    try:
        resource.setrlimit(resource.RLIMIT_STACK, (_STACK, earlier[1]))
    except ValueError:  # the hard limit is lower
        return False
    try:
        device.worker.stop()  # only a new process takes the limit
        return not bench.run(device).fault
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, earlier)
        device.worker.stop()


def _switches(bench: Bench, device: Device) -> Iterator[tuple[Variant, str, str]]:
    for name in device.build(bench.build).applied[:_MOST_WORKAROUNDS]:
        yield Variant(disabled=name), "workaround-off", f"the workaround {name} off"
    with suppress(DriverFault):
        unused = device.call(replays.unused_workarounds, device.target.address, bench.build)
        for name in unused[:_MOST_WORKAROUNDS]:
            yield Variant(enabled=name), "workaround-on", f"the workaround {name} on"


def _cures(bench: Bench, device: Device, opposite: Result, tries: int) -> list[tuple[str, str]]:
    """The id and words of each change to the build with which the device comes to agree."""

    def is_cured_by(variant: Variant) -> bool:
        for _ in range(tries):
            result = bench.run(device, variant)
            if result.fault or not (opposite.fault or bench.agree(opposite, result)):
                return False
        return True

    if tries > 1 and is_cured_by(Variant()):  # then every trial would seem to help
        return []
    found = []
    if is_cured_by(Variant(added=("-cl-opt-disable",))):
        found.append(("optimiser", "-cl-opt-disable"))
    for variant, name, text in _switches(bench, device):
        if is_cured_by(variant):
            return [*found, (name, text)]  # each further switch might crash the driver
    return found


def _without_fast_math(bench: Bench, odd: list[Device]) -> Iterator[Cause]:
    if dropped := tuple(sorted(bench.build_options.intersection(FAST_MATH))):
        results = at_once(
            [bench.first, *odd], lambda device: bench.run(device, Variant(dropped=dropped))
        )
        if all(bench.agree(results[bench.first], result) for result in results.values()):
            yield Cause("fast-math", f"it agrees without {' '.join(dropped)}")


def of_atomics(bench: Bench) -> Iterator[Cause]:
    """The word on atomics, for a launch whose values differ."""
    if bench.shows_atomic_order:
        cure = f"If any order will do, give --ignore {bench.launch.kernel}:ARG"
        yield Cause("atomic-order", f"it uses atomics, whose order no driver promises. {cure}")


def narrow(
    bench: Bench, results: Mapping[Device, Result], odd: list[Device], *, first_varies: bool
) -> Iterator[Cause]:
    """What experiments tell of a launch that goes wrong.

    `results` has the first device's too, and `odd` are the devices that are at odds with it.
    """
    sides = {device: results[device] for device in [bench.first, *odd]}
    exceeded = {device: bench.limits(device, sides[device]) for device in odd}
    for device, reasons in exceeded.items():
        for reason in reasons:
            yield Cause("limit", f"on {device.label}, {reason.text}")
    if all(exceeded[device] and sides[device].fault == "fails" for device in odd):
        return
    untried = [device for device in sides if device is not bench.first or not first_varies]
    varies = at_once(untried, lambda device: _varies(bench, device, sides[device]))
    varying = [device for device in sides if varies.get(device, True)]
    if varying:
        yield Cause("varies", f"it differs from run to run on {_labels(varying)}")
    if any(not sides[device].fault for device in odd):  # each driver may keep to its own order
        yield from of_atomics(bench)
    reports = list(on_oclgrind(bench))
    yield from reports
    if bench.launch.call["local"] is None and bench.signature.knows_its_group:
        yield Cause("group-size", "it uses its work-group, whose size is left to each driver")
    if bench.signature.has_sub_groups:
        yield Cause("group-size", "it uses sub-groups, whose size differs between drivers")
    if len(varying) == len(sides) or any(
        cause.id not in ("clean", "unchecked") for cause in reports
    ):
        return  # any agreement could be luck
    if any(result.fault == "hangs" for result in sides.values()):
        return  # each trial would take the whole time limit
    crashed = [device for device in odd if sides[device].fault == "crashes"]
    if roomy := [device for device in crashed if _runs_with_a_larger_stack(bench, device)]:
        yield Cause("stack", f"it runs after `ulimit -s {_STACK >> 10}` on {_labels(roomy)}")
        return
    yield from _without_fast_math(bench, [device for device in odd if device is not bench.first])
    yield from _with_other_builds(bench, sides, odd, varying)


def _labels(devices: Iterable[Device]) -> str:
    return ", ".join(device.label for device in devices)


def _with_other_builds(
    bench: Bench, sides: Mapping[Device, Result], odd: list[Device], varying: list[Device]
) -> Iterator[Cause]:
    """Try each device without its optimiser, and with each workaround switched."""
    recorded = sides[bench.first]
    # For each device, the result that it is to agree with.
    against = {device: recorded for device in odd if sides[device].fault or not recorded.fault}
    differing = next((sides[device] for device in odd if not sides[device].fault), None)
    if differing and not recorded.fault:  # the first device may be the one that is wrong
        against[bench.first] = differing
    tries = 1
    if varying:  # a device that varies is no standard for the others
        against = {device: against[device] for device in against if device in varying}
        tries = 2 * REPEATS
    cured: dict[tuple[str, str], list[Device]] = {}
    found = at_once(against, lambda device: _cures(bench, device, against[device], tries))
    for device, cures in found.items():
        for cure in cures:
            cured.setdefault(cure, []).append(device)
    verb = "runs" if recorded.fault else "agrees"
    for (name, text), devices in cured.items():
        yield Cause(name, f"on {_labels(devices)}, it {verb} with {text}")
