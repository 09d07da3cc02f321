"""Ending a program together with every process that it has started.

The program stays in our process group, so that Ctrl-C, Ctrl-Z and the terminal's input reach it.
Its children may also leave any group. So they are found by their parents.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_GRACE_SECONDS = 1  # between SIGTERM and SIGKILL
_TICK_SECONDS = 0.5  # how long an orphan that has ended may stay a zombie
_PR_SET_CHILD_SUBREAPER = 36


def wait_or_end(process: subprocess.Popen[bytes], seconds: float, others: set[int]) -> int | None:
    """The program's status, or None if it ran out of time and was ended with its descendants.

    `others` are the children of this process that are not the program's.
    """
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, _TICK_SECONDS))
        _reap_orphans({process.pid, *others})
    if sys.platform == "win32":
        with suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        _end_descendants(others)
    process.kill()
    process.wait()
    _reap_orphans(others)
    return None


@contextmanager
def adopting_orphans() -> Iterator[set[int]]:
    """On Linux, become the parent of each descendant that loses its own.

    Gives the children that this process has already.
    """
    if sys.platform == "win32":
        yield set()
        return
    _set_subreaper(1)
    try:
        yield {pid for pid, parent in _parents().items() if parent == os.getpid()}
    finally:
        _set_subreaper(0)


def _set_subreaper(value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(value), 0, 0, 0)


def _reap_orphans(spared: set[int]) -> None:
    if sys.platform == "linux":
        with suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if ended.si_pid in spared:
                    return
                os.waitpid(ended.si_pid, 0)


def _end_descendants(others: set[int]) -> None:
    found = _descendants(others, set())
    _send(signal.SIGTERM, found)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (found := _descendants(others, found)) and time.monotonic() < deadline:
        time.sleep(0.02)
    # A process that is stopped can start no other while we look.
    stopped: set[int] = set()
    while running := _descendants(others, found | stopped) - stopped:
        stopped |= running
        if not _send(signal.SIGSTOP, running):
            break
    _send(signal.SIGKILL, stopped)
    deadline = time.monotonic() + _GRACE_SECONDS
    while stopped & _parents().keys() and time.monotonic() < deadline:
        time.sleep(0.02)


def _send(number: int, pids: Iterable[int]) -> bool:
    """Signal these processes. Returns whether any was reached: another user's cannot be."""
    is_reached = False
    for pid in pids:
        with suppress(PermissionError):
            with suppress(ProcessLookupError):
                os.kill(pid, number)
            is_reached = True
    return is_reached


def _descendants(others: set[int], known: set[int]) -> set[int]:
    """The live processes below this one. Those that are `known` count wherever they are now."""
    parents = _parents()
    found = {os.getpid()} | (known & parents.keys())
    while more := {pid for pid, parent in parents.items() if parent in found} - found - others:
        found |= more
    return found - {os.getpid()}


def _parents() -> dict[int, int]:
    """The parent of each process that has not ended."""
    rows = _rows_of_proc() if sys.platform == "linux" else _rows_of_ps()
    return {pid: parent for pid, parent, is_zombie in rows if not is_zombie}


def _rows_of_proc() -> Iterator[tuple[int, int, bool]]:
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            # A process whose first thread has ended shows as a zombie, while its others run.
            yield int(folder.name), int(fields[1]), fields[0] == b"Z" and int(fields[17]) <= 1


def _rows_of_ps() -> Iterator[tuple[int, int, bool]]:
    command = ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listing:
        for pid, parent, state in map(str.split, listing.communicate()[0].splitlines()):
            if int(pid) != listing.pid:
                yield int(pid), int(parent), state.startswith("Z")
