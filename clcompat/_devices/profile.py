"""What is known of one device and its driver."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from .._system.errors import ConfigError
from .identity import driver_override, record_of

if TYPE_CHECKING:
    from packaging.version import Version

    from .drivers import Driver

_LISTS = ("extensions", "opencl_c_features", "opencl_c_all_versions")
_NUMBERS = (
    *("image_support", "address_bits", "max_work_group_size", "local_mem_size"),
    *("max_constant_buffer_size", "max_constant_args", "non_uniform_work_group_support"),
)
_SHAPE = "max_work_item_sizes"
_FP64 = ("cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops")
LANGUAGES = ("1.0", "1.1", "1.2", "2.0", "3.0", "3.1")


@dataclass(frozen=True, kw_only=True, repr=False)
class DeviceProfile:
    """A device's identity and capabilities. None means unknown, which is not the same as none."""

    platform_name: str | None = None
    platform_vendor: str | None = None
    platform_version: str | None = None
    device_name: str | None = None
    device_vendor: str | None = None
    device_type: str | None = None
    device_version: str | None = None
    driver_version: str | None = None
    opencl_c_version: str | None = None
    os: str | None = None
    extensions: frozenset[str] | None = None
    opencl_c_features: frozenset[str] | None = None
    opencl_c_all_versions: frozenset[str] | None = None
    image_support: int | None = None
    max_work_group_size: int | None = None
    max_work_item_sizes: tuple[int, ...] | None = None
    non_uniform_work_group_support: int | None = None
    local_mem_size: int | None = None
    max_constant_buffer_size: int | None = None
    max_constant_args: int | None = None
    address_bits: int | None = None
    compute_capability: str | None = None  # of an NVIDIA card, such as "8.6"
    _taken_for: str = ""  # a driver's name, which overrides recognition
    _known: tuple[Driver, ...] = field(default=(), compare=False)
    # Under --like: the device as it really is, and the macros that its compiler is to lose.
    _real: DeviceProfile | None = None
    _hidden: frozenset[str] = frozenset()

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> DeviceProfile:
        """Read a record such as to_dict() writes. Keys that are not fields are passed over."""
        known: dict[str, Any] = {}
        for key in _public_fields():
            value = record.get(key)
            if value is None:
                continue
            items = value.split() if isinstance(value, str) else value
            try:
                if key in _LISTS:
                    known[key] = frozenset(items)
                elif key == _SHAPE:
                    known[key] = tuple(map(int, items))
                else:
                    known[key] = int(value) if key in _NUMBERS else str(value)
            except (TypeError, ValueError, OverflowError):
                kind = "a list of names" if key in _LISTS else "a number"
                if key == _SHAPE:
                    kind = "a list of numbers"
                raise ConfigError(f"{key}: must be {kind} or null, not {value!r}.") from None
        return cls(**known)

    @classmethod
    def from_device(cls, device: Any) -> DeviceProfile:
        """Read a pyopencl.Device. What is only advertised is not the device's."""
        return replace(cls.from_dict(record_of(device)), _taken_for=driver_override())

    def to_dict(self) -> dict[str, Any]:
        """A record for JSON that from_dict() reads back."""
        values = {key: getattr(self, key) for key in _public_fields()}
        if self.max_work_item_sizes is not None:
            values[_SHAPE] = list(self.max_work_item_sizes)
        return {
            key: " ".join(sorted(value)) if isinstance(value, frozenset) else value
            for key, value in values.items()
        }

    def __repr__(self) -> str:
        """One line, since a notebook shows it. to_dict() has every field."""
        labelled = {
            "": self.device_name,
            "platform ": self.platform_name,
            "driver ": self.driver_version,
        }
        parts = [label + text.strip() for label, text in labelled.items() if text]
        return f"<DeviceProfile: {'; '.join(parts) or 'unnamed'}>"

    @property
    def driver(self) -> str:
        """Whose compiler this is: "nvidia", "amd", "apple", "pocl", ... or "unknown"."""
        return self._driver.name

    @cached_property
    def version(self) -> Version | None:
        """The driver's own version, or None if its strings do not show one."""
        from . import drivers

        return drivers.parse_version(self._strings, self._driver)

    @property
    def _ignores_line_directives(self) -> bool:
        versions = self._driver.ignores_line_directives
        if isinstance(versions, bool):
            return versions
        return self.version is not None and self.version in versions

    @cached_property
    def _strings(self) -> dict[str, str | None]:
        from .drivers import IDENTITY

        return {key: getattr(self, key) for key in IDENTITY}

    @cached_property
    def _driver(self) -> Driver:
        from .._catalogue.sets import active_sets
        from .drivers import named, recognise

        known = self._known or [
            driver for found in reversed(active_sets()) for driver in found.drivers
        ]
        return named(self._taken_for, known) if self._taken_for else recognise(self._strings, known)


def _public_fields() -> list[str]:
    return [field_.name for field_ in fields(DeviceProfile) if not field_.name.startswith("_")]


@lru_cache(maxsize=64)
def recognised(profile: DeviceProfile, drivers: tuple[Driver, ...]) -> DeviceProfile:
    """The profile, with its driver to be found among these, whichever sets are active."""
    return replace(profile, _known=drivers)


def undisguised(profile: DeviceProfile) -> DeviceProfile:
    """The profile of the real device, if this one is made like another."""
    return replace(profile._real, _known=profile._known) if profile._real else profile


def takes_uneven_groups(profile: DeviceProfile) -> bool | None:
    """Whether a launch's last work-group may be smaller than the others; None if unknown."""
    if profile.non_uniform_work_group_support is not None:
        return bool(profile.non_uniform_work_group_support)
    version = _language(profile.device_version)
    # OpenCL 2 demands it, and OpenCL 3 made it a choice.
    return version >= "2.0" if version and version < "3.0" else None


def _language(text: str | None) -> str:
    found = re.match(r"\s*OpenCL (?:C )?([0-9]\.[0-9])", text or "")
    return found[1] if found else ""


def offers(profile: DeviceProfile, name: str) -> bool | None:
    """Whether the device has this extension or OpenCL C feature; None if unknown."""
    if name == "__opencl_c_images" and profile.image_support is not None:
        return bool(profile.image_support)
    names = profile.opencl_c_features if name.startswith("__opencl_c_") else profile.extensions
    return None if names is None else name in names


def lacks_doubles(profile: DeviceProfile) -> bool:
    return all(offers(profile, name) is False for name in _FP64)


def has_stray_doubles(profile: DeviceProfile) -> bool:
    """Whether the compiler has doubles and the device has not: on Apple's GPUs, or by --like."""
    in_compiler = profile._driver.compiler_has_doubles or "cl_khr_fp64" in profile._hidden
    return in_compiler and lacks_doubles(profile)


def widened(profile: DeviceProfile, names: Collection[str]) -> DeviceProfile:
    """The profile with these extensions and features too. A list that is unknown stays so."""
    if not names:
        return profile
    new = {name for name in names if name.startswith("__opencl_c_")}
    extensions, features = profile.extensions, profile.opencl_c_features
    return replace(
        profile,
        extensions=None if extensions is None else extensions | (set(names) - new),
        opencl_c_features=None if features is None else features | new,
    )


def languages(profile: DeviceProfile) -> list[str]:
    """The OpenCL C versions that the device lists, oldest first. Empty if unknown."""
    if profile.opencl_c_all_versions:
        return sorted(profile.opencl_c_all_versions)
    device = _language(profile.device_version)
    newest = _language(profile.opencl_c_version) or min(device, "1.2" if device >= "3" else "2.0")
    listed = {version for version in LANGUAGES if version <= newest}
    return sorted(listed | {"3.0"} if device >= "3.0" else listed)


def describe(profile: DeviceProfile) -> str:
    driver = f"{profile.driver} {profile.version or ''}".strip()
    return f"{profile.device_name.strip()} ({driver})" if profile.device_name else driver
