"""The drivers in Windows's registry, as Khronos's loader finds them.

The loader asks Windows for the adapters that are present, and the registry also has those that
were. It finds Microsoft's OpenCLOn12 as an app package, which has no entry here.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from .entries import Entry

VENDORS = r"SOFTWARE\Khronos\OpenCL\Vendors"
_CLASSES = r"SYSTEM\CurrentControlSet\Control\Class"
_DISPLAY_ADAPTERS = rf"{_CLASSES}\{{4d36e968-e325-11ce-bfc1-08002be10318}}"
_SOFTWARE_COMPONENTS = rf"{_CLASSES}\{{5c4c3332-344d-483c-8739-259e934c9cc8}}"


def entries() -> list[Entry]:
    winreg = import_module("winreg")
    return [*_of_adapters(winreg), *_of_vendors(winreg)]


def is_of_adapter(entry: Entry) -> bool:
    return _CLASSES in entry.place


def _of_adapters(winreg: Any) -> Iterator[Entry]:
    wanted = ["OpenCLDriverName"]
    if sys.maxsize < 2**32:  # a 32-bit Windows has no names with Wow
        wanted.insert(0, "OpenCLDriverNameWow")
    for group in (_DISPLAY_ADAPTERS, _SOFTWARE_COMPONENTS):
        for adapter in _listed(winreg, group, winreg.EnumKey):
            key = rf"{group}\{adapter}"
            values = {name: value for name, value, _ in _listed(winreg, key, winreg.EnumValue)}
            library = next((values[name] for name in wanted if name in values), None)
            if library and isinstance(library, list):  # the loader takes the first
                library = library[0]
            if library and isinstance(library, str):
                yield Entry(rf"HKEY_LOCAL_MACHINE\{key}", library)


def _of_vendors(winreg: Any) -> Iterator[Entry]:
    """Windows shows a 32-bit process another key under the same name, as it does the loader."""
    for library, value, kind in _listed(winreg, VENDORS, winreg.EnumValue):
        is_enabled = kind == winreg.REG_DWORD and value == 0
        if library:
            yield Entry(rf"HKEY_LOCAL_MACHINE\{VENDORS}", library, is_enabled=is_enabled)


def _listed(winreg: Any, name: str, item_at: Any) -> list[Any]:
    """The values or the sub-keys of a key. An OSError ends the list, or means a closed key."""
    items: list[Any] = []
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
        while True:
            items.append(item_at(key, len(items)))
    return items
