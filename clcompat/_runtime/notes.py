"""What pyopencl's exceptions gain: the reason for a failed launch, and advice as a note."""

from __future__ import annotations

from typing import Any

import pyopencl

from . import contexts
from .errors import native

_BUILDING = ("clBuildProgram", "clCompileProgram", "clLinkProgram")  # these carry their own advice
_EXPLAINED = ("clEnqueueNDRangeKernel", "clCreateImage")


class _Notes:
    """Stands for Error.__notes__: no call is wrapped, and nothing is done until it is read."""

    def __get__(self, error: pyopencl.Error | None, owner: type) -> list[str]:
        notes = [] if error is None else _advice(error)
        if not notes:
            raise AttributeError("__notes__")
        vars(error)["__notes__"] = notes  # for add_note() to append to
        return notes


def _advice(error: pyopencl.Error) -> list[str]:
    # An exception does not tell which context it came from.
    entries = list(contexts.state.entries.values())
    each = [contexts.state.installed, *(entry.settings for entry in entries)]
    settings = next((found for found in each if found and not found.plain), None)
    from_driver = error.args and isinstance(error.args[0], native._ErrorRecord)
    if settings is None or not from_driver or error.routine in _BUILDING:
        return []
    if _reasons(error):
        return []
    headline = str(error).partition(" - ")[0]
    return [
        f"clcompat: {advice.text}"
        for advice in settings.catalogue.advice
        if not advice.workarounds and advice.explains(headline)
    ]


def _reasons(error: pyopencl.Error) -> str:
    from_driver = error.args and isinstance(error.args[0], native._ErrorRecord)
    if not from_driver or not error.routine.startswith(_EXPLAINED):
        return ""
    from .launch_errors import explanation

    return explanation(error)


def enqueue_nd_range_kernel(
    queue: Any,
    kernel: Any,
    global_work_size: Any,
    local_work_size: Any,
    global_work_offset: Any = None,
    wait_for: Any = None,
    g_times_l: bool = False,
    allow_empty_ndrange: bool = False,
) -> Any:
    """pyopencl's own, with a frame in which a failed launch leaves its sizes."""
    return native.enqueue_nd_range_kernel(
        queue,
        kernel,
        global_work_size,
        local_work_size,
        global_work_offset,
        wait_for,
        g_times_l,
        allow_empty_ndrange,
    )


def attach() -> None:
    error: Any = pyopencl.Error
    error.__notes__ = _Notes()
    plain = error.__str__
    error.__str__ = lambda self: " - ".join(filter(None, [plain(self), _reasons(self)]))
    vars(pyopencl)["enqueue_nd_range_kernel"] = enqueue_nd_range_kernel
