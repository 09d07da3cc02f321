"""The buffer that stands for local memory which does not fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyopencl

from ..._pyopencl.errors import native

MOST_BYTES = 256 << 20

_ATTRIBUTE = "_clcompat_scratch"


class Scratch:
    """That of one queue. It lives as long as the queue, and its launches take turns with it."""

    def __init__(self, queue: Any, size: int) -> None:
        self.buffer = native.Buffer(queue.context, pyopencl.mem_flags.READ_WRITE, size)
        self._size = size
        out_of_order = pyopencl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self._is_in_order = not queue.properties & out_of_order
        self.last_uses: list[Any] = []  # what the next launch must wait for, out of order
        self._may_be_held_back = False

    def is_free_for(self, size: int, wait_for: Sequence[Any]) -> bool:
        """A launch must not wait for one that waits for a user event, which may wait for it."""
        if (
            self._may_be_held_back
            and self.last_uses[0] not in wait_for
            and self.last_uses[0].command_execution_status
            > pyopencl.command_execution_status.RUNNING
        ):
            return False
        return size <= self._size

    def note_use(self, event: Any, has_wait_list: bool) -> None:
        if not self._is_in_order:
            self.last_uses, self._may_be_held_back = [event], has_wait_list


def of(queue: Any, size: int, wait_for: Sequence[Any]) -> Scratch:
    """Scratch of at least this size, for the next launch on the queue."""
    scratch: Scratch | None = getattr(queue, _ATTRIBUTE, None)
    if scratch is None or not scratch.is_free_for(size, wait_for):
        scratch = Scratch(queue, size)
        setattr(queue, _ATTRIBUTE, scratch)
    return scratch
