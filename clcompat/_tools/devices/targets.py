"""The devices that a command is about: installed ones, or records of others."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..._devices.profile import DeviceProfile, describe
from ..._devices.recorded import recorded_profiles
from ..._system.errors import ConfigError, suggest
from ..._system.workers import DriverFault, Worker
from .. import offline
from . import icds, tasks

NOWHERE = (-1, -1)  # the address of a device that is only recorded


@dataclass(frozen=True)
class Target:
    id: str
    profile: DeviceProfile
    address: tasks.Address = NOWHERE  # of an installed device, in a process that sees only `icd`
    icd: Path | None = None

    def __str__(self) -> str:
        return describe(self.profile)

    @property
    def is_compiler(self) -> bool:
        return isinstance(self.address, str)

    @property
    def label(self) -> str:
        if isinstance(self.address, str):
            return self.address
        return f"{self.id} {self.profile.driver} {self.profile.version or ''}".strip()

    def record(self) -> dict[str, Any]:
        """The device as JSON has it."""
        profile = self.profile
        version = profile.version and str(profile.version)
        return {"id": self.id, "driver": profile.driver, "version": version, **profile.to_dict()}


def installed(seconds: float, *, isolated: bool = True) -> tuple[list[Target], list[str]]:
    """The devices, and what went wrong in listing them, which is also printed.

    Drivers that each bring an LLVM can crash one another, so each is given a process alone.
    """
    found, faults = _listed(seconds, None)
    files = icds.visible()
    has_several = len({target.address[0] for target in found}) > 1
    if len(files) > 1 and (faults or (isolated and has_several)):
        apart, their_faults = _listed_apart(seconds, files)
        found, faults = _with_ids_of(found, apart), their_faults or faults
    for text in faults:
        print(f"clcompat: {text}", file=sys.stderr)
    return found, faults


def installed_apart(seconds: float, wanted: Collection[Path]) -> tuple[list[Target], list[str]]:
    """The devices of these drivers alone, where it is known that not all drivers load together."""
    found, faults = _listed_apart(seconds, [file for file in icds.visible() if file in wanted])
    return _with_ids_of([], found), faults


def _listed_apart(seconds: float, files: Sequence[Path]) -> tuple[list[Target], list[str]]:
    """List the devices of each driver in a process of its own."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        listings = list(pool.map(lambda file: _listed(seconds, file), files))
    found, faults = [], []
    for file, (own_targets, own_faults) in zip(files, listings, strict=True):
        found += own_targets
        faults += [f"{file.name}: {fault}" for fault in own_faults]
    return found, faults


def _with_ids_of(together: Sequence[Target], apart: list[Target]) -> list[Target]:
    """The devices that were listed apart, under the ids that a program sees."""
    if not together:
        return [replace(target, id=str(number)) for number, target in enumerate(apart)]
    found = []
    for target in together:
        twin = next((other for other in apart if other.profile == target.profile), None)
        if twin:
            apart.remove(twin)
        found.append(replace(twin, id=target.id) if twin else target)
    return found


def of_compilers(names: Sequence[str], seconds: float) -> list[Target]:
    """The targets of AMD's and Intel's compilers with these names, which are their addresses."""
    found = []
    for name in dict.fromkeys(name.strip().lower() for name in names):
        with Worker(seconds, None) as worker:
            try:
                found.append(Target(name, worker.call(offline.profile, name), name))
            except (ConfigError, DriverFault) as error:
                raise ConfigError(f"--compiler {name}: {error}") from None
    return found


def installed_compilers(seconds: float) -> tuple[list[offline.Installed], dict[str, str]]:
    """The GPU compilers that are there, and by vendor why each other is not."""
    found, missing = [], {}
    for vendor in offline.VENDORS:
        with Worker(seconds, None) as worker:
            try:
                found.append(worker.call(offline.installed, vendor))
            except (ConfigError, DriverFault) as error:
                missing[vendor] = str(error)
    return found, missing


def _listed(seconds: float, icd: Path | None) -> tuple[list[Target], list[str]]:
    found, faults = [], []
    with Worker(seconds, icd) as worker:
        try:
            names = worker.call(tasks.platform_names)
        except DriverFault as fault:
            return [], [f"while listing platforms, {fault}"]
        for platform, name in enumerate(names):
            try:
                for index, profile in enumerate(worker.call(tasks.profiles, platform)):
                    address = platform, index
                    found.append(Target(f"{platform}:{index}", profile, address, icd))
            except DriverFault as fault:
                faults.append(f"while listing the devices of {name}, {fault}")
    return found, faults


def recorded() -> list[Target]:
    return [Target(name, profile) for name, profile in recorded_profiles().items()]


def named(name: str, flag: str = "--target") -> list[Target]:
    """A recorded device, or those in a file that `devices --json` or `doctor` wrote."""
    if name in recorded_profiles():
        return [Target(name, recorded_profiles()[name])]
    cure = "Write one with `clcompat devices --json`."
    try:
        content = json.loads(Path(name).read_bytes())
    except OSError:
        raise ConfigError(
            f"{flag}: {name!r} is neither a recorded device nor a file that can be read. "
            f"{suggest(name, recorded_profiles())} `clcompat devices --recorded` lists them."
        ) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{name}: not valid JSON: {error}. {cure}") from None
    if isinstance(content, dict) and "devices" in content:  # a report of doctor's or check's
        content = content["devices"]
    records = content if isinstance(content, list) else [content]
    try:
        found = [
            Target(str(record.get("id", number)), DeviceProfile.from_dict(record))
            for number, record in enumerate(records)
            if isinstance(record, dict)
        ]
    except ConfigError as error:
        raise ConfigError(f"{name}: {error}") from None
    if not found or len(found) < len(records) or any(t.profile == DeviceProfile() for t in found):
        raise ConfigError(f"{name}: is not a list of device records. {cure}")
    return found


def choose(targets: Sequence[Target], wanted: str | None, flag: str = "--device") -> list[Target]:
    """The targets with this id, or else with this text in one of their names."""
    if wanted is None:
        return list(targets)
    chosen = [target for target in targets if target.id == wanted] or [
        target
        for target in targets
        if wanted.lower() in f"{target} {target.profile.platform_name}".lower()
    ]
    if not chosen:
        choices = ", ".join(f"{target.id} {target}" for target in targets) or "none"
        raise ConfigError(f"{flag}: no device matches {wanted!r}. There are: {choices}.")
    return chosen


def choose_each(targets: Sequence[Target], wanted: Sequence[str]) -> list[Target]:
    """The devices that any of these names chooses, in the order in which they are asked for."""
    chosen = {}
    for name in wanted:
        for target in choose(targets, None if name == "all" else name):
            chosen[target.id] = target
    return list(chosen.values())
