"""What the Python side must know of a driver. The facts are in the bundled set's hosts.toml."""

from __future__ import annotations

import marshal
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import pyopencl

from .._catalogue import stamps
from .._catalogue.installed import BUNDLED, PACKAGE
from .._devices.identity import driver_override, record_of
from .._system import store
from .._system.hashing import fingerprint_of


class Host(NamedTuple):
    has_cache: bool = False
    counts_queues: bool = False
    kernels_lose_program: bool = False
    compiles_serially: bool = False
    may_mismatch_registers: bool = False
    wheel_runs_linker: bool = False
    has_known_macros: bool = False
    links_unchecked: bool = False
    overruns_local_memory: bool = False
    misruns_tangled_barriers: bool = False
    refuses_early_unmap: bool = False
    option_variables: tuple[str, ...] = ()  # from which it takes further build options


@lru_cache(maxsize=64)
def of(device: pyopencl.Device) -> Host:
    """The facts about a device's driver. They are stored, so that a warm start parses no set."""
    record = record_of(device)
    # To take a driver for none that we know must not make the process crash.
    taken_for = "" if driver_override() == "unknown" else driver_override()
    key = fingerprint_of(Host._fields, record, taken_for, stamps.at_first_sight(PACKAGE))
    if stored := store.read(store.configurations_folder(), key):
        return Host(*marshal.loads(stored))
    host = for_record(record, taken_for)
    store.write(store.configurations_folder(), key, marshal.dumps(tuple(host)))
    return host


def for_record(record: dict[str, Any], taken_for: str = "") -> Host:
    """The facts about the driver of a device that is given as DeviceProfile.to_dict() writes it."""
    from .._catalogue.catalogue import driver_names
    from .._catalogue.sets import bundled_set
    from .._devices.profile import DeviceProfile, recognised
    from .._devices.rule import first_match, read_rules
    from .._toml.table import read_table

    base = bundled_set()
    names = driver_names([base])
    profile = replace(DeviceProfile.from_dict(record), _taken_for=taken_for * (taken_for in names))
    profile = recognised(profile, tuple(base.drivers))
    facts: dict[str, Any] = {}
    for table in read_table(BUNDLED / "hosts.toml").tables("host"):
        if first_match(read_rules(table, "when", names), profile):
            for name in table.data.keys() & Host._fields:
                is_list = name == "option_variables"
                facts[name] = table.strings(name) if is_list else table.get(name, bool, False)
    return Host(**facts)
