"""`clcompat show`."""

from __future__ import annotations

import argparse
import difflib
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._devices.recorded import recorded_profiles
from .._language import options
from .._language.errors import Refusal
from .._language.source import encode
from .._pyopencl.programs import host_options
from .._runtime import collector
from .._runtime.creation import no_device
from .._system.errors import ConfigError
from .._system.workers import DriverFault
from .._tools import kernel_files, layout
from .._tools.devices import targets
from .._tools.devices.targets import Target
from .._tools.kernel_files import KernelFile
from . import arguments

if TYPE_CHECKING:
    from .._tools.show import Shown
    from . import Subparsers

_DETAILS = """\
The source follows a comment that gives the options, and why each workaround applied.

  clcompat show kernel.cl --diff                      build it on the first installed device
  clcompat show kernel.cl --target amd-catalyst-14.9  needs no hardware; leaves out repairs
  clcompat show kernel.cl --compiler intel:tgllp      needs no hardware; includes repairs
  clcompat show kernel.cl --portable -o standalone.cl

--portable writes in the headers, the -D macros, a polyfill for each built-in that some driver
lacks, and the repairs that the installed drivers call for. A host in any language can build it.

Exit status: 0, or 1 if the program is refused or does not build."""
_STANDARD_INPUT = 0
_NO_REPAIRS = "Repairs are not included: they follow from a real compiler's errors."
_NO_EXTENSIONS = "The record lacks the device's extensions, so no rule about them matches."


def register(subparsers: Subparsers) -> None:
    summary = "print what the compiler gets, and why"
    parser = arguments.add_command(subparsers, "show", summary, _DETAILS)
    parser.add_argument("file", metavar="FILE")
    arguments.add_build_options(parser)
    text = "a device in `clcompat devices --recorded`, or a file from `devices --json` or `doctor`"
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--target", metavar="NAME|FILE", help=text)
    arguments.add_compiler(either, "build with this GPU's compiler, and not on a device")
    arguments.add_devices(parser)
    text = "write one standalone source, for a host in another language"
    parser.add_argument("--portable", action="store_true", help=text)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--diff", action="store_true", help="print only what changed")
    form.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file")
    arguments.add_timeout(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    project_settings()  # a fault in the configuration is reported before a driver starts
    kernel = kernel_files.read(args.file, args.options)
    if args.output and os.path.isfile(args.output):
        _protect_inputs(kernel, args)
    chosen = _chosen(args)
    with collector.paused_for(kernel.source):
        shown = _shown(kernel, chosen, args)
    text = _as_json(shown, chosen) if args.json else _as_text(kernel, shown, chosen, args)
    if not args.output:
        sys.stdout.buffer.write(encode(text))
        sys.stdout.flush()
    elif text:
        layout.save(args.output, text)
    if shown.error:
        print(shown.error, file=sys.stderr)
    return 1 if shown.error else 0


def _protect_inputs(kernel: KernelFile, args: argparse.Namespace) -> None:
    """Raise if the output is a file that this command reads."""
    from .._tools import inputs

    inputs.protect(
        args.output, [_STANDARD_INPUT if args.file == "-" else args.file], "the input too"
    )
    if args.target is not None and args.target not in recorded_profiles():
        inputs.protect(args.output, [args.target], "the file of --target")
    inputs.protect_configuration(args.output)
    headers = inputs.headers_of(kernel.file, kernel.options + options.parse(host_options(None)))
    inputs.protect(args.output, headers, f"a header of {kernel.file.name}")


def _chosen(args: argparse.Namespace) -> list[Target]:
    """The devices that the arguments name: one, or for --portable any number."""
    for flag, names in (("--compiler", args.compiler), ("--device", args.device)):
        if len(set(names)) > 1 and not args.portable:
            raise ConfigError(f"{flag}: name one, or add --portable for a source that suits all.")
    if args.compiler:
        found = targets.of_compilers(args.compiler, args.timeout)
    elif args.target is None:
        found, _ = targets.installed(args.timeout)
    else:
        found = targets.named(args.target)
    chosen = targets.choose_each(found, args.device) if args.device else found
    if args.portable:
        return chosen
    if not chosen:
        raise ConfigError(f"{no_device()} Or use --compiler, or a recorded device with --target.")
    if len(chosen) > 1:
        others = ", ".join(f"{target.id} {target}" for target in found if target != chosen[0])
        print(f"clcompat: --device chooses another of the devices: {others}", file=sys.stderr)
    return chosen[:1]


def _is_for_any_device(args: argparse.Namespace) -> bool:
    return args.portable and args.target is None and not args.device


def _shown(kernel: KernelFile, chosen: Sequence[Target], args: argparse.Namespace) -> Shown:
    from .._tools import show

    is_recorded = args.target is not None
    try:
        if args.portable:
            meant_for = [] if _is_for_any_device(args) else chosen
            return show.portable(kernel, meant_for, [] if is_recorded else chosen, args.timeout)
        if is_recorded:
            return show.for_record(kernel, chosen[0])
        return show.as_built(kernel, chosen[0], args.timeout)
    except (Refusal, DriverFault) as error:
        return show.Shown(None, error=str(error))


def _as_json(shown: Shown, chosen: Sequence[Target]) -> str:
    plan = shown.plan
    record = {
        "devices": [str(target) for target in chosen],
        "repairs_included": shown.was_built,
        "applied": plan and dict(plan._reasons),
        "options": plan and plan.options,
        "source": plan and plan.source,
        "error": shown.error,
    }
    return layout.as_json(record) + "\n"


def _as_text(
    kernel: KernelFile, shown: Shown, chosen: Sequence[Target], args: argparse.Namespace
) -> str:
    if shown.plan is None:
        return ""
    plan, devices = shown.plan, ", ".join(target.label for target in chosen)
    if _is_for_any_device(args):
        tried = f" Built on {devices}." if devices and not shown.error else ""
        lines = [f"{args.file}, as one source for any device.{tried}"]
    else:
        lines = [f"{args.file}, as the compiler gets it on {devices}."]
    if not shown.was_built:
        lines.append(_NO_REPAIRS)
    if any(target.profile.extensions is None for target in chosen):
        lines.append(_NO_EXTENSIONS)
    lines += [f"Options: {' '.join(plan.options) or 'none'}", *str(plan).split("\n")]
    # Neither a line break nor a closing backslash in a name may reach past the comment.
    head = "".join("// " + " ".join(line.split()).rstrip("\\/ ") + "\n" for line in lines)
    source = plan.source.removeprefix("\ufeff")
    if not args.diff:
        return head + source
    before, after = kernel.file.text.splitlines(), source.splitlines()
    changes = difflib.unified_diff(before, after, args.file, f"{args.file} (compiled)", lineterm="")
    return head + "".join(f"{line}\n" for line in changes)
