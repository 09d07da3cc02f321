"""Noting, inside the user's program, the start and the end of each step that may take long.

The command times them, since a driver may hold the GIL. A driver may compile in the build, as a
kernel is created (Mesa 22), or on a thread of its own while the program waits for a first launch.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import pyopencl

from ..._pyopencl import checks, launches, programs, waits
from ..._pyopencl.table import BUILDS, LAUNCHES, WAITS
from ..._runtime import contexts, records
from ..watching.callers import call_site
from .journal import Journal

_MOST_LAUNCHES = 1000  # in a row that are not a kernel's first. Then we stop looking at them.
_MOST_CREATIONS = 64  # of kernels from one program, which some make anew for each launch
_CREATIONS = "_clcompat_creations"  # on a program
_LAUNCHED = "_clcompat_launched"  # on a kernel


class _Launched(set[str]):
    """The names of those of a program's kernels that have been launched."""


class Activities:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._numbers = itertools.count()
        self._launches_left = 0
        self._stop_looking: Callable[[], None] | None = None
        self._unawaited: dict[str, str] = {}  # kernels after their first launch, and their devices
        self._sees_launches = not any(map(checks.obstacle, (BUILDS, LAUNCHES, WAITS)))
        if self._sees_launches:
            programs.before_kernel_creation(self._creating)
            waits.around_waits(self._wait, self._unawaited)

    def _begin(self, step: str, **fields: Any) -> int:
        number = next(self._numbers)
        self._journal.write("begin", number=number, step=step, at=call_site(), **fields)
        return number

    @contextmanager
    def _doing(self, step: str, **fields: Any) -> Iterator[None]:
        number = self._begin(step, **fields)
        try:
            yield
        finally:
            self._journal.write("end", number=number)

    @contextmanager
    def building(self, step: str, devices: Sequence[pyopencl.Device]) -> Iterator[None]:
        with self._doing(step, device=devices[0].name.strip()):
            yield
        self._look_at_launches()

    def _creating(self, program: Any, frame: FrameType) -> None:
        """Note a kernel's creation, which starts as `frame` returns.

        Kernel() cannot be wrapped. It has ended when Python next calls or leaves any function.
        """
        count = vars(program)[_CREATIONS] = vars(program).get(_CREATIONS, 0) + 1
        if count > _MOST_CREATIONS or sys.getprofile():
            return
        self._look_at_launches()
        number = self._begin("create")
        has_started = False

        def notice(current: FrameType, event: str, _: object) -> None:
            nonlocal has_started
            if has_started:
                sys.setprofile(None)
                self._journal.write("end", number=number)
            has_started = current is frame and event == "return"

        sys.setprofile(notice)

    def _look_at_launches(self) -> None:
        with contexts.state.lock:
            self._launches_left = _MOST_LAUNCHES
            if self._sees_launches and not self._stop_looking:
                self._stop_looking = launches.on_launch_for_now(self._launch)

    def _launch(self, queue: Any, kernel: Any, proceed: Callable[[], Any]) -> Any:
        if _is_first_launch(kernel):
            self._launches_left = _MOST_LAUNCHES
            name, device = kernel.function_name, queue.device.name.strip()
            with self._doing("launch", kernels=[name], device=device):
                event = proceed()
            self._unawaited[name] = device
            return event
        self._launches_left -= 1
        if self._launches_left <= 0:
            with contexts.state.lock:
                if self._stop_looking:
                    self._stop_looking()
                self._stop_looking = None
        return proceed()

    def _wait(self, proceed: Callable[[], Any]) -> Any:
        """Note the first wait after a first launch. To ask an event instead may block on Mesa."""
        awaited = dict(self._unawaited)
        self._unawaited.clear()
        device = ", ".join(dict.fromkeys(awaited.values()))
        with self._doing("launch", kernels=list(awaited), device=device):
            return proceed()


def _is_first_launch(kernel: Any) -> bool:
    if not isinstance(kernel, pyopencl.Kernel) or hasattr(kernel, _LAUNCHED):
        return False
    setattr(kernel, _LAUNCHED, True)
    record = records.of_kernel(kernel)
    if record is None:
        return False
    launched = record.attached(_Launched) or _Launched()
    record.attach(launched)
    is_first = kernel.function_name not in launched
    launched.add(kernel.function_name)
    return is_first
