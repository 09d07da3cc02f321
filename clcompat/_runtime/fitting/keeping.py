"""Keeps the arguments of each kernel that may need a variant. A warm start loads only this."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..._pyopencl import checks
from ..._pyopencl.table import ARGUMENTS, LAUNCHES
from .. import hosts, records
from ..contexts import state
from ..records import LastBuild

_ELEMENTWISE = "PYOPENCL_ELWISE_CONTINUE"  # in the source of each such kernel of pyopencl's


def may_need_variants(last: LastBuild) -> bool:
    """pyopencl chooses groups that fit for its elementwise kernels, and launches very many."""
    if not all(last.sources):  # it has none, but a launch may have to be stopped
        return any(hosts.of(device).overruns_local_memory for device in last.devices)
    source = last.source or ""
    is_elementwise = _ELEMENTWISE in source and "constant" not in source and "__local" not in source
    return last.recipe.sees_groups and not is_elementwise


def keep_arguments() -> None:
    with state.lock:
        _attach()


@cache
def _attach() -> None:
    if not (checks.obstacle(ARGUMENTS) or checks.obstacle(LAUNCHES)):
        from ..._pyopencl import kernel_arguments

        kernel_arguments.follow(_may_need_variant)
        kernel_arguments.on_local_memory.append(_check_local_memory)


def _may_need_variant(kernel: Any) -> bool:
    record = records.of_kernel(kernel)
    return bool(record and record.last and may_need_variants(record.last))


def _check_local_memory(kernel: Any) -> None:
    """Have launches looked at first, where the driver would take one that overruns its memory."""
    from ..._pyopencl.launch_arguments import local_memory_of

    record = records.of_kernel(kernel)
    for device in record.last.devices if record and record.last else ():
        if hosts.of(device).overruns_local_memory:
            if local_memory_of(kernel, device) > device.local_mem_size:
                from . import launching

                launching.watch(kernel)
