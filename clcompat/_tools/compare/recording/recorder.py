"""Recording the first launches of each kernel, and counting the rest."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import pyopencl

from ...._pyopencl.kernel_arguments import Foreign, Handle, Shared
from ...watching import callers
from ...watching.launches import Call
from . import snapshots
from .archive import Archive, Counters, Launch, digest
from .builds import key_of
from .queues import Queues

LATER = "later"
IGNORED = "ignored"
TOO_LARGE = "too-large"
NO_ROOM = "no-room"


class _LeftOut(Exception):
    """A launch cannot be recorded."""

    def __init__(self, reason: str) -> None:
        self.reason = reason  # an id, for which the report has a sentence


@dataclass
class _Kernel:
    build: str | None
    name: str
    launches: int = 0
    taken: int = 0  # how many of its places in the archive are known to be filled
    misfits: int = 0  # each costs a copy of its memory, so we do not go on trying


class Recorder:
    def __init__(self, archive: Archive) -> None:
        self.queues = Queues()
        self._archive = archive
        self._limits = archive.limits
        self._counters = Counters(archive)
        self._kernels: dict[tuple[str | None, str], _Kernel] = {}
        self._lock = threading.RLock()

    def launch(self, call: Call) -> Any:
        with self._lock:
            identity = key_of(call.kernel), call.kernel.function_name
            kernel = self._kernels.setdefault(identity, _Kernel(*identity))
            kernel.launches += 1
            if reason := self._lasting_reason(kernel):
                call.watch.tally = self._counters.get(reason, kernel.name)
                call.watch.tally[0] += 1
                return call.enqueue()
            try:
                launch, memories = self._begin(call, kernel)
            except _LeftOut as left_out:
                self._count(left_out.reason, kernel)
                return call.enqueue()
            try:
                event = call.enqueue()
            except Exception:
                self._withdraw(launch, kernel, "refused")
                raise
            try:
                self._end(call, event, launch, memories)
            except _LeftOut as left_out:
                self._withdraw(launch, kernel, left_out.reason)
            return event

    def _count(self, reason: str, kernel: _Kernel) -> None:
        if reason in (TOO_LARGE, NO_ROOM):
            kernel.misfits += 1
        self._counters.get(reason, kernel.name)[0] += 1

    def _withdraw(self, launch: Launch, kernel: _Kernel, reason: str) -> None:
        self._archive.withdraw(launch.key)
        kernel.taken -= 1
        self._count(reason, kernel)

    def _lasting_reason(self, kernel: _Kernel) -> str:
        if any(fnmatchcase(kernel.name, pattern) for pattern in self._limits.ignored):
            return IGNORED
        if kernel.build is None:
            return "binary"
        if kernel.misfits >= self._limits.launches:
            return TOO_LARGE
        return LATER if kernel.taken >= self._limits.launches else ""

    def _claim(self, kernel: _Kernel) -> str:
        """Take a place in the archive. Other processes may launch the same kernel."""
        while kernel.taken < self._limits.launches:
            kernel.taken += 1
            if self._archive.claim(key := digest(kernel.build, kernel.name, kernel.taken)):
                return key
        raise _LeftOut(LATER)

    def _begin(self, call: Call, kernel: _Kernel) -> tuple[Launch, list[snapshots.Memory]]:
        unset = Foreign("unset")
        arguments = [call.arguments.get(index, unset) for index in range(call.kernel.num_args)]
        if any(isinstance(given, Shared) for given in arguments):
            raise _LeftOut("svm")
        if any(isinstance(given, Handle) and given.is_pipe for given in arguments):
            raise _LeftOut("pipe")
        if foreign := next((handle for handle in arguments if isinstance(handle, Foreign)), None):
            raise _LeftOut(foreign.what)
        if any(isinstance(handle, Handle) and handle.is_freed for handle in arguments):
            raise _LeftOut("freed")
        if self.queues.open_events:
            raise _LeftOut("user-event")
        try:
            described, memories = snapshots.describe(arguments)
            if sum(memory.size for memory in memories) > self._limits.size:
                raise _LeftOut(TOO_LARGE)
            key = self._claim(kernel)
        except pyopencl.Error:
            raise _LeftOut("unreadable") from None
        extent = {"global": call.global_size, "local": call.local_size, "offset": call.offset}
        launch = Launch(
            key,
            str(kernel.build),
            kernel.launches,
            callers.call_sites(),
            time.time_ns(),
            {"kernel": kernel.name, **extent, "arguments": described},
            [],
            {
                n: start
                for n, memory in enumerate(memories)
                if (start := memory.unwritten_from) is not None
            },
        )
        try:
            self.queues.finish()
            launch = replace(launch, before=self._stored(call, memories, call.wait_for))
        except _LeftOut:
            self._archive.withdraw(key)
            kernel.taken -= 1
            raise
        self._archive.add(launch)  # now, in case it ends the process
        return launch, memories

    def _end(self, call: Call, event: Any, launch: Launch, memories: Any) -> None:
        try:
            event.wait()
        except pyopencl.Error as error:  # the program meets it when it next waits
            self._archive.add(replace(launch, error=str(error)))
        else:
            self._archive.add(replace(launch, after=self._stored(call, memories, ())))

    def _stored(self, call: Call, memories: list[snapshots.Memory], events: Any) -> list[str]:
        try:
            for event in events:
                event.wait()
            readers = [partial(memory.chunks, call.queue) for memory in memories]
            names = self._archive.store(readers, self._limits.size)
        except pyopencl.Error:
            raise _LeftOut("unreadable") from None
        except (OSError, MemoryError):
            raise _LeftOut(NO_ROOM) from None
        if names is None:
            raise _LeftOut(TOO_LARGE)
        return names
