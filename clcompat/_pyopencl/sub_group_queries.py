"""Kernel.get_sub_group_info and its constants, for a pyopencl that was built without them.

The wheel for macOS is built for OpenCL 1.2, and the query came with 2.1.
"""

from __future__ import annotations

from typing import Any, NoReturn

import pyopencl

from .errors import opencl_error
from .patching import replace

_QUERIES = {  # as in CL/cl.h
    "MAX_SUB_GROUP_SIZE_FOR_NDRANGE": 0x2033,
    "SUB_GROUP_COUNT_FOR_NDRANGE": 0x2034,
    "LOCAL_SIZE_FOR_SUB_GROUP_COUNT": 0x11B8,
    "MAX_NUM_SUB_GROUPS": 0x11B9,
    "COMPILE_NUM_SUB_GROUPS": 0x11BA,
}
_ROUTINE = "clGetKernelSubGroupInfo"


def supply() -> None:
    """Add the constants, and a method that fails as a driver without sub-groups does."""
    for name, number in _QUERIES.items():
        replace(f"pyopencl._cl:kernel_sub_group_info.{name}", number)
    replace("pyopencl._cl:Kernel.get_sub_group_info", get_sub_group_info)


def get_sub_group_info(kernel: Any, device: Any, param: int, input_value: Any = None) -> NoReturn:
    """What the kernel's sub-groups are like. `param` is one of kernel_sub_group_info."""
    if param in _QUERIES.values():
        code = pyopencl.status_code.INVALID_OPERATION
        problem = (
            "this pyopencl was built for OpenCL 1.2, and cannot ask a driver about sub-groups. "
            "clcompat answers only for those that it emulates, in a program built from source. "
            "Have a kernel store get_max_sub_group_size() and get_num_sub_groups()."
        )
    else:
        code = pyopencl.status_code.INVALID_VALUE
        problem = "param must be one of kernel_sub_group_info."
    raise opencl_error(problem, code, _ROUTINE, pyopencl.LogicError)
