"""`clcompat doctor`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._system.errors import ConfigError
from .._system.icd import absence
from .._tools import doctor, inputs, layout
from .._tools.devices import targets
from .._tools.devices.targets import Target
from .._tools.doctor import report, setup, workarounds
from .._tools.doctor.workarounds import (
    HARMS,
    NO_HELP,
    NO_RULE,
    NOT_NEEDED,
    NOT_TESTED,
    WORKS,
    Checkup,
)
from . import arguments

if TYPE_CHECKING:
    from .._tools.doctor.built_ins import Sweep
    from . import Subparsers

_DETAILS = f"""\
First each driver is loaded in a process of its own, and then all together. Whatever is wrong with
the set-up is printed with its cure. --setup stops there, and takes seconds.

Then each workaround's reproducer runs with that workaround off and on:

  {WORKS:27} wrong when off, right when on
  {NOT_NEEDED:27} right both ways
  {NO_RULE:27} right only when it is forced on
  {NO_HELP:27} wrong even then
  {HARMS:27} right only when off
  {NOT_TESTED:27} the device lacks what the reproducer needs, or there is none

With --built-ins, each built-in runs instead, with and without clcompat, and is compared with a
reference on the host. A NAME is a built-in's, a glob, or a family: reals, integers, vectors,
operators, conversions, memory, atomics, groups, images or forms.

The report has the devices' profiles and the verdicts, and no personal paths. It keeps what the
other kind of run wrote there for the same devices and sets.

Exit status: 1 if there is no device, for a broken driver, for any "no rule matches", "does not
help" or "does harm", or for a built-in that is still wrong with clcompat; otherwise 0."""
_REPORT = "clcompat-report.json"


def register(subparsers: Subparsers) -> None:
    summary = "examine the set-up, and test which driver faults exist and whether their cures work"
    parser = arguments.add_command(subparsers, "doctor", summary, _DETAILS)
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these workarounds")
    text = "examine only how the drivers are installed, and whether they load"
    parser.add_argument("--setup", action="store_true", help=text)
    text = "check these built-ins, or all, in place of the workarounds"
    parser.add_argument("--built-ins", action="extend", nargs="*", metavar="NAME", help=text)
    text = f"where to write the report (default: {_REPORT}, or with --json or --setup nowhere)"
    parser.add_argument("--report", metavar="FILE", help=text)
    text = "how many processes use a device at once (default: 1, or 2 with --built-ins)"
    parser.add_argument("--jobs", type=arguments.count, metavar="N", help=text)
    arguments.add_devices(parser)
    arguments.add_timeout(parser)
    arguments.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    doctor.ignore_switches()
    project_settings()  # a fault in the configuration is reported once, and first
    examine = _examination(args)
    path = args.report or ("" if args.json or args.setup else _REPORT)
    if path and not os.access(Path(path).parent, os.W_OK):
        raise ConfigError(f"{path}: its folder is missing or read-only. Use another --report.")
    inputs.protect_configuration(path)
    examined = setup.examine(args.timeout)
    found, faults = _devices(examined, args)
    is_narrowed = args.ids or args.built_ins is not None or args.device
    if not (found and examined.is_clean) or not (is_narrowed or args.json):
        print(examined, end="\n\n", file=sys.stderr if args.json else sys.stdout, flush=True)
    if not found:
        otherwise = f"If no cure above applies, install {absence.what_to_install()}."
        print(absence.HEADLINE, otherwise, file=sys.stderr)
    chosen = targets.choose_each(found, args.device or ["all"]) if found and not args.setup else []
    with doctor.empty_caches():
        results = list(zip(chosen, examine(chosen), strict=True))
    made = report.make([target.record() | result.record() for target, result in results], faults)
    made["setup"] = examined.record(report.impersonal)
    if args.json:
        print(layout.as_json(made))
    else:
        for target, result in results:
            print(f"{target.id}  {target}\n{result}", end="\n\n")
    if path and (found or examined.drivers):
        report.save(made, path)
        print(f"Wrote {path}.", file=sys.stderr if args.json else sys.stdout)
    is_clean = examined.is_clean and all(result.is_clean for _, result in results)
    return 0 if found and is_clean and not faults else 1


def _devices(examined: setup.Setup, args: argparse.Namespace) -> tuple[list[Target], list[str]]:
    """The devices, and the faults of drivers. One that has crashed or hung is not loaded again."""
    faults = [
        driver.problem.cause
        for driver in examined.drivers
        if driver.problem and driver.fails_to_load
    ]
    if not faults:
        return targets.installed(args.timeout, isolated=not args.setup)
    working = [driver.entry.path for driver in examined.drivers if driver.devices]
    found, further_faults = targets.installed_apart(args.timeout, working)
    return found, faults + further_faults


def _examination(
    args: argparse.Namespace,
) -> Callable[[Sequence[Target]], Sequence[Checkup | Sweep]]:
    """What to do with the devices. A wrong name is reported now, before any driver starts."""
    if args.setup and (args.ids or args.built_ins is not None or args.device):
        raise ConfigError("--setup examines every driver. Give no id, --built-ins or --device.")
    if args.built_ins is None:
        chosen = workarounds.named(args.ids)
        return partial(workarounds.examine, chosen, seconds=args.timeout, jobs=args.jobs or 1)
    if args.ids:
        raise ConfigError("--built-ins goes with no workaround's id. Run doctor once for each.")
    from .._tools.doctor import built_ins
    from .._tools.doctor.sweep import selection

    batches = list(selection.batches(selection.named(args.built_ins)))
    return partial(built_ins.examine, batches, seconds=args.timeout, jobs=args.jobs or 2)
