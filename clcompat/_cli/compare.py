"""`clcompat compare`."""

from __future__ import annotations

import argparse
import math
import os
import sys
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._runtime.creation import no_device
from .._system.errors import ConfigError
from .._system.icd import absence
from .._tools import layout
from .._tools.devices import targets
from . import advertising, arguments

if TYPE_CHECKING:
    from . import Subparsers

_DETAILS = """\
The program needs no change, and runs once, on the first device. Its builds and launches are
recorded, and each launch is made again from the same inputs: on the other devices, and a few
times on the first, where it may vary from run to run. A finding names the kernel, the line that
launched it and the values that differ, and then what narrows the cause.

Without --device, the first device is the first in `clcompat devices` that is not Oclgrind. One
--device chooses the first device, and several choose the others too.

Integers must be equal. Floats may differ by rounding, unless --rtol or --atol says how far.

  clcompat compare app.py --size 4096
  clcompat compare --device nvidia --device pocl --save findings -m pytest tests/
  clcompat compare --compiler amd:gfx1030 --ignore 'shuffle:order' app.py

Exit status: 1 if there are findings, and otherwise the program's own. If that is 0 and nothing
was compared, it is 2."""
_SECOND = (
    "On Linux, `pip install 'pyopencl[pocl,oclgrind]'` brings two CPU drivers. "
    "--compiler checks builds without a second driver."
)


def _tolerance(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)


def _ignored(text: str) -> tuple[str, str]:
    kernel, colon, argument = text.partition(":")
    if not kernel or (colon and not argument):
        raise argparse.ArgumentTypeError(f"{text!r} is neither KERNEL nor KERNEL:ARG")
    return kernel, argument


def register(subparsers: Subparsers) -> None:
    summary = "run a program once, and find the launches that give another answer on another driver"
    parser = arguments.add_command(subparsers, "compare", summary, _DETAILS)
    parser.usage = "clcompat compare [options] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    text = "a device: its id in `clcompat devices`, part of a name, or all"
    parser.add_argument("--device", action="append", default=[], metavar="ID", help=text)
    arguments.add_compiler(parser, "also build each source with this GPU's compiler")
    text = "how far a float may differ, as a fraction of its value on the first device"
    parser.add_argument("--rtol", type=_tolerance, metavar="X", help=text)
    parser.add_argument("--atol", type=_tolerance, metavar="X", help="and how far besides")
    text = "leave out a kernel, or its argument of this name or position; * matches any text"
    parser.add_argument(
        "--ignore", action="append", default=[], type=_ignored, metavar="KERNEL[:ARG]", help=text
    )
    text = "write each finding here, as a script with its data that needs only pyopencl"
    parser.add_argument("--save", metavar="DIR", help=text)
    text = "how many launches of each kernel to record (default: 3)"
    parser.add_argument("--launches", type=arguments.count, default=3, metavar="N", help=text)
    text = "how many MiB of memory to record, in the temporary folder (default: 1024)"
    parser.add_argument("--disk", type=arguments.count, default=1024, metavar="MIB", help=text)
    advertising.add_option(parser)
    arguments.add_timeout(parser)
    text = "print JSON, and the program's output on standard error"
    parser.add_argument("--json", action="store_true", help=text)
    arguments.add_program(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from .._tools.compare import comparison, report, saving, scratch
    from .._tools.compare.bench import Options
    from .._tools.compare.recording.archive import Archive, Limits

    command = arguments.program(args, "compare")
    os.environ.update(advertising.variables(args, command))
    project_settings()  # a fault in the configuration is reported once, and first
    compiled = targets.of_compilers(args.compiler, args.timeout)
    found, faults = targets.installed(args.timeout)
    if not found:
        raise ConfigError(f"compare: {no_device()}")
    first, *others = comparison.choose_devices(found, args.device)
    if not others and not compiled:
        has_another = any(target.profile != first.profile for target in found)
        cure = "Name another with --device."
        if not has_another:
            cure = f"{absence.overlooked()} {_SECOND}".lstrip()
        raise ConfigError(f"compare: there is no second device to compare {first} with. {cure}")
    folder = saving.prepared(args.save) if args.save is not None else None
    ignored = [kernel for kernel, argument in args.ignore if not argument]
    with scratch.folder() as path:
        archive = Archive(path)
        archive.create(Limits(args.launches, args.disk * 2**20, ignored))
        print(f"clcompat: recording on {first.id} {first}", file=sys.stderr)
        ran = comparison.record(command, archive, first, quiet=args.json)
        if ran.interrupted:
            return ran.status
        options = Options(args.rtol, args.atol, args.ignore, args.timeout, folder)
        result = comparison.compare(archive, first, [*others, *compiled], options)
    if args.json:
        print(layout.as_json({**report.record(result), **ran.record(), "driver_faults": faults}))
    else:
        print(report.text(result, ran.status))
    if result.findings or faults:
        return 1
    if not ran.status and report.why_nothing_was_compared(result):
        return 2
    return ran.status
