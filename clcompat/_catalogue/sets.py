"""Finding the installed workaround sets, and deciding which are active and in what order."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .discovery import KEYS, UNFROZEN_KEYS
from .table import ConfigError, Table, nearest, read_table

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from packaging.requirements import Requirement

    from .drivers import Driver

FORMAT = 1
BASE = "base"
GROUP = "clcompat.sets"
BUNDLED = Path(__file__).parent.parent / "sets" / BASE


def files_below(folder: Path) -> dict[str, str]:
    """The path of each file by its name below the folder, without hidden files and bytecode."""
    found = {}
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__pycache__")
        below = parent[len(str(folder)) :].replace(os.sep, "/")
        for name in sorted(name for name in files if name[0] != "."):
            found[f"{below}/{name}".lstrip("/")] = os.path.join(parent, name)
    return found


def content_of(path: str | Path) -> bytes:
    """The same for either line ending, which version control may change."""
    try:
        with open(path, "rb") as file:
            return file.read().replace(b"\r\n", b"\n")
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}. Make it readable, or remove it.") from None


def folder_digest(folder: Path) -> str:
    """A hash of the names and contents below a folder."""
    digest = hashlib.sha256()
    for name, path in files_below(folder).items():
        content = content_of(path)
        digest.update(os.fsencode(f"{name} {len(content)}\n") + content)
    return digest.hexdigest()


@dataclass(frozen=True)
class WorkaroundSet:
    """A folder with a set.toml. Its workarounds are read when a catalogue needs them."""

    folder: Path

    @cached_property
    def table(self) -> Table:
        from packaging.version import InvalidVersion, Version

        table = read_table(self.folder / "set.toml")
        number = table.get("format", int, 0)
        if number > FORMAT:
            problem = f"is {number}, and this clcompat reads up to {FORMAT}. Upgrade clcompat."
            raise table.error("format", problem)
        if number < 1:
            raise table.error("format", f"is missing. Add format = {FORMAT}.")
        table.allow(
            *("format", "name", "version", "extends", "replaces", "stands_in_for"),
            *("lists", "driver", "overrides"),
        )
        table.table("stands_in_for").allow("version", "hash")
        for part in [table, *table.tables("stands_in_for")]:
            try:
                Version(part.required("version"))
            except InvalidVersion:
                raise part.error("version", 'is not a version. Write one like "1.0".') from None
        return table

    @property
    def name(self) -> str:
        return _canonical(self.table.required("name"))

    @property
    def version(self) -> str:
        return self.table.text("version")

    @property
    def replaces(self) -> list[str]:
        return [_canonical(name) for name in self.table.strings("replaces")]

    @property
    def overrides(self) -> Table:
        """A layer of configuration. Its paths are relative to its `folder`, if it names one."""
        table = self.table.table("overrides")
        table.allow(*(key for key in KEYS if key not in UNFROZEN_KEYS), "folder")
        folder = table.path("folder") if "folder" in table.data else table.folder
        data = {key: value for key, value in table.data.items() if key != "folder"}
        return replace(table, data=data, folder=folder)

    @property
    def lists(self) -> dict[str, tuple[str, ...]]:
        table = self.table.table("lists")
        # A long list of names is written as one string.
        return {
            name: tuple(value.split()) if isinstance(value, str) else table.strings(name)
            for name, value in table.data.items()
        }

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder)

    @property
    def stands_in(self) -> bool:
        return "stands_in_for" in self.table.data

    @property
    def provides(self) -> dict[str, str]:
        """Name and version, and for a stand-in also those of the base set that it froze."""
        frozen = self.table.table("stands_in_for")
        base = {BASE: frozen.required("version")} if self.stands_in else {}
        return {**base, self.name: self.version}

    @cached_property
    def digest(self) -> str:
        return folder_digest(self.folder)

    @cached_property
    def drivers(self) -> list[Driver]:
        from .drivers import read_driver

        return [read_driver(table) for table in self.table.tables("driver")]


def _canonical(name: str) -> str:
    from packaging.utils import canonicalize_name

    return canonicalize_name(name)


@cache
def active_sets() -> tuple[WorkaroundSet, ...]:
    """The bundled set or its stand-in, then those that extend it, each after its parents."""
    return arrange(installed_sets())


def installed_sets() -> list[WorkaroundSet]:
    from importlib.metadata import entry_points

    folders = sorted({_folder(point) for point in entry_points(group=GROUP)})
    return [WorkaroundSet(folder) for folder in folders]


def _folder(point: EntryPoint) -> Path:
    """Where an entry point's package is, found without running any of its code."""
    from importlib.util import find_spec

    top, *below = point.value.partition(":")[0].strip().split(".")
    places = [str(point.dist.locate_file(top))] if point.dist else []
    if top and not any(Path(place, *below, "set.toml").is_file() for place in places):
        spec = find_spec(top)  # an editable install is not beside its metadata
        places = list((spec and spec.submodule_search_locations) or [])
    for place in places:
        if Path(place, *below, "set.toml").is_file():
            return Path(place, *below).absolute()
    raise ConfigError(
        f"{point.dist.name if point.dist else point.name}: the clcompat.sets entry point names "
        f"{point.value!r}, which is not a package with a set.toml. Reinstall or uninstall it."
    )


def without_replaced(installed: Sequence[WorkaroundSet]) -> list[WorkaroundSet]:
    for found in installed:
        if BASE in found.replaces and not found.stands_in:
            raise found.table.error(
                "replaces",
                "only a set from `clcompat freeze` takes the place of base. To overrule one "
                'workaround, add replaces = "its-id" to your workaround.toml.',
            )
        reached = set(found.replaces)
        for _ in installed:
            reached |= {name for it in installed if it.name in reached for name in it.replaces}
        if found.name in reached:
            names = ", ".join(sorted(reached))
            raise found.table.error("replaces", f"a cycle among {names}. Remove one link.")
    replaced = {name for found in installed for name in found.replaces}
    return [found for found in installed if found.name not in replaced]


def arrange(installed: Sequence[WorkaroundSet]) -> tuple[WorkaroundSet, ...]:
    kept = sorted(without_replaced(installed), key=lambda found: found.name)
    stand_ins = [found for found in kept if found.stands_in]
    if len(stand_ins) > 1:
        first, second = stand_ins[:2]
        raise second.table.error(
            "stands_in_for",
            f"{first.name!r} and {second.name!r} both stand in for the bundled set. Uninstall "
            f'one, or add replaces = ["{first.name}"] to this file, as `clcompat freeze '
            f"--replaces {first.name}` does.",
        )
    ordered = stand_ins or [WorkaroundSet(BUNDLED)]
    waiting = [found for found in kept if not found.stands_in]
    for found in waiting:
        if sum(found.name in other.provides for other in ordered + waiting) > 1:
            raise found.table.error("name", f"two sets are named {found.name!r}. Uninstall one.")
    parents = {
        found: check_required(found.table, "extends", ordered + waiting) for found in waiting
    }
    while waiting:
        ready = [found for found in waiting if set(parents[found]) <= set(ordered)]
        if not ready:
            names = ", ".join(found.name for found in waiting)
            raise waiting[0].table.error("extends", f"a cycle among {names}. Remove one link.")
        ordered += ready
        waiting = [found for found in waiting if found not in ready]
    return tuple(ordered)


def requirements(table: Table, key: str) -> list[Requirement]:
    """The table's PEP 508 requirements, less those whose marker is false here."""
    found = []
    for text in table.strings(key):
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            wanted = Requirement(text)
        except InvalidRequirement:
            problem = f'{text!r} is not a requirement. Write one like "base>=2026.12".'
            raise table.error(key, problem) from None
        if wanted.url or wanted.extras:
            raise table.error(key, f"{text!r}: give only a set's name and version.")
        if not wanted.marker or wanted.marker.evaluate():
            found.append(wanted)
    return found


def check_required(table: Table, key: str, sets: Sequence[WorkaroundSet]) -> list[WorkaroundSet]:
    """The sets that satisfy the table's requirements, or an error for the first unmet."""
    satisfying = []
    for wanted in requirements(table, key):
        name = _canonical(wanted.name)
        found = next((found for found in sets if name in found.provides), None)
        if not found or not wanted.specifier.contains(found.provides[name], prereleases=True):
            active = ", ".join(" ".join(pair) for other in sets for pair in other.provides.items())
            cure = f"Install the wanted set, or change {key}."
            if not found and (meant := nearest(name, [it for one in sets for it in one.provides])):
                cure += f" Did you mean {meant!r}?"
            raise table.error(key, f"wanted {wanted}, found {active}. {cure}")
        satisfying.append(found)
    return satisfying
