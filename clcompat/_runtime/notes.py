"""Advice as a note on pyopencl's exceptions, such as those that follow a kernel's bad write."""

from __future__ import annotations

from typing import Any

import pyopencl

from . import contexts
from .errors import native

_BUILDING = ("clBuildProgram", "clCompileProgram", "clLinkProgram")  # these carry their own advice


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
    headline = str(error).partition(" - ")[0]
    return [
        f"clcompat: {advice.text}"
        for advice in settings.catalogue.advice
        if not advice.workarounds and advice.explains(headline)
    ]


def attach() -> None:
    error: Any = pyopencl.Error
    error.__notes__ = _Notes()
