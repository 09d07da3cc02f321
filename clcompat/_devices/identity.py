"""What a device says of itself. A warm build needs this, and no profile."""

from __future__ import annotations

import os
import platform
from contextlib import suppress
from typing import Any

_TYPES = {2: "CPU", 4: "GPU", 8: "ACCELERATOR", 16: "CUSTOM"}


def driver_override() -> str:
    """The driver that the user wants every installed device taken for, or ""."""
    return os.environ.get("CLCOMPAT_DRIVER", "")


def record_of(device: Any) -> dict[str, Any]:
    """The strings and limits of a pyopencl.Device, as its driver gives them."""
    device = getattr(device, "_clcompat_plain", device)
    record = {
        "platform_name": device.platform.name,
        "platform_vendor": device.platform.vendor,
        "platform_version": device.platform.version,
        "device_name": device.name,
        "device_vendor": device.vendor,
        "device_type": next((name for bit, name in _TYPES.items() if device.type & bit), None),
        "device_version": device.version,
        "driver_version": device.driver_version,
        "os": platform.system().replace("Darwin", "macOS"),
        "extensions": device.extensions,
    }
    # Older drivers, and older builds of pyopencl, lack the later queries.
    with suppress(Exception):
        record["image_support"] = device.image_support
        record["max_work_group_size"] = device.max_work_group_size
        record["max_work_item_sizes"] = device.max_work_item_sizes
        record["local_mem_size"] = device.local_mem_size
        record["max_constant_buffer_size"] = device.max_constant_buffer_size
        record["max_constant_args"] = device.max_constant_args
        record["address_bits"] = device.address_bits
        record["opencl_c_version"] = device.opencl_c_version
        # Oclgrind is a 1.2 device that answers these with a 3.0 which it cannot compile.
        if device.version.lstrip() >= "OpenCL 3":
            record["opencl_c_features"] = [item.name for item in device.opencl_c_features]
            record["opencl_c_all_versions"] = [
                f"{item.version >> 22}.{item.version >> 12 & 0x3FF}"
                for item in device.opencl_c_all_versions
            ]
    with suppress(Exception):
        record["non_uniform_work_group_support"] = device.non_uniform_work_group_support
    if "cl_nv_device_attribute_query" in record["extensions"]:
        with suppress(Exception):
            major, minor = device.compute_capability_major_nv, device.compute_capability_minor_nv
            record["compute_capability"] = f"{major}.{minor}"
    return record
