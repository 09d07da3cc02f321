"""Why a sub-buffer or shared virtual memory failed. A driver gives only a code."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from operator import index
from typing import Any

import pyopencl

from .._pyopencl.errors import has_code

_COARSE_BUFFER, _FINE_BUFFER, _FINE_SYSTEM = 1, 2, 4  # builds of pyopencl for 1.2 have no names


def of_sub_buffer(buffer: Any, origin: int | slice, error: pyopencl.Error) -> str:
    """Why the driver refused a sub-buffer that starts here, or ""."""
    if not has_code(error) or error.code != pyopencl.status_code.MISALIGNED_SUB_BUFFER_OFFSET:
        return ""
    start = origin.indices(buffer.size)[0] if isinstance(origin, slice) else index(origin)
    alignment = math.lcm(*map(_alignment, buffer.context.devices))
    before = start - start % alignment
    return (
        f"the sub-buffer starts at byte {start}, and this device needs a multiple of {alignment} "
        f"(device.mem_base_addr_align is in bits). Align it, as at byte {before} or "
        f"{before + alignment}, or give the kernel the whole buffer and an offset"
    )


def _alignment(device: pyopencl.Device) -> int:
    return max(device.mem_base_addr_align // 8, 1)


def of_devices(error: pyopencl.Error, devices: Sequence[pyopencl.Device]) -> Iterator[str]:
    """What these devices lack or demand, as far as it bears on the error."""
    for device in devices:
        name = device.name.strip()
        if error.code == pyopencl.status_code.MISALIGNED_SUB_BUFFER_OFFSET:
            yield f"On {name}, a sub-buffer must start at a multiple of {_alignment(device)} bytes."
        elif "SVM" in error.routine and (lack := _lack_of_svm(device, error.routine)):
            yield f"{name} {lack}"


def _lack_of_svm(device: pyopencl.Device, routine: str) -> str:
    try:
        kinds = int(device.svm_capabilities)
    except (AttributeError, pyopencl.Error):  # it is older than OpenCL 2.0
        kinds = 0
    if not kinds & (_COARSE_BUFFER | _FINE_BUFFER | _FINE_SYSTEM):
        return "has no shared virtual memory (SVM)."
    if routine == "clSVMAlloc":
        return "" if kinds & _FINE_BUFFER else "has only coarse-grained SVM, as from csvm_empty()."
    if not kinds & _FINE_SYSTEM:
        return "cannot share an ordinary array. Its SVM must come from svm_empty() or its kin."
    return ""
