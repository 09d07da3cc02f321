"""The half of `clcompat run --sanitize` that runs inside the user's program."""

from __future__ import annotations

from typing import Any

import pyopencl

from .. import contexts
from . import dtypes
from .instrumenting import Instrumenter
from .records import Folder


def attach(path: str) -> None:
    """Findings go to this folder, which the command reads."""
    folder = Folder(path)
    instrumenter = Instrumenter(folder)
    contexts.state.instrument = instrumenter.rebuild
    dtypes.attach(folder, instrumenter.kernels)
    name = "choose_devices" if hasattr(pyopencl, "choose_devices") else "create_some_context"
    plain = getattr(pyopencl, name)

    def choose(*_: Any, **__: Any) -> Any:
        """The program's own choice is of a device that it no longer sees."""
        return plain(interactive=False, answers=["0"])

    vars(pyopencl)[name] = choose
