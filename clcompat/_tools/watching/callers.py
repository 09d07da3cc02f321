"""Where in the user's program something happened, and which files a source may have come from."""

from __future__ import annotations

import contextlib
import dis
import os
import sys
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

import pyopencl

PYOPENCL = str(Path(pyopencl.__file__).parent) + os.sep
CLCOMPAT = str(Path(__file__).parents[2]) + os.sep

_NOT_KERNELS = (".pyc", ".so", ".npy", ".npz", ".toml", ".zip", "entry_points.txt")
_REMEMBERED = 1000  # files, of those that the program opened last


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        if not frame.f_code.co_filename.startswith((CLCOMPAT, "<")):
            yield frame
        frame = frame.f_back


def _user_frames() -> Iterator[FrameType]:
    for frame in _frames():
        name = frame.f_code.co_filename
        is_between = f"{os.sep}pytools{os.sep}" in name or name == contextlib.__file__
        if not name.startswith(PYOPENCL) and not is_between:
            yield frame


def _line(frame: FrameType) -> str:
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _is_installed(file: str) -> bool:
    return f"{os.sep}site-packages{os.sep}" in file or file.startswith(os.path.dirname(os.__file__))


def shortened(path: str) -> str:
    """The path from the working directory, if it is below that."""
    try:
        return path.removeprefix(os.getcwd() + os.sep)
    except FileNotFoundError:  # the program has removed it
        return path


def call_site() -> str:
    return next(map(_line, _user_frames()), "")


def call_sites() -> list[str]:
    """The innermost line of the user's and, if it is a library's, the program's own."""
    own = (_line(frame) for frame in _user_frames() if not _is_installed(frame.f_code.co_filename))
    return list(dict.fromkeys(filter(None, [call_site(), next(own, "")])))


def caller_catches() -> bool:
    """Whether the calling file has this call within a `try`."""
    frames = list(_user_frames())
    for frame in takewhile(lambda caller: caller.f_globals is frames[0].f_globals, frames):
        entries = dis.Bytecode(frame.f_code).exception_entries  # type: ignore[attr-defined]
        # That of a `with` has `lasti`.
        if any(entry.start <= frame.f_lasti < entry.end and not entry.lasti for entry in entries):
            return True
    return False


def called_by_pyopencl() -> bool:
    return next((frame.f_code.co_filename.startswith(PYOPENCL) for frame in _frames()), False)


class Provenance:
    def __init__(self) -> None:
        self._opened: deque[str] = deque(maxlen=_REMEMBERED)
        sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path) and arguments[1] == "r":
            name = os.fspath(arguments[0])
            if not name.endswith(_NOT_KERNELS):
                self._opened.appendleft(os.path.abspath(name))

    def _candidates(self) -> Iterator[str]:
        yield from list(self._opened)
        yield from (frame.f_code.co_filename for frame in _user_frames())
        for module in list(sys.modules.values()):
            name = str(getattr(module, "__dict__", {}).get("__file__"))
            if name.endswith(".py") and not name.startswith((sys.prefix, sys.base_prefix)):
                yield name

    def __call__(self) -> tuple[str, list[str]]:
        """The line that is building a source, and the files that may hold it, likeliest first."""
        return call_site(), list(dict.fromkeys(self._candidates()))
