"""The clcompat command.

A command is a module with `register(subparsers)`, which adds its parser and calls
`set_defaults(run=function)`. The function takes the parsed arguments and returns the exit status:
0 for fine, 1 for findings. For a wrong call it raises ConfigError, which gives status 2.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TypeAlias

from .. import __version__
from .._system.errors import ConfigError
from .arguments import with_values_attached

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

COMMANDS: list[str] = [
    # One module each, in the order of --help.
    "devices",
    "show",
    "check",
    "doctor",
    "run",
    "compare",
    "why",
    "cache",
    "freeze",
    "sets",
]


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="clcompat",
        description="Check OpenCL kernels on other drivers, and diagnose failures.",
        epilog="Exit status: 0 if all is fine, 1 for findings, 2 for a wrong call.",
    )
    parser.add_argument("--version", action="version", version=f"clcompat {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # A command loads no other's modules. Only the list of commands needs them all.
    for name in [words[0]] if words and words[0] in COMMANDS else COMMANDS:
        import_module(f"{__name__}.{name}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # Python's last search for garbage would take a tenth of the time
    words = list(with_values_attached(sys.argv[1:] if argv is None else argv))
    args = _parser(words).parse_args(words)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except ConfigError as error:
        print(f"clcompat: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has seen enough, as `head` has. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
