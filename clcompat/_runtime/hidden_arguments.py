"""Supplies the arguments that passes have added to kernels.

This is loaded by the first program that has one. Until then, nothing here wraps a launch.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Protocol

import pyopencl

from .._pyopencl import hidden_arguments, launches
from .._pyopencl.errors import native, opencl_error
from .._pyopencl.launch_arguments import Launch
from .contexts import state
from .loop_turns import TurnsCheck


class Supply(Protocol):
    """A hidden argument of one launch."""

    value: Any

    def launched(self, event: Any) -> None:
        """Follow up the launch, which the driver has taken. It may raise."""


def _refuse(launch: Launch) -> Supply:
    """Refuse the launch of a kernel that did not fit the device as it was built."""
    raise opencl_error("", pyopencl.status_code.OUT_OF_RESOURCES, "clEnqueueNDRangeKernel")


LACKS_LOCAL, LACKS_CONSTANT = "clcompat_hidden_local_memory", "clcompat_hidden_constant_memory"
# By the parameter's name, which must start with guards.HIDDEN.
SUPPLIERS: dict[str, Callable[[Launch], Supply]] = {
    LACKS_LOCAL: _refuse,
    LACKS_CONSTANT: _refuse,
    "clcompat_hidden_turns": TurnsCheck,
}

_setting = threading.RLock()  # threads may launch one kernel at once, if they set no arguments
_is_attached = False


def attach() -> None:
    global _is_attached
    with state.lock:
        if not _is_attached:
            hidden_arguments.hide(SUPPLIERS)
            launches.on_launch(_launch, _has_hidden, innermost=True)
            _is_attached = True


def of(kernel: Any) -> tuple[str, ...]:
    """The names of a kernel's hidden arguments."""
    return hidden_arguments.arguments_of(kernel).hidden if _is_attached else ()


def _has_hidden(queue: Any, kernel: Any) -> bool:
    if not isinstance(kernel, native.Kernel) or not isinstance(queue, native.CommandQueue):
        return False  # pyopencl raises its own error
    return not SUPPLIERS.keys().isdisjoint(hidden_arguments.arguments_of(kernel).hidden)


def _launch(launch: Launch, proceed: Callable[[], Any]) -> Any:
    names = hidden_arguments.arguments_of(launch.kernel).hidden
    supplies = {name: SUPPLIERS[name](launch) for name in names if name in SUPPLIERS}
    with _setting:
        for name, supply in supplies.items():
            hidden_arguments.set_hidden(launch.kernel, name, supply.value)
        event = proceed()
    for supply in supplies.values():
        supply.launched(event)
    return event
