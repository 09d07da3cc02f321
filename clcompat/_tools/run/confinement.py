"""Showing a program one device alone, whichever one it asks for."""

from __future__ import annotations

import sys
from typing import Any

from ..._pyopencl import checks
from ..._pyopencl.patching import original, wrap
from ..._pyopencl.table import CONFINING
from ..._runtime import contexts
from . import indexing


class _Only(list[Any]):
    """A list whose one item is at any index, since the program counted what it no longer sees."""

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index if isinstance(index, slice) else 0)


def _for_caller(items: list[Any]) -> list[Any]:
    """A plain list, unless the program's source shows an index that would then fail.

    A program may test the list's type, and would take a repeated item for a further device.
    """
    use = indexing.use_by(sys._getframe())
    if use.indices <= {0, -1}:
        return items
    if not use.tests_type:
        return _Only(items)
    lengths = [max(index + 1, -index) for index in use.indices if index is not None]
    return items * max(lengths, default=1)


def confine(platform_index: int, device_index: int) -> None:
    """Hide the other devices. No driver is loaded yet: the program may first set variables."""
    checks.require(CONFINING)
    all_platforms = original("pyopencl:get_platforms")
    all_devices = original("pyopencl._cl:Platform.get_devices")
    plain_choice = original("pyopencl:choose_devices")

    def platforms() -> list[Any]:
        return list(all_platforms()[platform_index : platform_index + 1])

    def devices_of(platform: Any) -> list[Any]:
        if platform not in platforms():
            return []
        return list(all_devices(platform)[device_index : device_index + 1])

    def get_platforms() -> list[Any]:
        return _for_caller(platforms())

    def get_devices(platform: Any, device_type: Any = None) -> list[Any]:
        """The device whatever its type, so that a program that is written for a GPU runs too."""
        return _for_caller(devices_of(platform))

    def choose_devices(*_: Any, **__: Any) -> Any:
        return plain_choice(interactive=False, answers=["0"])

    def context_arguments(
        devices: Any = None, properties: Any = None, dev_type: Any = None
    ) -> tuple[Any, ...]:
        if devices is None:
            return devices_of(platforms()[0]), properties
        return devices, properties, dev_type

    wrap("pyopencl:get_platforms", lambda _: get_platforms)
    wrap("pyopencl._cl:Platform.get_devices", lambda _: get_devices)
    wrap("pyopencl:choose_devices", lambda _: choose_devices)
    contexts.state.confine = context_arguments
