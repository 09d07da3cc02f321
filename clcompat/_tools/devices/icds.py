"""The files that register drivers, by which a process can be shown one driver alone."""

from __future__ import annotations

import sys
from pathlib import Path

import pyopencl

from ..._system.icd import loaders

WHEELS = Path(pyopencl.__file__).with_name(".libs")
SYSTEM = (Path(sys.prefix, "etc/OpenCL/vendors"), Path("/etc/OpenCL/vendors"))


def in_folders(*folders: Path) -> list[Path]:
    return [file for folder in folders for file in sorted(folder.glob("*.icd"))]


def visible() -> list[Path]:
    """The loader's files, and libraries that are named outright, if it can be shown one alone."""
    loader = loaders.current()
    if not loader.can_hide:
        return []
    paths = [entry.path for entry in loader.entries()]
    return sorted(paths, key=lambda path: (path.suffix != ".icd", path.parent == WHEELS, path))
