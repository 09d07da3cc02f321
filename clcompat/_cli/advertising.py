"""The option --advertise, of the commands that run a program."""

from __future__ import annotations

import argparse
from collections.abc import Sequence


def add_option(parser: argparse.ArgumentParser) -> None:
    text = "have devices list an extension that clcompat emulates, such as cl_khr_fp64; repeatable"
    parser.add_argument("--advertise", action="append", default=[], metavar="EXTENSION", help=text)


def variables(args: argparse.Namespace, command: Sequence[str]) -> dict[str, str]:
    """What the option adds to the program's environment."""
    if not args.advertise:
        return {}
    from .._tools.run import advertised

    return advertised.variables(args.advertise, command)
