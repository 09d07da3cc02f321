"""Processes for drivers to run in, so that a crash or a hang is a result and not the end.

A worker is a new Python that imports what it is asked to call, and never the program's `__main__`.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, ParamSpec, Self, TypeVar

from . import forks
from .errors import ConfigError

P = ParamSpec("P")
R = TypeVar("R")

_START = (
    "import pickle, sys; sys.path[:], folder = pickle.load(sys.stdin.buffer); "
    f"import {__name__} as workers; workers.serve(folder)"
)
_READY = b"clcompat's worker is ready\n"  # what Python's start-up prints comes before it
_UNTIMED, _TIMED = b"untimed", b"timed"  # messages that come before an answer
_START_SECONDS = 120  # Python's own start does not count against the driver
_LAST_GRACE_SECONDS = 10  # after its time limit, a worker whose parent is gone ends itself
_TICK_SECONDS = 0.5  # all that counts of a time in which the job was suspended
_NO_CAUSE = re.compile(r"\s*$|\[\d+\]: |Callstack")  # Intel's compiler prints its stack
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
_WINDOWS_ERROR = 0xC0000000
_WINDOWS_CRASHES = {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC0000094: "integer division by zero",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "abort",
}


_calls_in_hand: list[tuple[IO[bytes], float]] = []  # in a worker: the answers' pipe, and the limit


class DriverFault(Exception):
    """The driver crashed, hung, or raised where it should not."""


class Hang(DriverFault):
    pass


class Crash(DriverFault):
    """The process ended by itself. One that was killed or did not start is a plain DriverFault."""


def show_only(icd: Path, environment: MutableMapping[str, str]) -> None:
    """Have a process with this environment see only the driver that the file registers."""
    from .icd import loaders

    loader, named = loaders.current(), str(icd.absolute() if icd.exists() else icd)
    library = loader.read(icd).library if icd.suffix == ".icd" else named
    beside = os.path.join(os.path.dirname(named), library)
    if not loader.wheels and beside != library and os.path.isfile(beside):
        named = library = beside  # only the wheel's loader finds a wheel's driver by its bare name
    environment["OCL_ICD_VENDORS"] = named
    environment.pop("OCL_ICD_FILENAMES", None)
    if loader.is_khronos:  # it finds nothing in what is not a folder, but loads a named library
        environment["OCL_ICD_FILENAMES"] = library


def is_crash(status: int) -> bool:
    """Whether an exit status is that of a signal, or on Windows that of an exception."""
    return status < 0 or status >= _WINDOWS_ERROR


def ending(status: int) -> str:
    """How a process ended, for a status as subprocess gives it."""
    if status >= _WINDOWS_ERROR:
        return f"{_WINDOWS_CRASHES.get(status, 'exception')} 0x{status:X}"
    with suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"


class Worker:
    """Runs functions in one other process, and starts a new one when that is lost."""

    def __init__(self, seconds: float, icd: Path | None) -> None:
        self._seconds = seconds
        self._icd = icd
        self._running: tuple[subprocess.Popen[bytes], SimpleQueue[bytes]] | None = None
        self._timed_since: float | None = None
        self.folder = Path(tempfile.mkdtemp(prefix="clcompat-"))  # for its temporary files
        self._remove_folder = weakref.finalize(self, _remove, self.folder, os.getpid())
        self.environment: Mapping[str, str] = os.environ

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        self._remove_folder()

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        return self.call_within(1, function, *args, **kwargs)

    def call_within(
        self, share: float, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Call the function in the other process, with this share of the time limit."""
        seconds = self._seconds * share
        self._timed_since = None
        try:
            if not self._running:
                self._start()
            self._timed_since = time.monotonic()
            self._send(pickle.dumps((seconds, function, args, kwargs)))
            result: R = self._answer(seconds)
        except (EOFError, ConnectionError):
            since = self._timed_since
            is_overdue = since and time.monotonic() - since > seconds + _LAST_GRACE_SECONDS
            how = ending(self.stop(grace=5))
            if is_overdue:  # so it has ended itself
                raise DriverFault("the job was suspended for longer than the time limit") from None
            said = (self.folder / "output").read_text("utf-8", "replace").split("\n")
            last_words = [line.strip()[:200] for line in said if not _NO_CAUSE.match(line)][-1:]
            if since is None:  # no driver has been asked anything
                summary = f"another Python did not start ({how})"
                raise DriverFault(": ".join([summary, *last_words])) from None
            kind = DriverFault if how in _FROM_OUTSIDE else Crash
            raise kind(": ".join([f"the driver crashed ({how})", *last_words])) from None
        return result

    def stop(self, grace: float = 0) -> int:
        """End the process, and return its exit status."""
        if not self._running:
            return 0
        (process, _), self._running = self._running, None
        try:
            process.wait(grace)
        except subprocess.TimeoutExpired:  # some drivers hang or crash as they unload
            _kill(process)
        assert process.stdin
        forks.release(process.stdin.fileno())
        with suppress(OSError):
            process.stdin.close()
        return process.wait()

    def _start(self) -> None:
        environment = dict(self.environment)
        if self._icd:
            show_only(self._icd, environment)
        (self.folder / "output").write_bytes(b"")
        with open(self.folder / "output", "ab") as output:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=environment,
                cwd=None if _has_working_directory() else self.folder,
                # Ctrl-C is for the program, which may go on. The worker ends when that does.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert process.stdin
        forks.withhold(process.stdin.fileno())
        answers: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_receive, args=[process.stdout, answers], daemon=True).start()
        self._running = process, answers
        self._send((_module_folders(), str(self.folder)))
        self._answer(_START_SECONDS)

    def _send(self, message: object) -> None:
        assert self._running and self._running[0].stdin
        _write(self._running[0].stdin, message)

    def _answer(self, seconds: float) -> Any:
        assert self._running
        messages, message = self._running[1], _TIMED
        try:
            while message in (_TIMED, _UNTIMED):
                if message == _TIMED:
                    message = _next_within(messages, seconds)
                else:
                    message = messages.get()
                    self._timed_since = time.monotonic()
        except Empty:
            self.stop()
            raise Hang(f"the driver hung (no answer within {seconds:g} s)") from None
        answer = pickle.loads(message)
        if isinstance(answer, ConfigError | DriverFault):
            raise answer
        return answer


def _has_working_directory() -> bool:
    """False if it has been deleted, or is another user's."""
    try:
        return os.access(os.getcwd(), os.X_OK)
    except OSError:
        return False


def _module_folders() -> list[str]:
    found = sys.path if _has_working_directory() else filter(os.path.isabs, sys.path)
    return [os.path.abspath(folder) for folder in found]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End a worker, with any linker that its driver has started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _next_within(answers: SimpleQueue[bytes], seconds: float) -> bytes:
    """Raises Empty after so many seconds in which this process was not suspended."""
    while seconds > _TICK_SECONDS:
        with suppress(Empty):
            return answers.get(timeout=_TICK_SECONDS)
        seconds -= _TICK_SECONDS
    return answers.get(timeout=seconds)


def _write(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _forward(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    """Put each message of the pipe into the queue, until the other end is closed."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))


def _receive(pipe: IO[bytes], answers: SimpleQueue[bytes]) -> None:
    """Read a worker's answers. The last is empty, and so raises EOFError as it is unpickled."""
    with pipe:
        if any(line.endswith(_READY) for line in pipe):
            _forward(pipe, answers)
    answers.put(b"")


def _end_with_parent(pipe: IO[bytes], calls: SimpleQueue[bytes], folder: str) -> None:
    """Read the calls. Exit when the parent does, since it then cannot stop a worker that hangs."""
    _forward(pipe, calls)
    _leave(folder)


def _leave(folder: str) -> None:
    """End a worker whose parent is gone, and remove its files."""
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def serve(folder: str) -> None:
    """The worker's side. What the driver prints goes to the file that is its standard error."""
    requests, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_end_with_parent, args=[requests, calls, folder], daemon=True).start()
    tempfile.tempdir = folder  # so that what a crash leaves behind is removed
    try:
        answers.write(_READY)
        _write(answers, pickle.dumps(None))
        while True:
            _write(answers, _answer_to(calls.get(), answers))
    except OSError:
        _leave(folder)


@contextmanager
def untimed() -> Iterator[None]:
    """In a worker, suspend the call's time limit for a wait that is not the driver's."""
    if not _calls_in_hand:
        yield
        return
    [(answers, seconds)] = _calls_in_hand
    faulthandler.cancel_dump_traceback_later()
    _write(answers, _UNTIMED)
    try:
        yield
    finally:
        _write(answers, _TIMED)
        _end_after(seconds)


def _end_after(seconds: float) -> None:
    """This needs no GIL, which a driver that hangs may hold."""
    faulthandler.dump_traceback_later(seconds + _LAST_GRACE_SECONDS, exit=True)


def _answer_to(call: bytes, answers: IO[bytes]) -> bytes:
    os.ftruncate(2, 0)
    try:
        seconds, function, args, kwargs = pickle.loads(call)
        _calls_in_hand.append((answers, seconds))
        _end_after(seconds)
        return pickle.dumps(function(*args, **kwargs))
    except ConfigError as error:
        return pickle.dumps(error)
    except Exception as error:
        return pickle.dumps(DriverFault(f"{type(error).__name__}: {error}"))
    finally:
        _calls_in_hand.clear()
        faulthandler.cancel_dump_traceback_later()
