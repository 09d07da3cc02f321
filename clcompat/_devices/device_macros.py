"""Macros that describe the device: ours, and a guess at the driver's where none can be asked."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .profile import DeviceProfile, languages


def ours(profiles: Sequence[DeviceProfile]) -> dict[str, int]:
    """Our macros, as far as they hold for every device. One that is false is left undefined."""
    common = _ours(profiles[0])
    for macros in map(_ours, profiles[1:]):
        common = {name: value for name, value in common.items() if macros.get(name) == value}
    sizes = [profile.max_work_group_size or 1024 for profile in profiles]
    return common | {"CLCOMPAT_MAX_GROUP_SIZE": max(sizes)}


def _ours(profile: DeviceProfile) -> dict[str, int]:
    macros = {"CLCOMPAT_DRIVER_" + re.sub(r"\W", "_", profile.driver.upper()): 1}
    if version := profile.version:
        macros["CLCOMPAT_DRIVER_VERSION"] = version.major * 1000 + min(version.minor, 999)
        macros["CLCOMPAT_DRIVER_VERSION_MAJOR"] = version.major
        macros["CLCOMPAT_DRIVER_VERSION_MINOR"] = version.minor
    if capability := re.fullmatch(r"(\d+)\.(\d)", profile.compute_capability or ""):
        macros["CLCOMPAT_COMPUTE_CAPABILITY"] = int(capability[1] + capability[2])
    return macros | {f"CLCOMPAT_HAS_{name}": 1 for name in sorted(profile.extensions or ())}


def hiding(profiles: Sequence[DeviceProfile], kept: Collection[str]) -> str:
    """Text that undefines the macros of what the devices are made to lack, but for those kept."""
    hidden = {name for profile in profiles for name in profile._hidden}
    return "".join(f"#undef {name}\n" for name in sorted(hidden) if name not in kept)


def guessed(profiles: Sequence[DeviceProfile], std: str) -> dict[str, str]:
    """The macros that the first device's driver is likely to define."""
    profile = profiles[0]
    newest = max(languages(profile) or ["1.2"])
    macros = {
        "__OPENCL_VERSION__": round(float(newest) * 100),
        "__OPENCL_C_VERSION__": round(float(std or min(newest, "1.2")) * 100),
        "__ENDIAN_LITTLE__": 1,
        **({} if profile.image_support == 0 else {"__IMAGE_SUPPORT__": 1}),
        **{f"CL_VERSION_{n // 100}_{n // 10 % 10}": n for n in (100, 110, 120, 200, 300)},
        **dict.fromkeys(profile.extensions or (), 1),
        **ours(profiles),
    }
    return {name: str(value) for name, value in macros.items()}
