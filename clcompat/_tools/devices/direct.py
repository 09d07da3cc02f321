"""Loading one driver with no ICD loader, which tells why a loader would pass it over."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from typing import Any

if sys.platform == "win32":
    _open, _prototype = ctypes.WinDLL, ctypes.WINFUNCTYPE
else:
    _open, _prototype = ctypes.CDLL, ctypes.CFUNCTYPE

_GET_PLATFORM_INFO, _GET_DEVICE_IDS, _GET_DEVICE_INFO = 1, 2, 3  # places in the dispatch table
_PLATFORM_NAME, _DEVICE_NAME, _ALL_DEVICES = 0x0902, 0x102B, 0xFFFFFFFF
_MOST = 64


def platforms(library: str) -> Iterator[tuple[str, list[str]]]:
    """The name of each platform, with those of its devices. Raises OSError if it is no driver."""
    loaded = _open(library, winmode=0)  # Windows then searches PATH, as it does for the loader
    if not hasattr(loaded, "clGetExtensionFunctionAddress"):
        raise OSError("it is not an OpenCL driver, since it lacks clGetExtensionFunctionAddress")
    loaded.clGetExtensionFunctionAddress.restype = ctypes.c_void_p
    address = loaded.clGetExtensionFunctionAddress(b"clIcdGetPlatformIDsKHR")
    if not address:
        raise OSError("it is not an OpenCL driver, since it lacks clIcdGetPlatformIDsKHR")
    for platform in _handles(_prototype(ctypes.c_int32)(address)):
        kinds = ctypes.c_uint64(_ALL_DEVICES)
        devices = _handles(_method(platform, _GET_DEVICE_IDS), platform, kinds)
        names = [_name(device, _GET_DEVICE_INFO, _DEVICE_NAME) for device in devices]
        yield _name(platform, _GET_PLATFORM_INFO, _PLATFORM_NAME), names


def _method(handle: ctypes.c_void_p, index: int) -> Any:
    """A function of the dispatch table, to which the first field of every handle points."""
    table = ctypes.cast(handle, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    return _prototype(ctypes.c_int32)(table[index])


def _handles(function: Any, *arguments: Any) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * _MOST)(), ctypes.c_uint32()
    if function(*arguments, _MOST, handles, ctypes.byref(count)):
        return []
    return [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _name(handle: ctypes.c_void_p, method: int, query: int) -> str:
    name = ctypes.create_string_buffer(1024)
    _method(handle, method)(handle, query, ctypes.c_size_t(len(name)), name, None)
    return name.value.decode("utf-8", "replace").strip()
