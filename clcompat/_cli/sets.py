"""`clcompat sets`."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._catalogue.sets import (
    bundled_set,
    sets_for,
)
from .._config.discovery import project_config
from .._config.settings import project_settings
from .._toml.table import Table
from .._tools import layout
from .._tools.pins import differences, listing
from . import arguments

if TYPE_CHECKING:
    from . import Subparsers

_DETAILS = """\
A pinned set is one that `clcompat freeze` wrote. It stands in for the set that is bundled with
clcompat, and the differences are the workarounds that freezing again would bring. Name a library's
pin to see those of that pin:

  clcompat sets --diff blur/pin

Exit status: 0; 1 if the project's `require` is not met; 2 if a pin was edited or lost a file."""


def register(subparsers: Subparsers) -> None:
    summary = "list the active workaround sets, and how a pinned one differs from the bundled one"
    parser = arguments.add_command(subparsers, "sets", summary, _DETAILS)
    text = "a pin's folder or installed name (default: the sets that the project uses)"
    parser.add_argument("pin", nargs="?", metavar="PIN", help=text)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--diff", action="store_true", help="show the differences line by line")
    form.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    project = _choosing(args.pin) if args.pin else project_config()
    active = sets_for([project] if project else [])
    report = listing.report(active, project)
    print(layout.as_json(report) if args.json else _described(report))
    if args.diff and active[0].stands_in:
        print("", *differences.unified_diff(active[0], bundled_set()), sep="\n")
    if project and (unmet := listing.unmet_requirement(active, project)):
        print(f"clcompat: {unmet}", file=sys.stderr)
        return 1
    project_settings()  # raises for any other fault in the configuration
    return 0


def _choosing(pin: str) -> Table:
    """The configuration of a scope that uses this pin."""
    chosen = os.path.abspath(pin) if os.path.isdir(pin) else pin
    return Table({"set": chosen}, "the command line", Path.cwd())


def _described(report: dict[str, Any]) -> str:
    blocks = [_set_described(record, report["bundled"]) for record in report["active"]]
    for record in report["replaced"]:
        blocks.append(f"{_title(record)}  installed, and replaced by another set")
    for record in report["on_request"]:
        blocks.append(f'{_title(record)}  installed, and acts only where set = "{record["name"]}"')
    for record in report["active"] + report["on_request"]:
        frozen_by, engine = record["frozen_by"], report["engine"]
        if frozen_by not in (None, engine):
            blocks.append(
                f"{_title(record)} was frozen by clcompat {frozen_by}, and this is {engine}. "
                "A pin does not hold the code of the rewrites. To insist on the release that "
                f'froze it, add require = ["clcompat=={frozen_by}"].'
            )
    if report["differences"]:
        blocks.append(_differences_described(report))
    return "\n\n".join([*blocks, f"Configuration: {report['configuration'] or 'none found'}"])


def _title(record: dict[str, Any]) -> str:
    return f"{record['name']} {record['version']}"


def _set_described(record: dict[str, Any], bundled: dict[str, Any]) -> str:
    if record["stands_in_for"]:
        role = f"pinned: stands in for base {record['stands_in_for']['version']}"
    elif record == bundled:
        role = "bundled with clcompat"
    else:
        role = f"extends {', '.join(record['extends']) or 'base'}"
    rows = [(key, record[key]) for key in ("workarounds", "format", "hash", "folder")]
    if record["frozen_by"]:
        rows.append(("frozen by", f"clcompat {record['frozen_by']}"))
    rows += [("" if n else "overrides", phrase) for n, phrase in enumerate(record["overrides"])]
    return "\n".join([f"{_title(record)}  {role}", *(f"  {key:13}{text}" for key, text in rows)])


def _differences_described(report: dict[str, Any]) -> str:
    found, bundled = report["differences"], _title(report["bundled"])
    rows = [("add", name) for name in found["added"]] + [
        ("drop", name) for name in found["dropped"]
    ]
    rows += [("change", f"{name}: {', '.join(parts)}") for name, parts in found["changed"].items()]
    rows += [("change", part) for part in found["shared"]]
    if not rows:
        return f"The bundled set, {bundled}, has the same workarounds."
    lines = [f"  {verb:13}{what}" for verb, what in rows]
    return "\n".join([f"Freezing the bundled set, {bundled}, would:", *lines])
