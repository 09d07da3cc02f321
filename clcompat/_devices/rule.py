"""The rule language: which devices a workaround, a prelude or a piece of advice is for."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from .._system.errors import suggest
from .._toml.table import Table
from . import drivers
from .profile import DeviceProfile, languages, offers

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_CAPABILITY = re.compile(r"(cl|cles|__opencl_c)_\w+")
_VERSIONS = ("version", "language", "std", "compute_capability")
_DEVICE_TYPES = ("CPU", "GPU", "ACCELERATOR", "CUSTOM")


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold. One that asks about something unknown does not hold."""

    wording: str = "any device"
    driver: tuple[str, ...] = ()
    version: SpecifierSet | None = None
    language: SpecifierSet | None = None
    std: SpecifierSet | None = None
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    clues: drivers.Clues = ()
    compute_capability: SpecifierSet | None = None
    is_about_a_driver: bool = False  # as it was written, whatever for_any_driver leaves of it

    def matches(self, profile: DeviceProfile, std: str = "") -> bool:
        # A driver's fault may come with an extension, and stays when --like hides that.
        having = (self.is_about_a_driver and profile._real) or profile
        return (
            (not self.driver or profile.driver in self.driver)
            and (self.version is None or _within(str(profile.version or ""), self.version))
            and (self.std is None or _within(std, self.std))
            and (self.language is None or _within(max(languages(profile) or [""]), self.language))
            and (
                self.compute_capability is None
                or _within(profile.compute_capability or "", self.compute_capability)
            )
            and all(offers(having, name) is True for name in self.has)
            and all(offers(profile, name) is False for name in self.lacks)
            and drivers.shows(profile._strings, self.clues)
        )

    @cached_property
    def for_any_driver(self) -> Rule:
        """The rule without what names a driver or a device. What the device can do remains."""
        clues = tuple(clue for clue in self.clues if clue[0] == "device_type")
        return replace(self, driver=(), version=None, clues=clues)

    @property
    def names_a_driver(self) -> bool:
        return self.for_any_driver != self


def first_match(rules: Sequence[Rule], profile: DeviceProfile, std: str = "") -> Rule | None:
    return next((rule for rule in rules if rule.matches(profile, std)), None)


def _within(version: str, specifier: SpecifierSet) -> bool:
    return version[:1].isdigit() and specifier.contains(version)


def read_rules(table: Table, key: str, known_drivers: Collection[str]) -> tuple[Rule, ...]:
    if key == "when" and table.data.get(key) == []:
        raise table.error(key, "holds no rule. Add one, or write when = {} for all devices.")
    return tuple(_read_rule(rule, known_drivers) for rule in table.tables(key))


def _read_rule(table: Table, known_drivers: Collection[str]) -> Rule:
    table.allow("driver", *_VERSIONS, "has", "lacks", *drivers.IDENTITY)
    version, language, std, compute_capability = (
        drivers.read_specifier(table, key) if key in table.data else None for key in _VERSIONS
    )
    for key in table.data:
        if not all(item.strip() for item in table.strings(key) or [""]):
            raise table.error(key, "is empty. Give a value, or remove it to match any.")
    for name in table.strings("driver"):
        if name not in known_drivers:
            raise table.error("driver", f"{name!r} is unknown. {suggest(name, known_drivers)}")
    _check_possible(table)
    wording = ", ".join(
        f"{key} {(' or ' if key == 'driver' else ' and ').join(table.strings(key))}"
        for key in table.data
    )
    return Rule(
        wording or Rule.wording,
        table.strings("driver"),
        version,
        language,
        std,
        table.strings("has"),
        table.strings("lacks"),
        drivers.read_clues(table),
        compute_capability,
        is_about_a_driver="driver" in table.data,
    )


def _check_possible(table: Table) -> None:
    """Raise for a slip that would leave the rule false, or true, on every device."""
    for key in ("has", "lacks"):
        for name in table.strings(key):
            if not _CAPABILITY.fullmatch(name):
                cure = 'Give full names, as in ["cl_khr_fp64", "__opencl_c_pipes"].'
                raise table.error(key, f"{name!r} is not an extension or a feature. {cure}")
    for key, pattern in drivers.read_clues(table):
        if key == "device_type" and not any(map(pattern.search, _DEVICE_TYPES)):
            cure = suggest(pattern.pattern, _DEVICE_TYPES)
            raise table.error(key, f"{pattern.pattern!r} matches no type of device. {cure}")
    for key in drivers.IDENTITY:
        if len(table.strings(key)) > 1:
            raise table.error(key, 'takes one pattern. For a choice, write "this|that".')
