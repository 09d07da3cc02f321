"""The temporary folder that holds the user's buffers, and that goes however the command ends."""

from __future__ import annotations

import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has them all


@contextmanager
def folder() -> Iterator[str]:
    """A private folder. While it exists, a signal to end raises SystemExit, so that all is undone.

    Only the first signal does, since a second would cut the undoing short.
    """
    noticed: list[int] = []
    is_removing = False

    def end(number: int, _: object) -> None:
        noticed.append(number)
        if len(noticed) == 1 and not is_removing:
            raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in _ENDINGS if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # nohup
    earlier = {number: signal.signal(number, end) for number in heeded}
    path = os.path.join(tempfile.gettempdir(), f"clcompat-{uuid.uuid4().hex}")
    try:
        os.mkdir(path, 0o700)
        yield path
    finally:
        is_removing = True
        _remove(path)
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if noticed:
        raise SystemExit(128 + noticed[0])


def _remove(path: str) -> None:
    # A child of the program may still be recording. It cannot add to a folder with another name.
    with suppress(OSError):
        os.rename(path, f"{path}-gone")
        path += "-gone"
    shutil.rmtree(path, ignore_errors=True)
