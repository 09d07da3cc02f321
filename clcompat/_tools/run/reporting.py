"""Following a program from the command's side, and saying what went through pyopencl."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ..._runtime import slow_steps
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
    try:
        folder = tempfile.TemporaryDirectory(prefix="clcompat-", ignore_cleanup_errors=True)
    except OSError as error:  # the program itself may need no such folder
        if is_verbose:
            programs.tell(f"clcompat: -v needs a temporary folder, so set TMPDIR: {error}")
        return programs.execute(command, environment, seconds, quiet)
    with folder:
        path = Path(folder.name, "journal")
        path.touch()
        journal = Journal(str(path), is_verbose, slow_steps.is_terminal())
        environment = {**environment, VARIABLE: json.dumps(journal)}
        with progress.showing(journal) if journal.shows_progress else nullcontext():
            ran = programs.execute(command, environment, seconds, quiet)
        entries, _ = journal.read()
        is_whole = path.exists()
    if is_whole and (is_verbose or not ran.interrupted):
        for line in summary(entries, ran.status != 0, is_verbose):
            programs.tell(line)
    return ran
