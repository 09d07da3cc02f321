"""Why a launch or an image failed, with the numbers. A driver gives only a code."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyopencl

from .._pyopencl import kernel_arguments
from .._pyopencl.errors import has_code, native
from .._pyopencl.kernel_arguments import Argument, Handle, Shared
from .._pyopencl.launch_arguments import Launch, Sizes, local_memory_of
from . import contexts, records

_STATUS = pyopencl.status_code
_INFO = pyopencl.kernel_work_group_info
OF_THE_GROUP = (_STATUS.INVALID_WORK_GROUP_SIZE, _STATUS.INVALID_WORK_ITEM_SIZE)
OF_LIMITS = (*OF_THE_GROUP, _STATUS.OUT_OF_RESOURCES, _STATUS.MEM_OBJECT_ALLOCATION_FAILURE)
_OF_AN_IMAGE = (
    *(_STATUS.IMAGE_FORMAT_NOT_SUPPORTED, _STATUS.INVALID_IMAGE_FORMAT_DESCRIPTOR),
    _STATUS.INVALID_OPERATION,  # PoCL's
)
_ACCESS = pyopencl.mem_flags.READ_ONLY | pyopencl.mem_flags.WRITE_ONLY


@dataclass(frozen=True)
class Reason:
    text: str
    limit: str = ""  # the property of the device that is at stake, if a program could ask for it


def _shape(numbers: Sizes) -> str:
    return f"({', '.join(map(str, numbers))})"


def of_group(kernel: Any, device: Any, total: Sizes, group: Sizes | None) -> Iterator[Reason]:
    """The reasons why a work-group of this shape does not suit the kernel."""
    name = kernel.function_name
    required = list(kernel.get_work_group_info(_INFO.COMPILE_WORK_GROUP_SIZE, device))
    if any(required) and [*(group or ()), 1, 1, 1][:3] != required:
        given = f"the local size {_shape(group)}" if group else "a local size of None"
        yield Reason(f"{given} contradicts reqd_work_group_size{_shape(required)} of {name}")
    if not group:
        return
    if math.prod(group) > device.max_work_group_size:
        most = device.max_work_group_size
        yield Reason(f"{_groups_of(group)}, and this device allows at most {most}", "group")
    elif any(size > limit for size, limit in zip(group, device.max_work_item_sizes, strict=False)):
        limits = _shape(device.max_work_item_sizes)
        yield Reason(f"the local size {_shape(group)} exceeds this device's {limits}", "group")
    # Sizes that an iterator gave are used up.
    if all(group) and any(whole % size for whole, size in zip(total, group, strict=False)):
        rounded = [-(-whole // size) * size for whole, size in zip(total, group, strict=True)]
        yield Reason(
            f"the local size {_shape(group)} does not divide the global size {_shape(total)}; "
            f"round that up to {_shape(rounded)}, and test the index in the kernel"
        )


def _groups_of(group: Sizes) -> str:
    return f"the local size {_shape(group)} makes groups of {math.prod(group)} work-items"


def of_heavy_kernel(kernel: Any, device: Any, group: Sizes | None) -> Iterator[Reason]:
    """A reason for when there is no other. Drivers run larger groups than they promise."""
    most = kernel.get_work_group_info(_INFO.WORK_GROUP_SIZE, device)
    if group and most < math.prod(group):
        promise = f"the driver promises only {most} for {kernel.function_name}"
        yield Reason(f"{_groups_of(group)}, and {promise}", "group")


def buffer_sizes(arguments: Mapping[int, Argument]) -> dict[int, int]:
    sizes = {}
    for index, given in arguments.items():
        if isinstance(given, Shared):
            sizes[index] = given.size
        elif isinstance(given, Handle) and given.kind is native.MemoryObject and not given.is_freed:
            sizes[index] = given.open().size
    return sizes


def constant_parameters(kernel: Any) -> list[int] | None:
    """Their indices, or None if the driver has not kept the facts of the kernel's parameters."""
    query = pyopencl.kernel_arg_info.ADDRESS_QUALIFIER
    constant = pyopencl.kernel_arg_address_qualifier.CONSTANT
    try:
        return [at for at in range(kernel.num_args) if kernel.get_arg_info(at, query) == constant]
    except pyopencl.Error:
        return None


def of_constant_memory(
    kernel: Any, device: Any, arguments: Mapping[int, Argument]
) -> Iterator[Reason]:
    """A reason if the kernel's constant arguments are too many, or they or its tables too large."""
    name, indices = kernel.function_name, constant_parameters(kernel) or []
    sizes = buffer_sizes(arguments)
    needed = sum(sizes.get(index, 0) for index in indices)
    if needed > device.max_constant_buffer_size:
        room = device.max_constant_buffer_size
        yield Reason(
            f"{name} is given {needed} bytes of constant memory, and this device has {room}",
            "constant",
        )
    if (in_tables := _bytes_in_tables(kernel)) > device.max_constant_buffer_size:
        room = device.max_constant_buffer_size
        yield Reason(
            f"{name} reads {in_tables} bytes of constant tables, and this device has {room}",
            "constant",
        )
    if len(indices) > device.max_constant_args:
        most = device.max_constant_args
        yield Reason(
            f"{name} has {len(indices)} constant arguments, and this device allows {most}",
            "constant",
        )


def may_lack_constant_memory(kernel: Any, device: Any, arguments: Mapping[int, Argument]) -> bool:
    """Whether the kernel's constant arguments are beyond a limit, or would be if all were such."""
    if any(of_constant_memory(kernel, device, arguments)):
        return True
    if constant_parameters(kernel) is not None or not _mentions_constant(kernel):
        return False
    sizes = buffer_sizes(arguments)
    room, most = int(device.max_constant_buffer_size), int(device.max_constant_args)
    return sum(sizes.values()) > room or len(sizes) > most


def _mentions_constant(kernel: Any) -> bool:
    """Whether the kernel's program may use constant memory, as far as we can tell unparsed."""
    record = records.of_kernel(kernel)
    sources = record.last.sources if record and record.last else ()
    return any(
        last and ("constant" in last.recipe.source or last.recipe.headers) for last in sources
    )


def _bytes_in_tables(kernel: Any) -> int:
    if not _mentions_constant(kernel):
        return 0
    from . import declared_memory  # which loads the front end

    use = declared_memory.of(kernel)
    return use.constant_bytes if use else 0


def of_local_memory(kernel: Any, device: Any, in_arguments: int = 0) -> Iterator[Reason]:
    """A reason if the kernel needs too much. rusticl leaves out `in_arguments`."""
    needed = max(local_memory_of(kernel, device), in_arguments)
    if needed > device.local_mem_size:
        yield Reason(
            f"{kernel.function_name} needs {needed} bytes of local memory, and this device has "
            f"{device.local_mem_size}",
            "local",
        )


def channel_name(code: int) -> str:
    return str(native.channel_type.to_string(code, "%d"))


def _format(form: Any) -> tuple[str, str]:
    order = native.channel_order.to_string(form.channel_order, "%d")
    return order, channel_name(form.channel_data_type)


def of_image(context: Any, flags: int, form: Any, kind: int) -> Iterator[Reason]:
    """The reasons why the context has no image of this format."""
    if not any(device.image_support for device in context.devices):
        yield Reason("this device has no images", "images")
        return
    access: Any = flags & _ACCESS or pyopencl.mem_flags.READ_WRITE
    listed = native.get_supported_image_formats(context, access, kind)
    order, channels = wanted = _format(form)
    if wanted not in (formats := sorted(set(map(_format, listed)))):
        formats = [pair for pair in formats if not any(map(str.isdigit, pair))]  # a vendor's own
        orders = (
            ", ".join(listed_order for listed_order, other in formats if other == channels)
            or "no order"
        )
        types = (
            ", ".join(listed_type for other, listed_type in formats if other == order) or "no type"
        )
        yield Reason(
            f"this device lacks the image format {order} {channels}. With {channels} it has "
            f"{orders}, and with {order} it has {types}",
            "images",
        )


def of_launch(launch: Launch, error: pyopencl.Error) -> str:
    """Why the driver refused this launch, or "" if we cannot tell or the context is not ours."""
    if not has_code(error) or error.code not in OF_LIMITS:
        return ""
    reasons: list[Reason] = []
    with suppress(pyopencl.Error):  # the queue or the context is gone
        if contexts.is_governed(launch.queue.context):
            kernel, device = launch.kernel, launch.queue.device
            total, group, _ = launch._replace(global_work_offset=None).sizes()
            for reason in of_group(kernel, device, total, group):
                if reason.limit or error.code in OF_THE_GROUP:
                    reasons.append(reason)
            if error.code not in OF_THE_GROUP:
                reasons += of_local_memory(kernel, device)
                reasons += of_constant_memory(kernel, device, kernel_arguments.of(kernel))
            reasons = reasons or list(of_heavy_kernel(kernel, device, group))
    return "; ".join(reason.text for reason in reasons)


def of_new_image(context: Any, flags: int, form: Any, kind: int, error: pyopencl.Error) -> str:
    """Why the driver refused to make this image, or ""."""
    if not has_code(error) or error.code not in _OF_AN_IMAGE or not contexts.is_governed(context):
        return ""
    with suppress(pyopencl.Error):
        return "; ".join(reason.text for reason in of_image(context, flags, form, kind))
    return ""


def image_type(
    shape: Any = None,
    pitches: Any = None,
    hostbuf: Any = None,
    is_array: bool = False,
    buffer: Any = None,
    *,
    desc: Any = None,
    **_: Any,
) -> int:
    """The mem_object_type that these further arguments of pyopencl.Image ask for."""
    if desc is not None:
        return int(desc.image_type)
    kinds = pyopencl.mem_object_type
    if buffer is not None:
        return kinds.IMAGE1D_BUFFER
    dimensions = len(getattr(hostbuf, "shape", ()) if shape is None else shape)
    if is_array:
        return kinds.IMAGE1D_ARRAY if dimensions == 2 else kinds.IMAGE2D_ARRAY
    return {1: kinds.IMAGE1D, 3: kinds.IMAGE3D}.get(dimensions, kinds.IMAGE2D)
