"""The entries that register drivers: `.icd` files, values in the registry, and variables."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MOST_BYTES = 4096


class Entry(NamedTuple):
    place: str  # the file, the key of the registry, or the variable
    library: str  # as the loader takes it, with any stray characters
    is_file: bool = False
    is_enabled: bool = True  # the registry can switch a driver off

    def __str__(self) -> str:
        return self.place if self.is_file else f"{self.library} ({self.place})"

    @property
    def path(self) -> Path:
        """What to name in order to show a process this driver alone."""
        return Path(self.place if self.is_file else self.library)

    def is_of(self, driver: str) -> bool:
        """Whether the library's name has this word."""
        return driver in os.path.basename(self.library).lower()


def from_file(path: Path, *, first_line: bool) -> Entry:
    """The entry in an `.icd` file. ocl-icd takes its first line, and Khronos's loader all of it."""
    content = b""
    with suppress(OSError), open(path, "rb") as file:
        content = file.read(_MOST_BYTES)
    content = content.partition(b"\n")[0] if first_line else content.removesuffix(b"\n")
    return Entry(str(path), os.fsdecode(content.partition(b"\0")[0]), is_file=True)


def files_in(folder: Path, *, below: bool = False) -> list[Path]:
    """The `.icd` files of a folder, and perhaps of those below it, in the order of loading."""
    found = []
    with suppress(OSError):
        for name in os.listdir(folder):
            if below and os.path.isdir(folder / name):
                found += files_in(folder / name, below=True)
            elif name.endswith(".icd"):
                found.append(folder / name)
    return found
