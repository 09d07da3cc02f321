"""The child's side of a self-test. `_runtime/self_tests/child.py` calls it by name."""

from __future__ import annotations

import pickle
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pyopencl

from ..._config.settings import Settings
from ..._devices.profile import DeviceProfile
from ..._engine.trials import RIGHT, SILENT, UNCHECKED, Outcome, Trial
from ..._runtime import contexts, hosts
from ..._runtime.self_tests.child import Order
from ..devices import screening
from . import reproducer
from .report import impersonal

if TYPE_CHECKING:
    from .sweep.checks import Check
    from .sweep.judging import Fault

_SANITY = {
    "source": "__kernel void k(__global float *out) { out[get_global_id(0)] = get_global_id(0); }",
    "want": list(range(8)),
}
_WRONG = Outcome("wrong")
# A reproducer that meets one of these has not run, and so says nothing.
_NOT_LAUNCHED = (
    *("INVALID_WORK_GROUP_SIZE", "INVALID_WORK_ITEM_SIZE"),
    *("MEM_OBJECT_ALLOCATION_FAILURE", "OUT_OF_HOST_MEMORY"),
)


_catalogues: list[Settings] = []  # the parent's, which a child gets anew with each order


class _Known:
    """Answers the engine with what the parent knows, and notes what else it asks."""

    def __init__(
        self, known: Mapping[Trial, Outcome], notes: Path, searches_binaries: bool
    ) -> None:
        self.searches_binaries = searches_binaries
        self._known = known
        self._notes = notes
        self._suspects: dict[Trial, None] = {}

    def stored(self, profile: DeviceProfile, trial: Trial) -> Outcome | None:
        # Here nothing is withdrawn or refused for its own trial.
        return SILENT if trial.is_on else self._known.get(trial)

    def outcomes(self, profile: DeviceProfile, trials: Sequence[Trial]) -> list[Outcome]:
        if unknown := [trial for trial in trials if not self.stored(profile, trial)]:
            self._suspects |= dict.fromkeys(unknown)
            self._notes.write_bytes(pickle.dumps(list(self._suspects)))
        return [self.stored(profile, trial) or SILENT for trial in trials]


@cache
def _device(profile: DeviceProfile) -> pyopencl.Device:
    """A device that says all the same of itself as the parent's."""
    screening.load_as_parent()
    for platform in pyopencl.get_platforms():
        if platform.name == profile.platform_name:
            for device in platform.get_devices():
                if DeviceProfile.from_device(device) == profile:
                    return device
    raise LookupError("this process does not see the device")


def _under(settings: Settings, switches: dict[str, bool]) -> Settings:
    """The parent's workarounds under these switches. The sets are read only once."""
    if not _catalogues:
        _catalogues.append(settings)
    return _catalogues[0].for_trial(switches)


def sanity(settings: Settings, profile: DeviceProfile) -> str:
    """What is wrong with the simplest kernel here, or "" if nothing is."""
    contexts.state.tester = _Known({}, Path(), searches_binaries=False)
    everything_off = dict.fromkeys(_under(settings, {}).catalogue.known, False)
    return reproducer.judge_under(_device(profile), _SANITY, _under(settings, everything_off))


def run(order: Order, notes: Path) -> list[Outcome] | None:
    """The outcome of each trial, or None if several overloads do not build together."""
    device, known = _device(order.profile), dict(order.known)
    for trial in order.trials:
        off = Trial("", False, trial.overload) if trial.overload else Trial(trial.id)
        known[off] = _WRONG if trial.is_on else RIGHT
    contexts.state.tester = _Known(known, notes, not hosts.of(device).has_cache)
    if order.trials[0].overload:
        return _of_overloads(order, device)
    return [_of_reproducer(order, device)]


def _of_reproducer(order: Order, device: pyopencl.Device) -> Outcome:
    [trial] = order.trials
    workaround = _under(order.settings, {}).catalogue.known[trial.id]
    case = reproducer.read(workaround.reproducer)
    if not trial.is_on:
        case = reproducer.for_self_test(case)
    if not reproducer.applies(device, case):
        return Outcome("silent", "the device lacks what the reproducer needs")
    switches = dict.fromkeys(case.get("without", ()), False)
    if not trial.is_on:
        switches |= dict.fromkeys([trial.id, *case.get("hidden_by", ())], False)
    elif not workaround.action.supplies:  # a forced emulation is not the one that programs get
        switches[trial.id] = True
    # NVIDIA answers from its cache, with no log, for a text that it has seen in another trial.
    case = {**case, "source": f"{case['source']}\n// {uuid.uuid4()}\n", "quiet": False}
    fault = reproducer.judge_under(device, case, _under(order.settings, switches))
    if not fault:
        return RIGHT
    was_not_launched = any(error in fault for error in _NOT_LAUNCHED)
    # To lose a kernel is a fault, and the way of most of Oclgrind's. To have none is a slip.
    if not re.search(rf"\b{re.escape(case.get('kernel', 'k'))}\s*\(", case["source"]):
        was_not_launched |= "INVALID_KERNEL_NAME" in fault
    has_run = not isinstance(fault, reproducer.BuildFailure) and not was_not_launched
    return Outcome("wrong" if has_run else "silent", impersonal(fault))


def _of_overloads(order: Order, device: pyopencl.Device) -> list[Outcome] | None:
    from .sweep import running, selection

    catalogue, own = _under(order.settings, {}).catalogue, order.trials[0].id
    replacing = (each.id for each in catalogue.known.values() if each.action.replacements)
    settings = _under(order.settings, {name: False for name in replacing if name != own})
    by_overload = {trial.overload: _checks_of(trial.overload) for trial in order.trials}
    possible = selection.possible_on(order.profile)
    chosen = [check for checks in by_overload.values() for check in checks if possible(check)]
    faults: dict[str, Fault] = {}
    for alike in selection.by_language(chosen):
        result = running.run(device, alike, settings)
        if result.failure:
            return [Outcome("silent", result.failure)] if len(order.trials) == 1 else None
        faults |= result.faults
    outcomes = []
    for checks in by_overload.values():
        if wrong := [faults[check.label] for check in checks if check.label in faults]:
            outcomes.append(Outcome("wrong", str(wrong[0])))
        elif not checks:
            outcomes.append(UNCHECKED)
        else:
            outcomes.append(RIGHT if any(map(possible, checks)) else SILENT)
    return outcomes


def _checks_of(overload: str) -> list[Check]:
    """The sweep's checks of an overload, and the same on constants, which a compiler folds."""
    checks = _checks().get(overload, [])
    on_constants = [
        replace(check, label=f"{check.label} of constants", is_constant=True)
        for check in checks
        if check.is_foldable
    ]
    return checks + on_constants


@cache
def _checks() -> dict[str, list[Check]]:
    """The checks by their overload's signature. For a pointer, private and global memory stand."""
    from .sweep import selection

    found: dict[str, list[Check]] = {}
    for family in selection.FAMILIES:
        for label, check in selection.of_family(family).items():
            if not check.is_constant:
                signature = selection.overload_of(label)
                for each in {signature, re.sub(r"\bglobal ", "", signature)}:
                    found.setdefault(each, []).append(check)
    return found
