"""The half of `clcompat run` that notes, inside the user's program, what goes through pyopencl."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

import pyopencl

from ..._runtime import contexts
from ..watching.callers import call_site
from . import questions
from .journal import Journal

if TYPE_CHECKING:
    from ..._runtime.building import Result


class _Observer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._fitted: set[tuple[str, str]] = set()
        self._activities = None
        if journal.shows_progress:
            from .activities import Activities

            self._activities = Activities(journal)

    def build(
        self, step: str, devices: Sequence[pyopencl.Device], work: Callable[[], Result]
    ) -> Result:
        self.note_build()
        started = time.monotonic()
        with self._activities.building(step, devices) if self._activities else nullcontext():
            result = work()
        if self._journal.lists_builds:
            self._journal.write(
                "built",
                step=step,
                at=call_site(),
                devices=[device.name.strip() for device in devices],
                kernels=[] if step == "compile" else _kernels(result),
                seconds=time.monotonic() - started,
                has_failed=result.error is not None,
                reasons=dict(result.recipe.reasons),
            )
        return result

    def note_build(self) -> None:
        self._journal.write("building")

    def note_fit(self, kernel: str, workarounds: Sequence[str], detail: str) -> None:
        if self._journal.lists_builds and (kernel, detail) not in self._fitted:
            self._fitted.add((kernel, detail))
            self._journal.write("fitted", kernel=kernel, workarounds=workarounds, detail=detail)


def _kernels(result: Result) -> list[str]:
    if not result.error:
        with suppress(pyopencl.Error):  # a library has none
            names = result.handle.get_info(pyopencl.program_info.KERNEL_NAMES)
            return [name for name in names.split(";") if name]
    return []


def attach(text: str) -> None:
    """Start writing to the journal, which is given as JSON."""
    journal = Journal(*json.loads(text))
    journal.write("imported")
    contexts.state.observer = _Observer(journal)
    questions.attach(journal)
