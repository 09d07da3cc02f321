"""The file in which each process of a program tells `clcompat run` what it does.

Each entry is a line of JSON that is written at once, so a crash or os._exit() loses nothing.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

VARIABLE = "CLCOMPAT_RUN_JOURNAL"

Entry = dict[str, Any]


class Journal(NamedTuple):
    path: str
    lists_builds: bool  # otherwise a process tells only that it builds
    shows_progress: bool

    def write(self, event: str, **fields: Any) -> None:
        """Add an entry. The file is not kept open, since a program may fork or close it."""
        line = json.dumps({"event": event, "pid": os.getpid(), **fields}) + "\n"
        with suppress(OSError):  # this process has outlived the command, or the disk is full
            file = os.open(self.path, os.O_WRONLY | os.O_APPEND)
            try:
                os.write(file, line.encode())
            finally:
                os.close(file)

    def read(self, offset: int = 0) -> tuple[list[Entry], int]:
        """The whole entries from this offset on, and the offset after them."""
        content = b""
        with suppress(OSError), open(self.path, "rb") as file:  # a program may empty its folder
            file.seek(offset)
            content = file.read()
        whole = content[: content.rfind(b"\n") + 1]
        entries = []
        for line in whole.splitlines():
            with suppress(ValueError):  # on Windows, two processes may append at one place
                entries.append(json.loads(line))
        return entries, offset + len(whole)
