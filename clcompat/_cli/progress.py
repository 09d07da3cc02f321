"""Long work on several devices at once, with progress on standard error."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .targets import Target
from .workers import Worker

T = TypeVar("T")
R = TypeVar("R")

_LOG_SECONDS = 3  # between lines, where standard error is not a terminal


class _Progress:
    def __init__(self, total: int) -> None:
        self._total, self._begun = total, 0
        self._shown = time.monotonic()
        self._lock = threading.Lock()

    def begin(self, what: str) -> None:
        with self._lock:
            self._begun += 1
            line = f"[{self._begun}/{self._total}] {what}"
            if sys.stderr.isatty():
                self.overwrite(line)
            elif time.monotonic() - self._shown >= _LOG_SECONDS:
                self._shown = time.monotonic()
                print(line, file=sys.stderr)

    def overwrite(self, line: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"{line[:width]:{width}}", end="\r", file=sys.stderr, flush=True)


def on_each(
    targets: Sequence[Target],
    items: Mapping[str, T],
    step: Callable[[Worker, Target, T], R],
    seconds: float,
) -> list[dict[str, R]]:
    """For each target, the step's result for each item."""
    progress, abandoned = _Progress(len(targets) * len(items)), threading.Event()

    def work(target: Target) -> dict[str, R]:
        results = {}
        with Worker(seconds, target.icd) as worker:
            for name, item in items.items():
                if not abandoned.is_set():
                    progress.begin(f"{name} on {target}")
                    results[name] = step(worker, target, item)
        return results

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            return list(pool.map(work, targets))
        finally:
            abandoned.set()
            progress.overwrite("")
