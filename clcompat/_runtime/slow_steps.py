"""Saying on a terminal what a program is doing, when a build or a first launch takes long.

`clcompat run` times each such step from outside the program. Without it, a cold build times itself.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

PATIENCE_SECONDS = 10
STEPS = {
    "build": "building the program at {at} for {device}",
    "compile": "compiling the unit at {at} for {device}",
    "link": "linking the program at {at} for {device}",
    "variant": "building a variant of a kernel to fit {device}, at {at}",
    "create": "creating a kernel at {at}, which this driver compiles only now",
    "launch": "waiting at {at} for the first launch of {kernels} on {device}, which the driver "
    "may be compiling",
}


def is_terminal() -> bool:
    """Whether standard error is one. A program may have closed it, or put anything in its place."""
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):
        return False


def remind_of(step: str, is_worth_telling: Callable[[], bool] = lambda: True) -> threading.Timer:
    """Start a timer that names this step. The caller cancels it at the step's end."""

    def tell() -> None:
        if is_worth_telling():
            with suppress(OSError, ValueError):  # the terminal is gone
                print(f"clcompat: after {PATIENCE_SECONDS:g} s, still {step}.", file=sys.stderr)

    timer = threading.Timer(PATIENCE_SECONDS, tell)
    timer.daemon = True
    with suppress(RuntimeError):  # Python is exiting, or may start no more threads
        timer.start()
    return timer


@contextmanager
def timing_build(at: str, device: str) -> Iterator[None]:
    """Name the build in this block if it takes long. No thread is left: the program may fork."""
    timer = remind_of(STEPS["build"].format(at=at, device=device))
    try:
        yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
