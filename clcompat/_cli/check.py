"""`clcompat check`."""

from __future__ import annotations

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._runtime.creation import no_device
from .._tools import kernel_files, layout, offline
from .._tools.devices import targets
from .._tools.devices.targets import Target
from . import arguments

if TYPE_CHECKING:
    from .._tools.check import Verdict
    from .._tools.check.fits import Fit
    from .._tools.kernel_files import KernelFile
    from . import Subparsers

    _Column = Mapping[str, Verdict]  # of one device, by the file's name

_DETAILS = """\
Lints print as `file:line:col: rule message`:

  missing-brackets       char table = {1, 2, 3};
  missing-address-space  __kernel void k(float *out)
  multi-character        '10'
  zero-divisor           n / 0
  shift-overflow         1 << 32
  lock-step              local memory that work-items share with no barrier between
  divergent-barrier      a barrier that some work-items may not reach

To silence a line, end it with `// clcompat: ignore[rule]`, or `// clcompat: ignore` for any rule.
With no driver installed and no --compiler, only the lints run.

--like builds as `run --like` does, and names each kernel that would be fitted on the recorded
device for its reqd_work_group_size, its local memory, or its constant tables and arguments.

  clcompat check kernels/ --like apple-m1
  clcompat check kernels/ --options "-DTILE=8 -cl-std=CL1.2"
  python generate.py | clcompat check -
  clcompat check kernels/ --compiler amd:gfx1030 --compiler intel:tgllp

Exit status: 0 if every file builds, with workarounds or without, and no lint fires; otherwise 1."""


def register(subparsers: Subparsers) -> None:
    summary = "lint kernel files, and build them on every installed driver"
    parser = arguments.add_command(subparsers, "check", summary, _DETAILS)
    text = "of any suffix; a folder stands for its .cl files, and - for standard input"
    parser.add_argument("files", nargs="+", metavar="FILE", help=text)
    arguments.add_build_options(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--lint-only", action="store_true", help="do not build")
    arguments.add_compiler(either, "also build with this GPU's compiler")
    arguments.add_devices(parser)
    arguments.add_like(parser, "check for a device as limited as this one")
    arguments.add_timeout(parser)
    arguments.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from .._tools import check

    project_settings()  # a fault in the configuration is reported once, and first
    kernels = kernel_files.read_all(args.files, args.options)
    compiled = targets.of_compilers(args.compiler, args.timeout)
    like, fits, unexamined = _like(args.like, kernels) if args.like is not None else ("", [], {})
    lints, unread = check.lint_all(kernels)
    for name, reason in unread.items():
        print(f"clcompat: {name} was not linted: {reason}", file=sys.stderr)
    if not args.json:
        for line in (*lints, *fits):
            print(line, flush=True)
    chosen: list[Target] = []
    faults: list[str] = []
    if not args.lint_only:
        found, faults = targets.installed(args.timeout)
        if not found and not compiled:
            print(f"clcompat: only the lints ran. {no_device()}", file=sys.stderr)
        chosen = targets.choose_each(found, args.device or ["all"]) + compiled
    columns = check.build_all(kernels, chosen, args.timeout, like)
    failures = sum(verdict.status == "fails" for column in columns for verdict in column.values())
    if args.json:
        report = {
            "lints": [lint.record() for lint in lints],
            "not_linted": unread,
            "builds": [
                {"file": name, "device": target.id, **asdict(column[name])}
                for name in kernels
                for target, column in zip(chosen, columns, strict=True)
            ],
            "devices": [target.record() for target in chosen],
            "driver_faults": faults,
        }
        if like:
            report |= {"fits": [fit.record() for fit in fits], "not_examined": unexamined}
        print(layout.as_json(report))
    else:
        counts = [layout.counted(len(lints), "lint finding")]
        if lints or fits:
            print()
        if chosen:
            counts.append(layout.counted(failures, "failed build"))
            print(*_builds(chosen, columns), sep="\n\n", end="\n\n")
        if like:
            over = {(fit.place.name, fit.kernel) for fit in fits}
            counts.append(f"{layout.counted(len(over), 'kernel')} over the limits of {args.like}")
        if unexamined:
            counts.append(f"{len(unexamined)} not examined for them")
        if unread:
            counts.append(f"{len(unread)} not linted")
        print(f"{layout.counted(len(kernels), 'file')}: {', '.join(counts)}")
    return 1 if lints or failures or faults or not all(fit.is_on for fit in fits) else 0


def _like(name: str, kernels: Mapping[str, KernelFile]) -> tuple[str, list[Fit], dict[str, str]]:
    """The record as text, what would be fitted there, and why files could not be examined."""
    from .._tools.check import fits
    from .._tools.like import records

    record = records.read(name)
    found, unexamined = fits.of_all(kernels, record)
    for file, reason in unexamined.items():
        print(f"clcompat: {file} was not examined for limits: {reason}", file=sys.stderr)
    return records.as_text(record), found, unexamined


def _builds(chosen: Sequence[Target], columns: Sequence[_Column]) -> Iterator[str]:
    """The paragraphs about the builds."""
    yield from _matrix(chosen, columns)
    verdicts = [verdict for column in columns for verdict in column.values()]
    if any(verdict.workarounds and verdict.builds_without for verdict in verdicts):
        yield "* It builds without them too. They guard against faults that a build does not show."
    if any(target.is_compiler for target in chosen):
        yield offline.NOT_RUN
    yield from _failures(chosen, columns)


def _matrix(chosen: Sequence[Target], columns: Sequence[_Column]) -> Iterator[str]:
    """A row for each file. Where that is too wide, workarounds get numbers and a legend."""
    labels = [target.label for target in chosen]
    matrix = _table(labels, columns, _in_words)
    if _fits(matrix):
        yield matrix
        return
    verdicts = [column[name] for name in columns[0] for column in columns]
    used = dict.fromkeys(name for verdict in verdicts for name in verdict.workarounds)
    numbers = {name: number for number, name in enumerate(used, 1)}
    legend = ["ok builds as it is"]
    if used:
        legend[0] += ", and a number builds with that workaround:"
    legend += [f"{number:4}  {name}" for name, number in numbers.items()]
    matrix = _table(labels, columns, partial(_in_numbers, numbers))
    if not _fits(matrix):
        matrix = _table([target.id for target in chosen], columns, partial(_in_numbers, numbers))
        legend.insert(0, layout.paragraph(f"Devices: {', '.join(labels)}"))
    yield matrix
    yield "\n".join(legend)


def _table(heads: Sequence[str], columns: Sequence[_Column], cell: Callable[[Verdict], str]) -> str:
    rows = [[name, *(cell(column[name]) for column in columns)] for name in columns[0]]
    return layout.columns([["", *heads], *rows])


def _fits(text: str) -> bool:
    return max(map(len, text.splitlines())) <= max(100, shutil.get_terminal_size().columns)


def _in_words(verdict: Verdict) -> str:
    if verdict.status != "workarounds":
        return "FAILS" if verdict.status == "fails" else "builds as it is"
    star = "*" if verdict.builds_without else ""
    return f"builds with {', '.join(verdict.workarounds)}{star}"


def _in_numbers(numbers: Mapping[str, int], verdict: Verdict) -> str:
    if verdict.status != "workarounds":
        return "FAILS" if verdict.status == "fails" else "ok"
    star = "*" if verdict.builds_without else ""
    return ",".join(map(str, sorted(numbers[name] for name in verdict.workarounds))) + star


def _failures(chosen: Sequence[Target], columns: Sequence[_Column]) -> Iterator[str]:
    """A paragraph for each error, with the devices that gave it."""
    for name in columns[0]:
        labels_by_error: dict[str, list[str]] = {}
        for target, column in zip(chosen, columns, strict=True):
            if column[name].status == "fails":
                lines = layout.without_restatements(column[name].message)
                error = "\n".join(f"  {line}" for line in lines)
                labels_by_error.setdefault(error, []).append(target.label)
        for error, labels in labels_by_error.items():
            yield f"{name} fails on {', '.join(labels)}:\n{error}"
