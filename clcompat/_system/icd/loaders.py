"""The ICD loader that pyopencl uses, and the entries that it reads.

| Loader | Its folder | Besides |
|---|---|---|
| ocl-icd in pyopencl's wheel | /etc/OpenCL/vendors | With any folder, `$PYOPENCL_HOME/.libs` |
| ocl-icd from conda | The environment's etc/OpenCL/vendors | The folders below it |
| Khronos's | As it was built, or on Windows the registry | OCL_ICD_VENDORS must be a folder |
| An old one of Khronos's | /etc/OpenCL/vendors/ | It reads no variable |

Which one it is, and its folder, are read from the strings in its file.
"""

from __future__ import annotations

import ctypes
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from . import entries, registry
from .entries import Entry
from .libraries import Search

SYSTEM_FOLDER = Path("/etc/OpenCL/vendors")

_FOLDER_END = re.compile(rb"/OpenCL/vendors/?\0")


class Loader(NamedTuple):
    file: Path | None = None
    folder: Path | None = None  # None on Windows, and for Apple's framework
    is_khronos: bool = False
    can_hide: bool = False  # whether OCL_ICD_VENDORS can keep it from a driver
    reads_filenames: bool = False  # whether it knows OCL_ICD_FILENAMES
    wheels: Path | None = None  # where it also finds the drivers that pip has installed

    @property
    def is_from_conda(self) -> bool:
        return self.file is not None and os.path.isdir(self.file.parent.parent / "conda-meta")

    def entries(self, environment: Mapping[str, str] = os.environ) -> list[Entry]:
        """The drivers that it would load in this environment, in that order."""
        names = environment.get("OCL_ICD_FILENAMES", "") if self.reads_filenames else ""
        named = [Entry("OCL_ICD_FILENAMES", name) for name in names.split(os.pathsep) if name]
        if sys.platform == "win32":
            return named + registry.entries()
        return named + list(dict.fromkeys(self._registered(environment)))

    def read(self, file: Path) -> Entry:
        return entries.from_file(file, first_line=not self.is_khronos)

    def search(self) -> Search:
        """The search by which it finds a driver's library."""
        return Search(filter(None, [extension(), self.file, Path(sys.executable or "").resolve()]))

    def _registered(self, environment: Mapping[str, str]) -> list[Entry]:
        if self.folder is None:
            return []
        if self.is_khronos:
            given = environment.get("OCL_ICD_VENDORS") if self.can_hide else None
            given = str(self.folder) if given is None else given
            return [self.read(file) for file in entries.files_in(Path(given))] if given else []
        default = Path(environment.get("OPENCL_VENDOR_PATH") or self.folder)
        given = environment.get("OCL_ICD_VENDORS", "")
        if not given or os.path.isdir(given):
            files = entries.files_in(Path(given or default), below=self.is_from_conda)
            files += entries.files_in(self.wheels) if self.wheels else []
            return [self.read(file) for file in files]
        if not given.endswith(".icd"):
            return [Entry("OCL_ICD_VENDORS", given)]
        is_in_default = "/" not in given and os.path.exists(default / given)
        return [self.read(default / given if is_in_default else Path(given))]


class _SymbolInfo(ctypes.Structure):
    """What dladdr() fills in."""

    _fields_ = (("file", ctypes.c_char_p), ("rest", ctypes.c_void_p * 3))


def extension() -> Path:
    """The file of pyopencl's compiled half."""
    spec = find_spec("pyopencl._cl")
    assert spec and spec.origin
    return Path(spec.origin)


@cache
def current() -> Loader:
    if sys.platform == "win32":
        return Loader(is_khronos=True, reads_filenames=True)
    file = _file_in_use()
    with suppress(OSError):  # Apple's framework has no file
        return from_file(file)
    return Loader(file)


def from_file(file: Path) -> Loader:
    content = file.read_bytes()
    folder = None
    if found := _FOLDER_END.search(content):
        end = found.start()
        start = content.index(b"/", content.rfind(b"\0", 0, end) + 1)
        folder = Path(os.fsdecode(content[start:end]), "OpenCL", "vendors")
    return Loader(
        file,
        folder,
        is_khronos=folder is not None and b"OCL_ICD_DEBUG\0" not in content,
        can_hide=b"OCL_ICD_VENDORS\0" in content,
        reads_filenames=b"OCL_ICD_FILENAMES\0" in content,
        wheels=extension().with_name(".libs") if b"PYOPENCL_HOME\0" in content else None,
    )


def _file_in_use() -> Path:
    """The library whose clGetPlatformIDs pyopencl calls."""
    process = ctypes.CDLL(None)
    is_preloaded = "LD_PRELOAD" in os.environ and hasattr(process, "clGetPlatformIDs")
    library = process if is_preloaded else ctypes.CDLL(str(extension()))
    info = _SymbolInfo()
    process.dladdr(library.clGetPlatformIDs, ctypes.byref(info))
    return Path(os.path.normpath(os.fsdecode(info.file or b"")))
