"""Recognising a driver, and its version, from a device's identity strings."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from .._system.errors import ConfigError, suggest
from .._toml.table import Table

UNKNOWN = "unknown"
IDENTITY = (
    "platform_name",
    "platform_vendor",
    "platform_version",
    "device_name",
    "device_vendor",
    "device_type",
    "device_version",
    "driver_version",
    "opencl_c_version",
    "os",
)

Clues = tuple[tuple[str, re.Pattern[str]], ...]


@dataclass(frozen=True, eq=False)
class Driver:
    name: str
    signs: tuple[Clues, ...] = ()
    version_in: Clues = ()
    ignores_line_directives: bool | SpecifierSet = False  # in all versions, in none, or in these
    compiler_has_doubles: bool = False  # also for a device that has none


def read_clues(table: Table) -> Clues:
    """The table's patterns over identity strings."""
    return tuple(
        (key, re.compile(pattern.pattern, re.IGNORECASE))
        for key in table.data
        if key in IDENTITY
        for pattern in table.patterns(key)
    )


def read_driver(table: Table) -> Driver:
    table.allow("name", "signs", "version_in", "ignores_line_directives", "compiler_has_doubles")
    for clues in [*table.tables("signs"), table.table("version_in")]:
        clues.allow(*IDENTITY)
    return Driver(
        table.required("name"),
        tuple(read_clues(sign) for sign in table.tables("signs")),
        read_clues(table.table("version_in")),
        _flag_or_versions(table, "ignores_line_directives"),
        table.get("compiler_has_doubles", bool, False),
    )


def _flag_or_versions(table: Table, key: str) -> bool | SpecifierSet:
    if isinstance(table.data.get(key), str):
        return read_specifier(table, key)
    return table.get(key, bool, False)


def read_specifier(table: Table, key: str) -> SpecifierSet:
    try:
        return SpecifierSet(table.text(key))
    except InvalidSpecifier:
        problem = f'{table.text(key)!r} is not a version specifier. Write one like ">=3,<8".'
        raise table.error(key, problem) from None


def shows(strings: Mapping[str, str | None], clues: Clues) -> bool:
    """Whether every pattern is found. An unknown string shows nothing."""
    return all((text := strings[key]) is not None and found.search(text) for key, found in clues)


def recognise(strings: Mapping[str, str | None], drivers: Sequence[Driver]) -> Driver:
    """The driver that these strings show.

    The platform's name decides where it can, since other strings name the hardware's maker.
    """
    matches = [
        (driver, sign) for driver in drivers for sign in driver.signs if shows(strings, sign)
    ]
    by_platform = [driver for driver, sign in matches if "platform_name" in dict(sign)]
    if by_platform:
        return by_platform[0]
    return matches[0][0] if matches and not strings["platform_name"] else Driver(UNKNOWN)


def named(name: str, drivers: Sequence[Driver]) -> Driver:
    """The driver that CLCOMPAT_DRIVER names."""
    choices = {driver.name: driver for driver in [Driver(UNKNOWN), *reversed(drivers)]}
    if name not in choices:
        raise ConfigError(f"CLCOMPAT_DRIVER: {name!r} is no driver. {suggest(name, choices)}")
    return choices[name]


def parse_version(strings: Mapping[str, str | None], driver: Driver) -> Version | None:
    for key, pattern in driver.version_in:
        if found := pattern.search(strings[key] or ""):
            numbers = re.findall(r"[0-9]{1,18}", found[found.lastindex or 0])
            if numbers:
                return Version(".".join(numbers))
    return None
