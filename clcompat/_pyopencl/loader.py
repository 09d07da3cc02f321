"""The few functions of OpenCL that we call directly, since pyopencl's bindings will not do."""

from __future__ import annotations

import ctypes
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyopencl

from .errors import native, opencl_error

_WINDOWS_LOADER = re.compile(rb"(?<![\w.-])OpenCL(?:-\w+)?\.dll(?=\0)", re.IGNORECASE)


def _handles(items: Sequence[Any]) -> tuple[int, Any]:
    return len(items), (ctypes.c_void_p * len(items))(*(item.int_ptr for item in items))


def _loader() -> ctypes.CDLL:
    """The OpenCL library that pyopencl uses, which may be its own copy."""
    if sys.platform == "win32":
        # Windows searches only the library that is named. So take the name that pyopencl imports,
        # which a wheel may have changed, and the library of that name that is already loaded.
        # A changed name is the longer one: the old one stays in the file, unused.
        names = _WINDOWS_LOADER.findall(Path(native.__file__).read_bytes())
        name = max(names, key=len, default=b"OpenCL.dll").decode()
        find = ctypes.WinDLL("kernel32").GetModuleHandleW
        find.restype = ctypes.c_void_p
        return ctypes.WinDLL(name, handle=find(name))
    return ctypes.CDLL(native.__file__)  # a search in it goes on to the libraries that it needs


def link(
    context: pyopencl.Context,
    devices: Sequence[pyopencl.Device],
    options: bytes,
    units: Sequence[Any],
) -> tuple[Any, pyopencl.Error | None]:
    """Link units. Returns the driver's program if it made one, and the failure if there was one.

    When a link fails, pyopencl's exception releases the program twice. The log is lost with it, and
    Intel's driver and rusticl crash soon after.
    """
    function = _loader().clLinkProgram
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


def program_from_bytes(context: pyopencl.Context, source: bytes) -> Any:
    """Make a program of the driver's from a source in any encoding."""
    function = _loader().clCreateProgramWithSource
    function.restype = ctypes.c_void_p
    status = ctypes.c_int32()
    address = function(
        ctypes.c_void_p(context.int_ptr),
        1,
        ctypes.byref(ctypes.c_char_p(source)),
        ctypes.byref(ctypes.c_size_t(len(source))),
        ctypes.byref(status),
    )
    if status.value:
        raise opencl_error("", status.value, "clCreateProgramWithSource")
    return native._Program.from_int_ptr(address, False)


def build_log(program: Any, device: pyopencl.Device) -> bytes:
    """The log of a program of the driver's, in whatever encoding it has."""
    function = _loader().clGetProgramBuildInfo
    subject = ctypes.c_void_p(program.int_ptr), ctypes.c_void_p(device.int_ptr)
    query, size = int(pyopencl.program_build_info.LOG), ctypes.c_size_t()
    function(*subject, query, ctypes.c_size_t(0), None, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    function(*subject, query, size, log, None)
    return log.value
