"""Supplies the arguments that passes have added to kernels.

This is loaded by the first program that has one. Until then, nothing here wraps a launch.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Protocol

import pyopencl

from .._pyopencl import hidden_arguments, launches
from .._pyopencl.errors import native, opencl_error
from .._pyopencl.launch_arguments import Launch
from . import hidden_names
from .contexts import state
from .guards import LOCKS
from .loop_turns import TurnsCheck


class Supply(Protocol):
    """A hidden argument of one launch."""

    value: Any

    def launched(self, event: Any) -> None:
        """Follow up the launch, which the driver has taken. It may raise."""


def _refuse(launch: Launch) -> Supply:
    """Refuse the launch of a kernel that did not fit the device as it was built."""
    raise opencl_error("", pyopencl.status_code.OUT_OF_RESOURCES, "clEnqueueNDRangeKernel")


def _table_of_locks(launch: Launch) -> Supply:
    from .atomic_locks import table_for

    return table_for(launch.queue)


LACKS_LOCAL, LACKS_CONSTANT = "clcompat_hidden_local_memory", "clcompat_hidden_constant_memory"
# By the start of the parameter's name, which must start with guards.HIDDEN.
SUPPLIERS: dict[str, Callable[[Launch], Supply]] = {
    LACKS_LOCAL: _refuse,
    LACKS_CONSTANT: _refuse,
    "clcompat_hidden_turns": TurnsCheck,
    LOCKS: _table_of_locks,
}

_setting = threading.RLock()  # threads may launch one kernel at once, if they set no arguments
_is_attached = False


def attach() -> None:
    global _is_attached
    with state.lock:
        if not _is_attached:
            hidden_arguments.hide(SUPPLIERS, partial(hidden_names.in_program, LOCKS))
            launches.on_launch(_launch, _has_hidden, innermost=True)
            _is_attached = True


def of(kernel: Any) -> tuple[str, ...]:
    """The names of a kernel's hidden arguments."""
    return hidden_arguments.arguments_of(kernel).hidden if _is_attached else ()


def _has_hidden(queue: Any, kernel: Any) -> bool:
    if not isinstance(kernel, native.Kernel) or not isinstance(queue, native.CommandQueue):
        return False  # pyopencl raises its own error
    return any(map(_supplier_of, hidden_arguments.arguments_of(kernel).hidden))


@lru_cache(maxsize=1024)
def _supplier_of(name: str) -> Callable[[Launch], Supply] | None:
    return next((found for start, found in SUPPLIERS.items() if name.startswith(start)), None)


def _launch(launch: Launch, proceed: Callable[[], Any]) -> Any:
    names = hidden_arguments.arguments_of(launch.kernel).hidden
    supplies = {name: supplier(launch) for name in names if (supplier := _supplier_of(name))}
    with _setting:
        for name, supply in supplies.items():
            hidden_arguments.set_hidden(launch.kernel, name, supply.value)
        event = proceed()
    for supply in supplies.values():
        supply.launched(event)
    return event
