"""Timing the steps that a program's processes have begun, by their journal."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..._runtime import slow_steps
from ..layout import some_of
from ..watching.callers import shortened
from .journal import Entry, Journal

_TICK_SECONDS = 0.25


class Progress:
    """Keeps a timer for each step that has begun and not ended."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._offset = 0
        self._timers: dict[tuple[int, int], threading.Timer] = {}
        self._told: set[str] = set()

    def update(self) -> None:
        entries, self._offset = self._journal.read(self._offset)
        begun = {}
        for entry in entries:
            if entry["event"] == "begin":
                begun[entry["pid"], entry["number"]] = entry
            elif entry["event"] == "end":
                key = entry["pid"], entry["number"]
                begun.pop(key, None)
                if timer := self._timers.pop(key, None):
                    timer.cancel()
        for key, entry in begun.items():
            step = _words(entry)
            self._timers[key] = slow_steps.remind_of(step, partial(self._claim, entry["pid"], step))

    def stop(self) -> None:
        for timer in self._timers.values():
            timer.cancel()

    def _claim(self, pid: int, step: str) -> bool:
        """Whether this step is to be told. All of a pool's workers may be at the same one."""
        if not _exists(pid) or step in self._told:
            return False
        self._told.add(step)
        return True


def _words(entry: Entry) -> str:
    fields = {"at": shortened(entry["at"]), "kernels": some_of(entry.get("kernels", []))}
    return slow_steps.STEPS[entry["step"]].format_map(entry | fields)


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
        progress.stop()
