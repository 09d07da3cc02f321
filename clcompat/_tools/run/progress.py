"""Saying what a program is doing, when a build or a first launch takes long."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..layout import some_of
from ..watching.callers import shortened
from .journal import Entry, Journal

_PATIENCE_SECONDS = 10
_TICK_SECONDS = 0.25
_STEPS = {
    "build": "building the program at {at} for {device}",
    "compile": "compiling the unit at {at} for {device}",
    "link": "linking the program at {at} for {device}",
    "variant": "building a variant of a kernel to fit {device}, at {at}",
    "create": "creating a kernel at {at}, which this driver compiles only now",
    "launch": "waiting at {at} for the first launch of {kernels} on {device}, which the driver "
    "may be compiling",
}


class Progress:
    """Times the steps that the program's processes have begun."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._offset = 0
        self._open: dict[tuple[int, int], tuple[float, Entry]] = {}
        self._told: set[str] = set()

    def update(self) -> None:
        entries, self._offset = self._journal.read(self._offset)
        for entry in entries:
            if entry["event"] == "begin":
                self._open[entry["pid"], entry["number"]] = time.monotonic(), entry
            elif entry["event"] == "end":
                self._open.pop((entry["pid"], entry["number"]), None)
        for key, (since, entry) in list(self._open.items()):
            if time.monotonic() - since >= _PATIENCE_SECONDS:
                del self._open[key]
                if _exists(entry["pid"]):
                    self._tell(entry)

    def _tell(self, entry: Entry) -> None:
        fields = {"at": shortened(entry["at"]), "kernels": some_of(entry.get("kernels", []))}
        text = _STEPS[entry["step"]].format_map(entry | fields)
        if text not in self._told:  # all of a pool's workers may be at the same step
            self._told.add(text)
            with suppress(OSError):  # the terminal is gone
                print(f"clcompat: after {_PATIENCE_SECONDS:g} s, still {text}.", file=sys.stderr)


def _exists(pid: int) -> bool:
    if sys.platform != "win32":  # where signal 0 is Ctrl-C
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
    return True


@contextmanager
def showing(journal: Journal) -> Iterator[None]:
    progress, is_over = Progress(journal), threading.Event()

    def follow() -> None:
        while not is_over.wait(_TICK_SECONDS):
            progress.update()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
