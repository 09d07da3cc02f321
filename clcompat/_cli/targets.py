"""The devices that a command is about: installed ones, or records of others."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._catalogue.profile import DeviceProfile, describe
from .._catalogue.recorded import recorded_profiles
from .._catalogue.table import ConfigError, suggest
from . import tasks
from .workers import DriverFault, Worker


@dataclass(frozen=True)
class Target:
    id: str
    profile: DeviceProfile
    address: tasks.Address = (-1, -1)  # of an installed device

    def __str__(self) -> str:
        return describe(self.profile)


def installed(
    seconds: float, environment: Mapping[str, str] | None = None
) -> tuple[list[Target], list[str]]:
    """The devices, and what went wrong in listing them, which is also printed."""
    found, faults = [], []
    with Worker(seconds, environment) as worker:
        try:
            names = worker.call(tasks.platform_names)
        except DriverFault as fault:
            names = []
            faults.append(
                f"while listing platforms, {fault}. To find which driver it is, set "
                "OCL_ICD_VENDORS to one .icd file at a time."
            )
        for platform, name in enumerate(names):
            try:
                for index, profile in enumerate(worker.call(tasks.profiles, platform)):
                    found.append(Target(f"{platform}:{index}", profile, (platform, index)))
            except DriverFault as fault:
                faults.append(f"while listing the devices of {name}, {fault}")
    for text in faults:
        print(f"clcompat: {text}", file=sys.stderr)
    return found, faults


def recorded() -> list[Target]:
    return [Target(name, profile) for name, profile in recorded_profiles().items()]


def named(name: str) -> list[Target]:
    """A recorded device, or those in a file that `clcompat devices --json` wrote."""
    if name in recorded_profiles():
        return [Target(name, recorded_profiles()[name])]
    cure = "Write one with `clcompat devices --json`."
    try:
        content = json.loads(Path(name).read_bytes())
    except OSError:
        raise ConfigError(
            f"--target: {name!r} is neither a recorded device nor a file that can be read. "
            f"{suggest(name, recorded_profiles())} `clcompat devices --recorded` lists them."
        ) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{name}: not valid JSON: {error}. {cure}") from None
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


def choose(targets: Sequence[Target], wanted: str | None) -> list[Target]:
    """Those with this id, or else with this text in their driver's, platform's or own name."""
    if wanted is None:
        return list(targets)
    chosen = [it for it in targets if it.id == wanted] or [
        it for it in targets if wanted.lower() in f"{it} {it.profile.platform_name}".lower()
    ]
    if not chosen:
        choices = ", ".join(f"{it.id} {it}" for it in targets) or "none"
        raise ConfigError(f"--device: no device matches {wanted!r}. There are: {choices}.")
    return chosen
