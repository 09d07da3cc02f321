"""The arguments that several commands take."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._language import options
from .._language.errors import Refusal
from .._language.options import Option
from .._system.errors import ConfigError

if TYPE_CHECKING:
    from . import Subparsers

_LONGEST_SECONDS = 1_000_000  # what the system's waiting calls accept
_RUN_PROGRAMS = ("run", "compare")  # their arguments end in those of the program


class _OneDevice(argparse.Action):
    """Stores a device's name. With two, the user would believe that both had been tried."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if (earlier := getattr(namespace, self.dest)) not in (None, values):
            problem = f"takes one device, and was given {earlier} and {values}. Run it for each."
            raise argparse.ArgumentError(self, problem)
        setattr(namespace, self.dest, values)


def add_command(
    subparsers: Subparsers, name: str, summary: str, details: str
) -> argparse.ArgumentParser:
    return subparsers.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=details,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_devices(parser: argparse.ArgumentParser) -> None:
    text = "only this device: its id in `clcompat devices`, or part of its or its driver's name"
    text += "; repeat it for several"
    parser.add_argument("--device", action="append", default=[], metavar="ID", help=text)


def add_like(parser: argparse.ArgumentParser, text: str) -> None:
    text += ": a name from `devices --recorded`, or a file from `devices --json`"
    parser.add_argument("--like", action=_OneDevice, metavar="RECORD", help=text)


def add_timeout(parser: argparse.ArgumentParser) -> None:
    text = "how long a driver may take over one step before it counts as hung (default: 120)"
    parser.add_argument("--timeout", type=seconds, default=120, metavar="SECONDS", help=text)


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return min(float(text), _LONGEST_SECONDS)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def add_build_options(parser: argparse.ArgumentParser) -> None:
    for flag, read, value, text in (
        ("--options", _parsed, "TEXT", "build options, as the program passes them to build()"),
        ("-D", lambda text: _parsed([f"-D{text}"]), "NAME[=VALUE]", "define a macro"),
        ("-I", lambda text: [Option("-I", text)], "FOLDER", "look for headers here"),
    ):
        parser.add_argument(
            flag, dest="options", action="extend", default=[], type=read, metavar=value, help=text
        )


def _parsed(given: str | list[str]) -> list[Option]:
    try:
        return options.parse(given)
    except Refusal as refusal:
        raise argparse.ArgumentTypeError(str(refusal)) from None


def with_values_attached(argv: Sequence[str]) -> Iterator[str]:
    """Join `--options` to its value. argparse would take `-w` for an option of the command."""
    words = iter(argv)
    for word in words:
        value = next(words, None) if word == "--options" and argv[0] not in _RUN_PROGRAMS else None
        yield word if value is None else f"{word}={value}"


def add_compiler(parser: argparse._ActionsContainer, text: str) -> None:
    text += ", as in amd:gfx1030 or intel:tgllp; it needs no GPU (see `devices --compilers`)"
    parser.add_argument(
        "--compiler", action="append", default=[], metavar="VENDOR:TARGET", help=text
    )


def add_program(parser: argparse.ArgumentParser) -> None:
    text = "run a module, as python -m does"
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help=text)
    parser.add_argument("script", nargs=argparse.REMAINDER, help="and its arguments")


def program(args: argparse.Namespace, command: str) -> list[str]:
    """The command line that starts the user's program."""
    if args.module:
        return [sys.executable, "-m", *args.module, *args.script]
    script = args.script[1:] if args.script[:1] == ["--"] else args.script
    if not script:
        raise ConfigError(f"{command}: name a script, or a module after -m.")
    if not os.path.exists(script[0]):
        raise ConfigError(f"{script[0]}: no such file. Name a Python script, or use -m MODULE.")
    return [sys.executable, "--", *script]
