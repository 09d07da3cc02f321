"""Our failures, as the exceptions that pyopencl's users already catch."""

from __future__ import annotations

from typing import Any

import pyopencl

# pyopencl's compiled half. What we use of it is private, and has no types.
native: Any = pyopencl._cl


def opencl_error(
    message: str,
    code: int = pyopencl.status_code.BUILD_PROGRAM_FAILURE,
    routine: str = "clBuildProgram",
    kind: type[pyopencl.Error] = pyopencl.RuntimeError,
) -> pyopencl.Error:
    printable = message.encode("utf-8", "replace").decode()
    return kind(native._ErrorRecord(msg=printable, code=code, routine=routine))
