"""The tables of locks that emulated 64-bit atomics take, one for each device of a context.

All launches that may run at the same time must get the same table. Once they have ended, every
lock is free, and any table will do. So a table is let go then, since it keeps its context alive.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any
from weakref import WeakValueDictionary

import pyopencl

from .._pyopencl import checks, waits
from .._pyopencl.errors import native
from .._pyopencl.programs import as_bytes
from .._pyopencl.table import WAITS
from .contexts import state

_BYTES = 4 * (65536 + 1)  # as locks.cl has it; frozen sets rely on at least this
_BACKLOG = 32  # how many launches may pile up before we look which have ended
_TAKER = re.compile(rb"clcompat_(?:hidden|with)_locks_(\d+)_")  # see _features/atomics/passing.py


class Table:
    """One table, as the hidden argument of its launches."""

    def __init__(self, context: Any) -> None:
        checks.require(WAITS)
        flags = pyopencl.mem_flags.READ_WRITE | pyopencl.mem_flags.COPY_HOST_PTR
        self.value = native.Buffer(context, flags, hostbuf=bytes(_BYTES))
        self.events: list[Any] = []  # of the launches that may not have ended
        self._look_at = _BACKLOG

    def launched(self, event: Any) -> None:
        with state.lock:
            self.events.append(event)
            _in_use.add(self)
            if len(self.events) >= self._look_at:
                self.forget_ended()

    def forget_ended(self) -> None:
        complete = pyopencl.command_execution_status.COMPLETE  # a failure is below it
        self.events = [event for event in self.events if waits.status_of(event) > complete]
        self._look_at = _BACKLOG + 2 * len(self.events)


_tables: WeakValueDictionary[tuple[int, int], Table] = WeakValueDictionary()
_in_use: set[Table] = set()


def table_for(queue: Any) -> Table:
    context = queue.context
    key = context.int_ptr, queue.device.int_ptr
    with state.lock:
        table = _tables.get(key)
        if table is None:
            table = _tables[key] = Table(context)
            state.drop_idle_tables = _drop_idle
        return table


def _drop_idle() -> None:
    for table in list(_in_use):
        table.forget_ended()
        if not table.events:
            _in_use.remove(table)


def takers_in(texts: Iterable[str | bytes]) -> tuple[str, ...]:
    """The kernels and the shared functions that take the table, in these sources or binaries."""
    found = set()
    for text in texts:
        data = as_bytes(text) if isinstance(text, str) else text
        for match in _TAKER.finditer(data):
            found.add(data[match.end() : match.end() + int(match[1])].decode(errors="replace"))
    return tuple(sorted(found))
