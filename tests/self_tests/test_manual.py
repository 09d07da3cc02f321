"""The manual lists the workarounds that cannot be self-tested."""

import re
from pathlib import Path

from clcompat._catalogue.sets import BUNDLED, WorkaroundSet
from clcompat._config.assembly import assemble
from clcompat._engine import verdicts
from clcompat._tools.doctor import reproducer

MANUAL = Path(__file__).parents[2] / "docs/contributing/self-tests.md"


def ids_by_table():
    section = MANUAL.read_text().split("## What cannot be self-tested")[1].split("\n## ")[0]
    tables = [paragraph for paragraph in section.split("\n\n") if paragraph.startswith("|")]
    return [
        {name for row in table.splitlines() for name in re.findall(r"`(.+?)`", row.split("|")[1])}
        for table in tables
    ]


def test_the_tables_have_every_workaround_that_a_build_cannot_always_test():
    catalogue = assemble([WorkaroundSet(BUNDLED)])
    never, on_cpus, by_binary = set(), set(), set()
    for name, workaround in catalogue.known.items():
        case = reproducer.read(workaround.reproducer)
        if not verdicts.takes_part(catalogue, workaround):
            never.add(name)
        elif case.get("unsafe"):
            (on_cpus if case.get("safe_on_cpu") else never).add(name)
        if workaround.binary and not workaround.when:
            by_binary.add(name)
    assert ids_by_table() == [never, on_cpus, by_binary]
