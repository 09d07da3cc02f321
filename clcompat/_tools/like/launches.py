"""Refuses the launches that the recorded device would, with the errors of a driver."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import pyopencl

from ..._devices.profile import DeviceProfile, takes_uneven_groups
from ..._pyopencl.errors import native, opencl_error
from ..._pyopencl.launch_arguments import Launch, Sizes
from ..._pyopencl.launches import on_launch
from ..._pyopencl.patching import original
from ..._runtime import narrow_groups
from ..._runtime.contexts import state
from ..._runtime.fitting.shapes import chosen_group
from . import memory

_STATUS = pyopencl.status_code
_INFO = pyopencl.kernel_work_group_info
_WIDE = 64  # below this, we may choose groups of width 1 where narrow_groups expects none


def attach(record: DeviceProfile) -> None:
    """Subscribe. This must be the first innermost subscriber, which is next to the driver."""
    memory.attach()
    on_launch(partial(_launch, record), _is_well_formed, innermost=True)
    if _is_too_large(record, [_WIDE]):
        os.environ.setdefault(narrow_groups.SPECIALISATION, "0")


def _is_well_formed(queue: Any, kernel: Any) -> bool:
    """Otherwise pyopencl raises its own error."""
    return isinstance(kernel, native.Kernel) and isinstance(queue, native.CommandQueue)


def _refusal(code: int) -> pyopencl.Error:
    kind = pyopencl.RuntimeError if code == _STATUS.OUT_OF_RESOURCES else pyopencl.LogicError
    return opencl_error("", code, "clEnqueueNDRangeKernel", kind)


def _launch(record: DeviceProfile, launch: Launch, proceed: Callable[[], Any]) -> Any:
    queue, kernel = launch.queue, launch.kernel
    if state.instrument:  # the sanitizer must see the launch itself, and no variant
        return proceed()
    try:
        total, group, _ = launch.sizes()
    except (TypeError, ValueError):
        return proceed()
    is_malformed = group is not None and (len(group) != len(total) or min(group, default=0) < 1)
    if is_malformed or not 1 <= len(total) <= 3 or min(total) < 1:
        return proceed()  # the driver refuses it, or it has no work
    required = kernel.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, queue.device)
    if group or any(required):
        _check_group(record, total, group or required[: len(total)])
    if record.local_mem_size is not None:
        if memory.exceeds_local(queue, kernel, record.local_mem_size):
            raise _refusal(_STATUS.OUT_OF_RESOURCES)
    room, most = record.max_constant_buffer_size, record.max_constant_args
    if (room, most) != (None, None) and memory.exceeds_constant(kernel, room, most):
        raise _refusal(_STATUS.OUT_OF_RESOURCES)
    if group or any(required) or not _is_too_large(record, total):
        return proceed()
    # The real driver might choose a group that the recorded device cannot have.
    group = chosen_group(kernel, queue.device, total)[: len(total)]
    chosen = launch._replace(local_work_size=group, g_times_l=False)
    return original("pyopencl._cl:enqueue_nd_range_kernel")(*chosen)


def _has_too_many(record: DeviceProfile, group: Sizes) -> bool:
    return record.max_work_group_size is not None and math.prod(group) > record.max_work_group_size


def _is_too_long(record: DeviceProfile, group: Sizes) -> bool:
    limits = record.max_work_item_sizes or ()
    return any(size > limit for size, limit in zip(group, limits, strict=False))


def _is_too_large(record: DeviceProfile, group: Sizes) -> bool:
    return _has_too_many(record, group) or _is_too_long(record, group)


def _check_group(record: DeviceProfile, total: Sizes, group: Sizes) -> None:
    if _has_too_many(record, group):
        raise _refusal(_STATUS.INVALID_WORK_GROUP_SIZE)
    if _is_too_long(record, group):
        raise _refusal(_STATUS.INVALID_WORK_ITEM_SIZE)
    is_uneven = any(whole % size for whole, size in zip(total, group, strict=True))
    if is_uneven and takes_uneven_groups(record) is False:
        raise _refusal(_STATUS.INVALID_WORK_GROUP_SIZE)
