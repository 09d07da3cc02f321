"""Starting the user's program, with clcompat in each of its Python processes."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..._system.workers import ending, is_crash, show_only
from ..devices.tasks import Address
from . import descendants

_WINDOWS_CTRL_C = 0xC000013A
_INTERRUPTIONS = [signal.SIGINT, signal.SIGTERM]
if sys.platform != "win32":
    _INTERRUPTIONS.append(signal.SIGHUP)


@dataclass(frozen=True)
class Ran:
    status: int  # to exit with
    fault: str = ""  # how it died, if it did
    interrupted: bool = False

    def record(self) -> dict[str, object]:
        return {"program_status": self.status, "program_fault": self.fault}


def environment() -> dict[str, str]:
    """The environment in which each Python process installs clcompat."""
    search = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH", "")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, search))}


def recording(folder: str) -> dict[str, str]:
    """The environment in which a program is recorded into this folder."""
    # Oclgrind would print its report of a bad access once for each work-item.
    return {"OCLGRIND_LOG": os.devnull, **environment(), "CLCOMPAT_RECORD_FOLDER": folder}


def confine(environment: dict[str, str], address: Address, icd: Path | None) -> None:
    """Have a program that starts in this environment see one device alone."""
    for name in ("PYOPENCL_CTX", "PYOPENCL_TEST"):
        environment.pop(name, None)
    if icd:
        show_only(icd, environment)
    environment["CLCOMPAT_RUN_DEVICE"] = ":".join(map(str, address))


def execute(
    command: Sequence[str],
    environment: Mapping[str, str],
    seconds: float | None,
    quiet: bool = False,
    grace: float | None = None,
) -> Ran:
    """Run a program to its end. With `quiet`, its output goes to standard error.

    After `seconds`, it is ended with all that it has started. With `grace`, it is killed that many
    seconds after a signal, which Python cannot heed while it waits for a launch.
    """
    with nullcontext(set[int]()) if seconds is None else descendants.adopting_orphans() as others:
        process = subprocess.Popen(command, env=environment, stdout=sys.stderr if quiet else None)
        with _noticing_signals(process, grace) as noticed:
            if seconds is None:
                status: int | None = process.wait(None)
            else:
                status = descendants.wait_or_end(process, seconds, others)
    if status is None:
        return _failed(f"the program was stopped after {seconds:g} s.")
    if noticed and grace is not None:
        return Ran(128 + noticed[0], interrupted=True)
    if -status in _INTERRUPTIONS:
        return Ran(128 - status, interrupted=True)
    if status == _WINDOWS_CTRL_C:
        return Ran(128 + signal.SIGINT, interrupted=True)
    if not is_crash(status):
        return Ran(status, interrupted=bool(noticed))
    advice = ""
    if not environment.keys() & {"CLCOMPAT_SANITIZE_FOLDER", "CLCOMPAT_RECORD_FOLDER"}:
        advice = " If a kernel is at fault, `clcompat run --sanitize` finds the line."
        if -status == signal.SIGSEGV:
            advice += " `clcompat why SIGSEGV` has another cause."
    return _failed(f"the program crashed ({ending(status)}).", advice)


def _failed(fault: str, advice: str = "") -> Ran:
    tell(f"clcompat: {fault}{advice}")
    return Ran(1, fault)


def tell(line: str) -> None:
    """Print on standard error. If that is closed or full, the program's status still stands."""
    if sys.stderr is None:
        return
    try:
        print(line, file=sys.stderr)
    except OSError:
        # Python would try again as it exits, and then give status 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


@contextmanager
def _noticing_signals(process: subprocess.Popen[bytes], grace: float | None) -> Iterator[list[int]]:
    """Collect the signals that would end this process, and leave the answer to the program."""
    noticed: list[int] = []

    def notice(number: int, _: object) -> None:
        noticed.append(number)
        if number != signal.SIGINT:  # Ctrl-C reaches the program by itself
            process.send_signal(number)
        if grace is not None:
            timer = threading.Timer(grace, process.kill)
            timer.daemon = True
            timer.start()

    # Under nohup, SIGHUP is to stay ignored.
    heeded = [number for number in _INTERRUPTIONS if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, notice) for number in heeded}
    try:
        yield noticed
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
