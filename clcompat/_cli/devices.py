"""`clcompat devices`."""

from __future__ import annotations

import argparse
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._devices.profile import DeviceProfile, languages, offers
from .._runtime.creation import no_device
from .._tools import layout
from .._tools.devices import targets
from .._tools.devices.targets import Target
from .._tools.doctor import self_tests
from . import arguments

if TYPE_CHECKING:
    from . import Subparsers

_DETAILS = """\
A rule acts before the first compile, on a program that uses what it is about. Repairs act after a
failed compile on any device, so they are not listed. On a device that we have not measured, the
verdicts of its self-tests so far follow.

  clcompat devices --json > lab.json        on one machine, and on another:
  clcompat show kernel.cl --target lab.json
  clcompat run --like lab.json app.py

Exit status: 0, or 1 if there is no device or a driver crashed or hung."""
_FEATURES = {"fp64": "cl_khr_fp64", "fp16": "cl_khr_fp16", "images": "__opencl_c_images"}


def register(subparsers: Subparsers) -> None:
    summary = "list devices, with their profiles and the workarounds whose rules match"
    parser = arguments.add_command(subparsers, "devices", summary, _DETAILS)
    text = "list the bundled records of other devices, which --target and --like take"
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--recorded", action="store_true", help=text)
    text = "list AMD's and Intel's GPU compilers, with the targets that --compiler takes"
    either.add_argument("--compilers", action="store_true", help=text)
    arguments.add_devices(parser)
    arguments.add_timeout(parser)
    arguments.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.compilers:
        return _print_compilers(args)
    faults: list[str] = []
    if args.recorded:
        found = targets.recorded()
    else:
        found, faults = targets.installed(args.timeout, isolated=False)
    chosen = targets.choose_each(found, args.device or ["all"]) if found else []
    if args.json:
        records = [
            {**target.record(), "workarounds": _matching(target), "self_tests": _verdicts(target)}
            for target in chosen
        ]
        print(layout.as_json(records))
    elif args.recorded and not args.device:
        print(layout.columns([(target.id, str(target)) for target in chosen]))
    elif chosen:
        print("\n\n".join(map(_described, chosen)))
    if not found:
        print(no_device(), file=sys.stderr)
    return 1 if faults or not found else 0


def _print_compilers(args: argparse.Namespace) -> int:
    found, missing = targets.installed_compilers(args.timeout)
    if args.json:
        print(layout.as_json({"compilers": list(map(asdict, found)), "missing": missing}))
    else:
        parts = []
        for compiler in found:
            listed = layout.paragraph(" ".join(compiler.targets), "  ")
            parts.append(f"{compiler.vendor}  {compiler.version}, {compiler.library}\n{listed}")
        for vendor, why in missing.items():
            parts.append(f"{vendor}  missing\n{layout.paragraph(why, '  ')}")
        if found:
            parts.append("Name one as in `clcompat check FILE --compiler VENDOR:TARGET`.")
        print("\n\n".join(parts))
    return 0 if found else 1


def _matching(target: Target) -> list[str]:
    """The ids of the workarounds whose rules match the device."""
    catalogue = project_settings().catalogue
    profiles = [target.profile]
    return sorted(found.id for found in catalogue.active if catalogue.rule_for(found, profiles))


def _verdicts(target: Target) -> dict[str, str]:
    is_installed = target.address != targets.NOWHERE
    return self_tests.stored_verdicts(target.profile) if is_installed else {}


def _limits(profile: DeviceProfile) -> str:
    limits = {
        "groups of {}": profile.max_work_group_size,
        "{} bytes of local memory": profile.local_mem_size,
        "{} constant arguments": profile.max_constant_args,
        "{} bytes in a constant buffer": profile.max_constant_buffer_size,
    }
    return ", ".join(text.format(limit) for text, limit in limits.items() if limit is not None)


def _described(target: Target) -> str:
    profile = target.profile
    answers = {True: "yes", False: "no", None: "unknown"}
    has = [f"{name} {answers[offers(profile, asked)]}" for name, asked in _FEATURES.items()]
    rows = {
        "platform": ", ".join(filter(None, [profile.platform_name, profile.platform_version])),
        "device": ", ".join(filter(None, [profile.device_type, profile.device_vendor])),
        "driver": profile.driver_version,
        "OpenCL C": ", ".join(languages(profile)),
        "features": ", ".join(has),
        "limits": _limits(profile),
        "workarounds": ", ".join(_matching(target)) or "none",
    }
    lines = [layout.paragraph(text or "unknown", f"  {name:13}") for name, text in rows.items()]
    for name, verdict in _verdicts(target).items():
        lines.append(layout.paragraph(f"{name} {verdict}", f"  {'self-test':13}"))
    return "\n".join([f"{target.id}  {target}", *lines])
