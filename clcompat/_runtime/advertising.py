"""A device's answers about the extensions that the configuration advertises."""

from __future__ import annotations

import inspect
from functools import cache, lru_cache
from typing import Any

import pyopencl
import pyopencl.characterize

from .._config import nesting
from .._config.settings import Settings, latest_project_settings
from .._pyopencl import checks
from .._pyopencl.device_queries import change_answers
from .._pyopencl.errors import native
from .._pyopencl.patching import Function, original, replace
from .._pyopencl.table import ADVERTISING
from . import contexts

_FP = pyopencl.device_fp_config
_HALVES = _FP.DENORM | _FP.INF_NAN | _FP.ROUND_TO_NEAREST | _FP.FMA
_DOUBLES = _HALVES | _FP.ROUND_TO_ZERO | _FP.ROUND_TO_INF
# For each query, the extension that it is about and the answer of a device that has it.
_NUMBERS = {
    "double_fp_config": ("cl_khr_fp64", _DOUBLES),
    "preferred_vector_width_double": ("cl_khr_fp64", 1),
    "native_vector_width_double": ("cl_khr_fp64", 1),
    "half_fp_config": ("cl_khr_fp16", _HALVES),
    "preferred_vector_width_half": ("cl_khr_fp16", 1),
    "native_vector_width_half": ("cl_khr_fp16", 1),
}
_LISTS = ("extensions", "extensions_with_version", "opencl_c_features")


def _advertised(device: pyopencl.Device) -> frozenset[str]:
    """What the device lacks and is to list. It belongs to no one context, so any has a say.

    pyopencl asks for each array operation, so this must read no file.
    """
    in_use = [contexts.state.installed or latest_project_settings()]
    for entry in list(contexts.state.entries.values()):
        if entry.settings and entry.settings.advertises and device in entry.devices:
            in_use.append(entry.settings)
    nest = nesting.current()
    names: frozenset[str] = frozenset()
    for settings in in_use:
        scoped = nest.over(settings) if nest else settings
        if scoped.advertises:
            names |= _supplied(scoped, device)
    return names


@lru_cache(maxsize=64)
def _supplied(settings: Settings, device: pyopencl.Device) -> frozenset[str]:
    from .._devices.profile import DeviceProfile, offers

    catalogue = settings.catalogue
    [profile] = catalogue.recognised([DeviceProfile.from_device(device)])
    return frozenset(
        name
        for workaround in catalogue.active
        for name in catalogue.advertised(workaround)
        if not offers(profile, name) and catalogue.rule_for(workaround, [profile])
    )


def _answer(query: str, plain: Function, device: pyopencl.Device) -> Any:
    names = _advertised(device)
    if not names:
        return plain(device)
    if query in _NUMBERS:
        extension, number = _NUMBERS[query]
        return number if extension in names else plain(device)
    is_about_features = query == "opencl_c_features"
    added = sorted(name for name in names if name.startswith("__opencl_c_") == is_about_features)
    if query == "extensions":
        return " ".join([plain(device).rstrip(), *added])
    major = 3 if is_about_features else 1
    return plain(device) + [native.NameVersion(major << 22, name) for name in added]


class _Forgetful(dict[object, object]):
    def __setitem__(self, key: object, value: object) -> None:
        pass


@cache
def attach() -> None:
    """Change the devices' answers. Only a program that advertises something pays for that."""
    checks.require(ADVERTISING)
    beneath = change_answers((*_NUMBERS, *_LISTS), _answer)
    replace("pyopencl._cl:Device._clcompat_plain", property(beneath))
    # pyopencl would keep its first answer, whatever the configuration becomes.
    has_double_support = inspect.unwrap(original("pyopencl.characterize:has_double_support"))
    vars(has_double_support)["_memoize_dic"] = _Forgetful()
