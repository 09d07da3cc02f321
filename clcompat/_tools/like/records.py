"""The record that `--like` names."""

from __future__ import annotations

import json
import os
import sys

from ..._devices.profile import DeviceProfile
from ..._system.errors import ConfigError
from ..devices import targets
from .likeness import LIMITS, unknowns


def read(name: str) -> DeviceProfile:
    """The record of this name or in this file. What it leaves open is said on standard error."""
    record = _chosen(name)
    sizes = [(key, getattr(record, key)) for key in LIMITS]
    sizes += [("max_work_item_sizes", size) for size in record.max_work_item_sizes or ()]
    for key, size in sizes:
        least = 1 if key.startswith("max_work") else 0
        if size is not None and size < least:
            raise ConfigError(f"{name}: {key}: must be at least {least}, not {size}.")
    if missing := unknowns(record):
        print(
            f"clcompat: {name} does not record {', '.join(missing)}, so --like leaves that as it "
            "is. `clcompat devices --json` on that machine writes a whole record.",
            file=sys.stderr,
        )
    return record


def _chosen(name: str) -> DeviceProfile:
    """A file may have several devices, and `FILE#ID` names one of them."""
    path, mark, wanted = name.rpartition("#")
    if not mark or os.path.exists(name):
        path, wanted = name, ""
    found = targets.named(path, "--like")
    if wanted:
        found = targets.choose(found, wanted, "--like")
    if len(found) > 1:
        choices = ", ".join(f"{target.id} {target}" for target in found)
        raise ConfigError(
            f"--like: {name} has several devices: {choices}. Name one, as in "
            f"--like '{path}#{found[0].id}'."
        )
    return found[0].profile


def as_text(record: DeviceProfile) -> str:
    """The record as in_program.attach() takes it."""
    return json.dumps(record.to_dict())
