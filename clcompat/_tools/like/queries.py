"""The answers of a device that is made like a record, and of its kernels and contexts."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import pyopencl

from ..._devices.profile import DeviceProfile
from ..._pyopencl.device_queries import change_answers
from ..._pyopencl.errors import opencl_error
from ..._pyopencl.patching import Function, wrap
from .likeness import DOUBLES, HALVES, IMAGES, LIMITS, SUB_GROUPS, made_like, taken_away

ProfileOf = Callable[[pyopencl.Device], DeviceProfile]

_FROM_THE_PROFILE = (*LIMITS, "max_work_item_sizes", "non_uniform_work_group_support")
_LISTS = ("extensions", "extensions_with_version", "opencl_c_features")
_ZERO_WITHOUT = {
    DOUBLES: ("double_fp_config", "preferred_vector_width_double", "native_vector_width_double"),
    HALVES: ("half_fp_config", "preferred_vector_width_half", "native_vector_width_half"),
    SUB_GROUPS: ("max_num_sub_groups", "sub_group_independent_forward_progress"),
    IMAGES: (
        *("image_support", "max_read_image_args", "max_write_image_args", "max_samplers"),
        *("image2d_max_width", "image2d_max_height"),
        *("image3d_max_width", "image3d_max_height", "image3d_max_depth"),
    ),
}
_PART_OF = {query: part for part, queries in _ZERO_WITHOUT.items() for query in queries}
_OF_GROUPS = (
    pyopencl.kernel_work_group_info.WORK_GROUP_SIZE,
    pyopencl.kernel_work_group_info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
)


def attach(record: DeviceProfile) -> ProfileOf:
    """Change the answers. Returns the function that gives a device's new profile."""

    @cache
    def profile_of(device: pyopencl.Device) -> DeviceProfile:
        return made_like(DeviceProfile.from_device(as_it_is(device)), record)

    def answer(query: str, plain: Function, device: pyopencl.Device) -> Any:
        return _answer(query, plain, device, profile_of(device))

    def with_smaller_groups(plain: Function) -> Function:
        def get_work_group_info(self: Any, param: int, device: pyopencl.Device) -> Any:
            found = plain(self, param, device)
            return min(found, device.max_work_group_size) if param in _OF_GROUPS else found

        return get_work_group_info

    def has_lost_images(context: Any) -> bool:
        return all(IMAGES in taken_away(profile_of(device)) for device in context.devices)

    def without_formats(plain: Function) -> Function:
        def get_supported_image_formats(context: Any, *args: Any, **kwargs: Any) -> Any:
            formats = plain(context, *args, **kwargs)
            return [] if has_lost_images(context) else formats

        return get_supported_image_formats

    def without_images(plain: Function) -> Function:
        def initialise(image: Any, context: Any, *args: Any, **kwargs: Any) -> None:
            if isinstance(context, pyopencl.Context) and has_lost_images(context):
                code, reason = pyopencl.status_code.INVALID_OPERATION, "this device has no images"
                raise opencl_error(reason, code, "clCreateImage", pyopencl.LogicError)
            plain(image, context, *args, **kwargs)

        return initialise

    as_it_is = change_answers((*_FROM_THE_PROFILE, *_LISTS, *_PART_OF), answer)
    wrap("pyopencl._cl:Kernel.get_work_group_info", with_smaller_groups)
    wrap("pyopencl:get_supported_image_formats", without_formats)
    wrap("pyopencl._cl:Image.__init__", without_images)
    return profile_of


def _answer(query: str, plain: Function, device: pyopencl.Device, profile: DeviceProfile) -> Any:
    if query in _PART_OF:
        return 0 if _PART_OF[query] in taken_away(profile) else plain(device)
    if query == "extensions":
        return " ".join(name for name in plain(device).split() if name not in profile._hidden)
    if query in _LISTS:
        return [item for item in plain(device) if item.name not in profile._hidden]
    limit = getattr(profile, query)
    if limit is None:
        return plain(device)
    return list(limit) if isinstance(limit, tuple) else limit
