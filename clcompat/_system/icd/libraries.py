"""Where the system would find a driver's library, and those that it needs.

The search takes in more folders than the system's does. So it may miss that a library is lacking,
which `doctor` then finds by loading the driver, but it calls none lacking that is there.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from . import binaries
from .binaries import Binary

LINKER_CACHE = Path("/etc/ld.so.cache")
_STANDARD = ("/lib", "/usr/lib", "/lib64", "/usr/lib64")
_VIRTUAL = ("api-ms-", "ext-ms-")  # Windows has no files for these


class Search:
    """The search for libraries on behalf of these files, which are in the process already."""

    def __init__(self, users: Iterable[Path]) -> None:
        self.machine = ""
        self._folders = _windows_folders() if sys.platform == "win32" else _posix_folders()
        for user in users:
            if binary := headers(user):
                self.machine = self.machine or binary.machine
                self._folders += binary.folders
        self._cached: list[bytes] = []
        with suppress(OSError):
            self._cached = LINKER_CACHE.read_bytes().split(b"\0")

    def find(self, name: str, folders: Sequence[str] = ()) -> Path | None:
        """The library of this name. One for another processor counts only if there is no other."""
        found = [path for path in self._candidates(name, folders) if os.path.isfile(path)]
        for path in found:
            binary = headers(Path(path))
            if binary and binary.machine == self.machine:
                return Path(path)
        return Path(found[0]) if found else None

    def lacking(self, library: Path) -> list[str]:
        """The names of the libraries that this one needs, in the end, and that are not there."""
        missing, seen = [], set()
        pending: list[tuple[Path, tuple[str, ...]]] = [(library, ())]
        while pending:
            path, inherited = pending.pop()
            binary = headers(path)
            if not binary:
                continue
            folders = (*binary.folders, *inherited)
            if sys.platform == "win32":
                folders += (str(path.parent),)
            if any("$" in folder for folder in folders):  # the system fills in $LIB and $PLATFORM
                continue
            for name in binary.needs:
                if name in seen or name.lower().startswith(_VIRTUAL):
                    continue
                seen.add(name)
                found = self.find(name, folders)
                if not found or self.other_machine(found):
                    missing.append(name)
                elif sys.platform != "win32":  # what its own libraries need is Windows's affair
                    pending.append((found, folders))
        return missing

    def other_machine(self, library: Path) -> str:
        """The processor that the library is for, or "" if that is this Python's."""
        binary = headers(library)
        return binary.machine if binary and self.machine not in ("", binary.machine) else ""

    def _candidates(self, name: str, folders: Sequence[str]) -> Iterator[str]:
        if os.path.dirname(name):
            yield name
            return
        for folder in (*folders, *self._folders):
            yield os.path.join(folder, name)
        ending = b"/" + os.fsencode(name)
        yield from (os.fsdecode(path) for path in self._cached if path.endswith(ending))


def headers(path: Path) -> Binary | None:
    with suppress(OSError):
        return binaries.read(path)
    return None


def _windows_folders() -> list[str]:
    windows = os.environ.get("SYSTEMROOT", r"C:\Windows")
    folders = [sys.base_prefix, os.path.join(windows, "System32"), windows, os.curdir]
    return folders + os.environ.get("PATH", "").split(os.pathsep)


def _posix_folders() -> list[str]:
    """Those of LD_LIBRARY_PATH, of the libraries that are loaded, and the standard ones."""
    folders = list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    with suppress(OSError):
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            if b"/lib" in line and b".so" in line and b".cpython-" not in line:
                folders.append(os.path.dirname(os.fsdecode(line[line.index(b"/") :])))
    folders += _STANDARD
    if not LINKER_CACHE.exists():  # as with musl
        folders.append("/usr/local/lib")
    return list(dict.fromkeys(folders))
