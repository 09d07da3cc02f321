"""`clcompat why`."""

from __future__ import annotations

import argparse
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import asdict
from typing import TYPE_CHECKING

from .._config.settings import project_settings
from .._system.errors import ConfigError
from .._tools import layout
from .._tools.why import Explanation, explanations
from . import arguments

if TYPE_CHECKING:
    from . import Subparsers

_DETAILS = """\
  clcompat why "Unhandled signal in divisionErrorHandler()"
  clcompat why -5
  clcompat why m-pi
  python app.py 2>&1 | clcompat why -

Exit status: 0 if the text is explained, 1 if nothing is known of it."""


def register(subparsers: Subparsers) -> None:
    summary = "explain a driver's message, or a workaround"
    parser = arguments.add_command(subparsers, "why", summary, _DETAILS)
    text = "a message, a log, an error's number, a workaround or a rule; - reads standard input"
    parser.add_argument("text", nargs="+", metavar="TEXT", help=text)
    arguments.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.text == ["-"]:
        log = sys.stdin.buffer.read()
        is_wide = log.startswith((BOM_UTF16_LE, BOM_UTF16_BE))  # as PowerShell saves it
        text = log.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    else:
        text = " ".join(args.text)
    if not text.strip():
        raise ConfigError("why: the text is empty. Give the message that the driver printed.")
    found = list(explanations(project_settings().catalogue, text))
    if args.json:
        print(layout.as_json([asdict(explanation) for explanation in found]))
    elif found:
        print("\n\n".join(map(_written, found)))
    else:
        print(
            "Nothing is known of this message. `clcompat check FILE` tells whether other drivers "
            "build the kernel,\nand `clcompat run --sanitize SCRIPT` looks for faults as it runs."
        )
    return 0 if found else 1


def _written(explanation: Explanation) -> str:
    lines = [explanation.id]
    if explanation.text:
        lines.append(layout.paragraph(explanation.text, "  "))
    for name, symptom in explanation.workarounds.items():
        lines.append(layout.paragraph(f"Workaround {name}: {symptom}", "  "))
    lines += [f"  See {source}" for source in explanation.sources]
    return "\n".join(lines)
