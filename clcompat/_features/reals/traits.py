"""How large kernels are written for a device. The facts are in emulate-double's devices.toml."""

from __future__ import annotations

from typing import NamedTuple

from ..._devices.rule import first_match, read_rules
from ..._engine.draft import Draft
from ..._toml.table import read_tables


class Traits(NamedTuple):
    large_from: int = 0
    chains_calls: bool = False
    steers_calls: bool = False


def traits_of(draft: Draft) -> Traits:
    """Those that all the draft's devices share. An earlier release's set has no such file."""
    step, catalogue = draft.emulations.get("double"), draft.given.catalogue
    path = catalogue.known[step.id].file.with_name("devices.toml") if step else None
    if not path or not path.exists():
        return Traits()
    [file] = read_tables([path])
    found = set()
    for profile in draft.given.profiles:
        traits = Traits()
        for table in file.tables("device"):
            table.allow("when", *Traits._fields)
            if first_match(read_rules(table, "when", catalogue.drivers), profile):
                traits = Traits(
                    table.get("large_from", int, 0),
                    table.get("chains_calls", bool, False),
                    table.get("steers_calls", bool, False),
                )
                break
        found.add(traits)
    return found.pop() if len(found) == 1 else Traits()
