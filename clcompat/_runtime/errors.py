"""Our failures, as the exceptions that pyopencl's users already catch."""

from __future__ import annotations

from typing import Any

import pyopencl

# pyopencl's compiled half. What we use of it is private, and has no types.
native: Any = pyopencl._cl


class EmulationWarning(UserWarning):
    """A program's doubles are emulated, which is slow. It is given once in a process."""

    __module__ = "clcompat"


def opencl_error(
    message: str,
    code: int = pyopencl.status_code.BUILD_PROGRAM_FAILURE,
    routine: str = "clBuildProgram",
    kind: type[pyopencl.Error] = pyopencl.RuntimeError,
) -> pyopencl.Error:
    printable = message.encode("utf-8", "replace").decode()
    return kind(native._ErrorRecord(msg=printable, code=code, routine=routine))
