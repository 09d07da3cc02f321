"""Has an unmap wait for its map, on a driver that refuses it until then.

pyopencl unmaps an array when it is dropped, and ends the process if the driver refuses. The map
itself cannot wait instead, since it may follow a user event.
"""

from __future__ import annotations

import weakref
from contextlib import suppress
from functools import cache
from typing import Any

import pyopencl

from .._pyopencl import checks
from .._pyopencl.patching import Function, original, wrap
from .._pyopencl.table import WAITS
from . import contexts, hosts

_events: dict[Any, pyopencl.Event] = {}  # by the MemoryMap of each array that is alive


@cache
def attach() -> None:
    if not checks.obstacle(WAITS):
        wrap("pyopencl._cl:enqueue_map_buffer", _remembering)
        wrap("pyopencl._cl:enqueue_map_image", _remembering)
        wrap("pyopencl._cl:MemoryMap.release", _after_its_map)


def _remembering(plain: Function) -> Function:
    def enqueue_map(queue: Any, *args: Any, **kwargs: Any) -> Any:
        result = plain(queue, *args, **kwargs)
        array, event = result[:2]
        if hosts.of(queue.device).refuses_early_unmap and contexts.is_governed(queue.context):
            _events[array.base] = event
            # This runs before the array lets go of its MemoryMap.
            weakref.finalize(array, _await_map, array.base)
        return result

    return enqueue_map


def _after_its_map(plain: Function) -> Function:
    def release(memory_map: Any, *args: Any, **kwargs: Any) -> Any:
        _await_map(memory_map)
        return plain(memory_map, *args, **kwargs)

    return release


def _await_map(memory_map: Any) -> None:
    if (event := _events.pop(memory_map, None)) is not None:
        with suppress(pyopencl.Error):  # a failed command is for the program's own wait to report
            original("pyopencl._cl:Event.wait")(event)
