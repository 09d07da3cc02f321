"""What a device becomes when it is made like a record. It never gains anything."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..._devices.profile import DeviceProfile, offers, takes_uneven_groups

DOUBLES, HALVES, SUB_GROUPS, IMAGES = "doubles", "halves", "sub-groups", "images"
# The limits that are one number, by their names in a profile and on a pyopencl.Device.
LIMITS = ("max_work_group_size", "local_mem_size", "max_constant_buffer_size", "max_constant_args")

_FP64 = ("cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops")
# A part of the name of each extension and feature that belongs to it.
_MARKS = {DOUBLES: "fp64", HALVES: "fp16", SUB_GROUPS: "subgroup", IMAGES: "image"}
# A compiler may define these although its device does not list them.
_MACROS = {
    DOUBLES: ("cl_khr_fp64", "__opencl_c_fp64"),
    HALVES: ("cl_khr_fp16",),
    SUB_GROUPS: ("cl_khr_subgroups", "__opencl_c_subgroups"),
    IMAGES: ("__IMAGE_SUPPORT__", "__opencl_c_images"),
}


def _names(profile: DeviceProfile) -> frozenset[str]:
    return (profile.extensions or frozenset()) | (profile.opencl_c_features or frozenset())


def lacks(profile: DeviceProfile) -> set[str]:
    """Which of doubles, halves, sub-groups and images the device is known to lack."""
    lacking = {IMAGES} if offers(profile, "__opencl_c_images") is False else set()
    if profile.extensions is None:
        return lacking
    if profile.extensions.isdisjoint(_FP64):
        lacking.add(DOUBLES)
    if "cl_khr_fp16" not in profile.extensions:
        lacking.add(HALVES)
    if not any(_MARKS[SUB_GROUPS] in name for name in _names(profile)):
        lacking.add(SUB_GROUPS)
    return lacking


def unknowns(record: DeviceProfile) -> list[str]:
    """The keys that the record would need in order to say all that can be imitated."""
    keys = [key for key in LIMITS if getattr(record, key) is None]
    if record.max_work_item_sizes is None and record.max_work_group_size is None:
        keys.append("max_work_item_sizes")
    if takes_uneven_groups(record) is None:
        keys.append("non_uniform_work_group_support")
    if record.extensions is None:
        keys.append("extensions")
    if offers(record, "__opencl_c_images") is None:
        keys.append("image_support")
    return keys


def _hidden(real: DeviceProfile, record: DeviceProfile) -> frozenset[str]:
    """The extensions, features and macros that the real device is to lose."""
    hidden: set[str] = set()
    for part in lacks(record) - lacks(real):
        hidden.update(name for name in _names(real) if _MARKS[part] in name)
        hidden.update(_MACROS[part])
    if record.extensions is not None:  # it may have sub-groups, but fewer of their functions
        absent = (real.extensions or frozenset()) - record.extensions
        hidden.update(name for name in absent if _MARKS[SUB_GROUPS] in name)
    return frozenset(hidden)


def _least(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)


def made_like(real: DeviceProfile, record: DeviceProfile) -> DeviceProfile:
    """The real profile, less what the record lacks, and with the smaller of each two limits.

    It keeps its names and versions, so the rules for its driver's faults still match.
    """
    hidden = _hidden(real, record)
    changes: dict[str, Any] = {
        key: _least(getattr(real, key), getattr(record, key)) for key in LIMITS
    }
    recorded = dict(enumerate(record.max_work_item_sizes or ()))
    changes["max_work_item_sizes"] = tuple(
        _least(size, recorded.get(dimension), record.max_work_group_size)
        for dimension, size in enumerate(real.max_work_item_sizes or ())
    )
    if takes_uneven_groups(record) is False:
        changes["non_uniform_work_group_support"] = 0
    if IMAGES in lacks(record):
        changes["image_support"] = 0
    for key in ("extensions", "opencl_c_features"):
        if (names := getattr(real, key)) is not None:
            changes[key] = names - hidden
    return replace(real, **changes, _real=real, _hidden=hidden)


def taken_away(profile: DeviceProfile) -> set[str]:
    """What a device that is made like a record lacks only for that."""
    return lacks(profile) - lacks(profile._real or profile)
