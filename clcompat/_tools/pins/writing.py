"""`clcompat freeze`: checks that a pin can be written and used, and then writes it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ..._catalogue import manifest
from ..._catalogue.installed import BASE, GROUP, LIBRARY_GROUP, folders
from ..._catalogue.sets import WorkaroundSet, arrange, check_required, without_replaced
from ..._config.assembly import assemble
from ..._language import options
from ..._language.errors import Refusal
from ..._system.errors import ConfigError
from ..._toml.table import Table
from . import differences
from .freezing import Frozen, freeze


class Written(NamedTuple):
    """What there is to tell of a new pin."""

    base_version: str
    additions: list[str]  # what it holds of the project's
    notes: list[str]


def write_pin(
    folder: Path,
    name: str,
    version: str,
    replaces: Sequence[str],
    project: Table | None,
    is_for_library: bool,
) -> Written:
    """Freeze the base set and the project's additions. After a ConfigError, nothing is written."""
    own = folders(GROUP, name)
    # To freeze again is the cure for a damaged pin, so one of this name is no obstacle.
    installed = [
        WorkaroundSet(path) for path in folders(GROUP) if path not in own or _intact([path])
    ]
    _check_name(name, replaces, is_for_library)
    _check_folder(folder, project)
    others = [found for found in without_replaced(installed) if found.name not in [name, *replaces]]
    extensions = [found for found in others if not found.stands_in]
    group = LIBRARY_GROUP if is_for_library else GROUP
    frozen = freeze(name, version, replaces, project, extensions, folder, group)
    earlier = _frozen_earlier(folder, frozen)
    earlier += [found for found in installed if found.name == name]
    earlier += _intact(folders(LIBRARY_GROUP, name))
    with tempfile.TemporaryDirectory() as trial:
        manifest.write(Path(trial), frozen.files)
        new = WorkaroundSet(Path(trial, frozen.package))
        if project:
            _check_options(project)
        assemble([new, *extensions])
        notes = [*_left_out(frozen, new, earlier), *_unpinned_keys(project, is_for_library)]
        notes += _reused_version(new, earlier)
        if not is_for_library:
            notes += _obstacles(new, others, project)
        written = Written(new.provides[BASE], differences.additions(new), notes)
    manifest.write(folder, frozen.files)
    return written


def _check_name(name: str, replaces: Sequence[str], is_for_library: bool) -> None:
    if name in replaces:
        raise ConfigError(f"--replaces: {name!r} is this set. A new version replaces the old one.")
    # pip would uninstall that package to make room.
    is_taken = any(
        package.entry_points.groups.isdisjoint((GROUP, LIBRARY_GROUP))
        for package in metadata.distributions(name=name)
    )
    if is_taken or name in (BASE, "clcompat"):
        raise ConfigError(f"--name: {name!r} is taken. Choose another, such as {name}-workarounds.")
    if is_for_library and replaces:
        problem = "a library's pin is in no other's way. Leave this option out."
        raise ConfigError(f"--replaces: {problem}")


def _check_folder(folder: Path, project: Table | None) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise ConfigError(f"{folder}: is not a folder. Name a new or an empty one.")
    own = project.path("workarounds") if project and "workarounds" in project.data else None
    if own and folder.resolve().is_relative_to(own.resolve()):
        raise ConfigError(f"{folder}: is among the project's workarounds. Name another folder.")


def _check_options(project: Table) -> None:
    for table in project.tables("prelude"):
        try:
            options.parse(table.strings("options"))
        except Refusal as refusal:
            raise table.error("options", str(refusal)) from None


def _frozen_earlier(folder: Path, frozen: Frozen) -> list[WorkaroundSet]:
    """The pin that is in the folder already, if any. Raises if it is another's."""
    packages = {name.partition("/")[0] for name in manifest.recorded(folder) if "/" in name}
    if other := min(packages - {frozen.package}, default=None):
        raise ConfigError(
            f"{folder / other}: is another set, which would be lost. Name another folder."
        )
    return _intact([folder / frozen.package]) if packages else []


def _intact(packages: Sequence[Path]) -> list[WorkaroundSet]:
    """The sets in these folders, less those that are damaged."""
    found = []
    for pin in map(WorkaroundSet, packages):
        try:
            _ = pin.table
        except ConfigError:
            continue
        found.append(pin)
    return found


def _left_out(
    frozen: Frozen, new: WorkaroundSet, earlier: Sequence[WorkaroundSet]
) -> Iterator[str]:
    """A note on each thing that the user might expect the pin to hold."""
    if earlier:
        old, kept = earlier[0], differences.additions(new)
        if lost := [phrase for phrase in differences.additions(old) if phrase not in kept]:
            yield (
                f"{old.name} {old.version} had these, and the project's configuration does not, "
                f"so they are left out: {'; '.join(lost)}."
            )
    for target, includer in frozen.unfound.items():
        yield (
            f"{includer}: #include {target} is not in the package, so each build has to find it. "
            "To pin it too, name it relative to that file."
        )
    for name in ("CLCOMPAT_DISABLE", "CLCOMPAT_ENABLE"):
        if os.environ.get(name):
            yield f"{name} is not frozen. To keep its effect, say the same in the configuration."
    if os.environ.get("CLCOMPAT_ADVERTISE"):
        yield "CLCOMPAT_ADVERTISE is not frozen. Set it wherever the pin is used."


def _unpinned_keys(project: Table | None, is_for_library: bool) -> Iterator[str]:
    """A note on each key of the project's that no pin can hold."""
    if project is None:
        return
    cure = "Give it beside `set` in cl.using()."
    if not is_for_library:
        cure = "Keep it in the configuration of each program that needs it."
    if names := project.strings("advertise"):
        yield (
            f"{project.file}: `advertise` ({', '.join(names)}) is left out, since a pin does not "
            f"change what devices report. {cure}"
        )
    for key in ("cache-binaries", "self-test"):
        if key in project.data:
            yield f"{project.file}: `{key}` is left out, since no pin holds it. {cure}"


def _reused_version(new: WorkaroundSet, earlier: Sequence[WorkaroundSet]) -> Iterator[str]:
    if any(old.version == new.version and old.digest != new.digest for old in earlier):
        yield (
            f"{new.name} {new.version} had other content before. Give a new --version, or pip "
            "will keep the old content where that is installed."
        )


def _obstacles(
    new: WorkaroundSet, others: Sequence[WorkaroundSet], project: Table | None
) -> Iterator[str]:
    """What would go wrong on installing the set here."""
    rivals = [found.name for found in others if found.stands_in]
    for name in rivals:
        yield f"{name} stands in for the bundled set now. Uninstall it, or add --replaces {name}."
    try:
        active = arrange([new, *(found for found in others if not found.stands_in)])
        if project:
            check_required(project, "require", active)
    except ConfigError as error:
        yield f"once it is installed, this will fail: {error}"
