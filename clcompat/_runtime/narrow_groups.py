"""Has PoCL run a work-group of width 1 with the code that it makes for groups of any size.

In the code for that one size, the first work-item may run twice. PoCL chooses between the two by a
variable of the environment, which it reads as each launch starts to run. So that variable is set
from such a launch until it has ended. Other launches in that time are right too.

At other times it must be absent, since PoCL 3.0 keeps the first value that it finds.
"""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .._pyopencl import launches

SPECIALISATION = "POCL_WORK_GROUP_SPECIALIZATION"

_SMALL_NUMBERS = math.lcm(*range(2, 65))

_lock = threading.RLock()
_running: deque[Any] = deque()  # the events of narrow launches that may not have ended
_is_attached = False
_is_on = False


def switch_on() -> None:
    """Watch launches from now on, unless the user has chosen the general code for all."""
    global _is_attached, _is_on
    with _lock:
        # This makes room for it: the driver's threads crash if they read a variable as it moves.
        if _is_on or os.environ.setdefault(SPECIALISATION, "1") != "1":
            return
        del os.environ[SPECIALISATION]
        _is_on = True
        if not _is_attached:
            launches.on_narrow_launch(_launch, _running, _may_get_width_one)
            _is_attached = True


@contextmanager
def as_before_afterwards() -> Iterator[None]:
    """Stop watching at the end of the block, if launches were not watched before it."""
    global _is_on
    was_on = _is_on
    try:
        yield
    finally:
        _is_on = was_on


def _may_get_width_one(size: Sequence[int]) -> bool:
    """Whether PoCL may choose groups of width 1 for this global size."""
    if size[0] % 8 == 0:
        return False
    return len(size) > 1 or math.gcd(size[0], _SMALL_NUMBERS) == 1


def _launch(is_narrow: bool, proceed: Callable[[], Any]) -> Any:
    with _lock:
        if not _is_on:
            _running.clear()
            return proceed()
        while _running and _running[0].command_execution_status <= 0:
            _running.popleft()
        if is_narrow or _running:
            os.environ[SPECIALISATION] = "0"
        else:
            os.environ.pop(SPECIALISATION, None)
        try:
            event = proceed()
            if is_narrow:
                _running.append(event)
            return event
        finally:
            if not _running:
                os.environ.pop(SPECIALISATION, None)
