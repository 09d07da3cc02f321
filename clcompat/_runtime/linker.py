"""clLinkProgram, called directly.

When a link fails, pyopencl's exception releases the program twice. The log is lost with it, and
Intel's driver and rusticl crash soon after.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from typing import Any

import pyopencl

from .errors import native, opencl_error


def _handles(items: Sequence[Any]) -> tuple[int, Any]:
    return len(items), (ctypes.c_void_p * len(items))(*(item.int_ptr for item in items))


def link(
    context: pyopencl.Context,
    devices: Sequence[pyopencl.Device],
    options: bytes,
    units: Sequence[Any],
) -> tuple[Any, pyopencl.Error | None]:
    """The driver's program, if it made one, and the failure, if there was one."""
    # Looking in pyopencl's library finds the loader that it uses, which may be its own copy.
    function = ctypes.CDLL("OpenCL" if os.name == "nt" else native.__file__).clLinkProgram
    function.restype = ctypes.c_void_p
    status = ctypes.c_int32()
    address = function(
        ctypes.c_void_p(context.int_ptr),
        *_handles(devices),
        options,
        *_handles(units),
        None,
        None,
        ctypes.byref(status),
    )
    program = native._Program.from_int_ptr(address, False) if address else None
    return program, opencl_error("", status.value, "clLinkProgram") if status.value else None
