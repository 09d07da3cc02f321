"""The workarounds and preludes in force, once every layer of configuration has had its say."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from . import overrides
from .advice import Advice, read_advice
from .drivers import UNKNOWN
from .overrides import Prelude
from .profile import DeviceProfile
from .rule import first_match
from .sets import BUNDLED, WorkaroundSet, check_required
from .table import ConfigError, Table, read_text, suggest
from .workaround import Text, Workaround, read_folder


@dataclass(frozen=True)
class Catalogue:
    sets: tuple[WorkaroundSet, ...]
    known: Mapping[str, Workaround]  # each after those it needs
    switches: Mapping[str, bool]  # what was enabled or disabled by id
    preludes: tuple[Prelude, ...]
    replacements: tuple[Prelude, ...]
    lists: Mapping[str, tuple[str, ...]]
    repair: bool

    @cached_property
    def active(self) -> list[Workaround]:
        return [item for item in self.known.values() if self.switches.get(item.id, not item.opt_in)]

    @cached_property
    def without_preludes(self) -> Catalogue:
        return replace(self, preludes=())

    @cached_property
    def advice(self) -> list[Advice]:
        drivers = _driver_names(self.sets)
        files = [found.folder / "advice.toml" for found in self.sets]
        return [advice for file in files for advice in read_advice(file, drivers)]

    @cached_property
    def polyfill_support(self) -> Text:
        """The text that polyfills share."""
        path = self.sets[0].folder / "polyfill.cl"
        return Text("<clcompat polyfill>", read_text(path), path.parent, ours=True)

    def forces(self, workaround: Workaround) -> bool:
        """Enabling an opt-in only opts in, so that it stays off the devices that do not need it."""
        return self.switches.get(workaround.id, False) and not workaround.opt_in

    def exempts(self, workaround: Workaround, profile: DeviceProfile, std: str = "") -> bool:
        excepted = first_match(workaround.exceptions, profile, std) is not None
        return excepted and not self.forces(workaround)

    def rule_for(
        self, workaround: Workaround, profiles: Sequence[DeviceProfile], std: str = ""
    ) -> str:
        """Why the workaround is for one of these devices, or "" if it is not."""
        for profile in profiles:
            rule = first_match(workaround.when, profile, std)
            if rule and not self.exempts(workaround, profile, std):
                return f"rule: {rule.wording}"
        return "enabled by configuration" if self.forces(workaround) else ""


def _driver_names(sets: Iterable[WorkaroundSet]) -> set[str]:
    return {UNKNOWN} | {driver.name for found in sets for driver in found.drivers}


def assemble(
    sets: Sequence[WorkaroundSet], layers: Sequence[Table], environment: Table | None = None
) -> Catalogue:
    """Later wins: the sets, then each layer, then the environment."""
    drivers = _driver_names(sets)
    lists: dict[str, tuple[str, ...]] = {}
    known: dict[str, Workaround] = {}
    for found in sets:
        table = found.table.table("lists")
        for name in table.data:
            # A long list of names is written as one string.
            value = table.data[name]
            lists[name] = tuple(value.split()) if isinstance(value, str) else table.strings(name)
        ours = found.folder == BUNDLED or found.stands_in
        for workaround in read_folder(found.folder, lists, drivers, ours=ours):
            _claim(known, workaround, found)
    _drop_replaced(known)

    frozen = [found.table.table("overrides") for found in sets]
    preludes: list[Prelude] = []
    repair = True
    for layer in [*frozen, *layers]:
        layer.allow(*overrides.KEYS)
        check_required(layer, "require", sets)
        if "workarounds" in layer.data:
            known |= _own_workarounds(layer, lists, drivers)
            _drop_replaced(known)
        repair = layer.get("repair", bool, repair)
        added = overrides.read_preludes(layer, drivers)
        if "all" in layer.strings("disable"):
            preludes.clear()
        preludes = [old for old in preludes if not any(_restates(new, old) for new in added)]
        preludes += added

    switches: dict[str, bool] = {}
    for layer in [*frozen, *layers]:
        switches |= _switches(layer, "disable", "enable", known)
    if environment:
        switches |= _switches(environment, "DISABLE", "ENABLE", known)
        if "all" in environment.strings("DISABLE"):
            preludes.clear()
    replacements = tuple(prelude for prelude in preludes if prelude.replaces)
    for prelude in replacements:
        _check_id(prelude.table, "replaces", prelude.replaces, known)
    additions = tuple(prelude for prelude in preludes if not prelude.replaces)
    return Catalogue(
        tuple(sets), _in_order(known), switches, additions, replacements, lists, repair
    )


def _claim(known: dict[str, Workaround], new: Workaround, owner: WorkaroundSet) -> None:
    old = known.get(new.id)
    if old and (new.replaces == new.id) == (old.replaces == new.id):
        raise ConfigError(
            f"{new.file}: id: {new.id!r} of the set {owner.name!r} is claimed by {old.file} too. "
            f'Rename one, or add replaces = "{new.id}" to the one that should win.'
        )
    if not old or new.replaces == new.id:
        known[new.id] = new


def _drop_replaced(known: dict[str, Workaround]) -> None:
    for workaround in list(known.values()):
        if workaround.replaces not in ("", workaround.id):
            table = Table({}, str(workaround.file), workaround.file.parent)
            _check_id(table, "replaces", workaround.replaces, known)
            # The old id stays valid in configuration and in `needs`, and does nothing.
            old = known[workaround.replaces]
            known[old.id] = replace(old, when=(), diagnostics=(), binary=(), opt_in=True)


def _own_workarounds(
    layer: Table, lists: Mapping[str, tuple[str, ...]], drivers: Collection[str]
) -> dict[str, Workaround]:
    folder = layer.path("workarounds")
    if not folder.is_dir() or (folder / "workaround.toml").exists():
        problem = f"{folder} must be a folder that holds one folder for each workaround."
        raise layer.error("workarounds", problem)
    own: dict[str, Workaround] = {}
    for new in read_folder(folder, lists, drivers, ours=False):
        if (old := own.setdefault(new.id, new)) is not new:
            raise ConfigError(f"{new.file}: id: {new.id!r} is the id of {old.file}. Rename one.")
    return own


def _restates(new: Prelude, old: Prelude) -> bool:
    """Whether a later layer holds the same prelude, as a project does after freezing it."""
    if old.frozen_from:
        return old.frozen_from == new.identity
    return (old.text, old.options, old.table.data) == (new.text, new.options, new.table.data)


def _switches(layer: Table, off: str, on: str, known: Collection[str]) -> dict[str, bool]:
    switches = dict.fromkeys(known, False) if "all" in layer.strings(off) else {}
    for name in layer.strings(off):
        _check_id(layer, off, name, [*known, "all"])
        switches[name] = False
    for name in layer.strings(on):
        _check_id(layer, on, name, known)
        if name in layer.strings(off):
            raise layer.error(on, f"{name!r} is also in {layer.prefix}{off}. Remove one of them.")
        switches[name] = True
    return switches


def _check_id(table: Table, key: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise table.error(key, f"no workaround has the id {name!r}. {suggest(name, known)}")


def _in_order(known: Mapping[str, Workaround]) -> dict[str, Workaround]:
    for workaround in known.values():
        for name in workaround.needs:
            _check_id(Table({}, str(workaround.file), workaround.file.parent), "needs", name, known)
    try:
        order = TopologicalSorter({name: item.needs for name, item in known.items()}).static_order()
        return {name: known[name] for name in order}
    except CycleError as error:
        cycle = error.args[1]
        problem = f"a cycle: {' -> '.join(cycle)}. Remove one link."
        raise ConfigError(f"{known[cycle[0]].file}: needs: {problem}") from None
