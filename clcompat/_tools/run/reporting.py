"""Following a program from the command's side, and saying what went through pyopencl."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from . import programs, progress
from .journal import VARIABLE, Journal
from .summary import summary


def execute(
    command: Sequence[str],
    environment: dict[str, str],
    seconds: float | None,
    *,
    quiet: bool,
    is_verbose: bool,
) -> programs.Ran:
    """As programs.execute(), with progress on a terminal and a summary on standard error."""
    with tempfile.TemporaryDirectory(prefix="clcompat-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "journal")
        path.touch()
        journal = Journal(str(path), is_verbose, sys.stderr.isatty())
        environment = {**environment, VARIABLE: json.dumps(journal)}
        with progress.showing(journal) if journal.shows_progress else nullcontext():
            ran = programs.execute(command, environment, seconds, quiet)
        entries, _ = journal.read()
        is_whole = path.exists()
    if is_whole and (is_verbose or not ran.interrupted):
        for line in summary(entries, ran.status != 0, is_verbose):
            print(line, file=sys.stderr)
    return ran
