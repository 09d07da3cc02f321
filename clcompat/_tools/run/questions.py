"""Noting when a program asks for an extension that we could advertise, and is told no."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

import pyopencl

from ..._config import nesting
from ..._pyopencl import checks, device_queries
from ..._pyopencl.imports import after_import
from ..._pyopencl.patching import Function, wrap
from ..._pyopencl.table import ADVERTISING
from ..._runtime import contexts
from ..._system.errors import ConfigError
from .journal import Journal

_DOUBLES, _HALVES = "cl_khr_fp64", "cl_khr_fp16"
_NUMBERS = {
    "double_fp_config": _DOUBLES,
    "preferred_vector_width_double": _DOUBLES,
    "native_vector_width_double": _DOUBLES,
    "half_fp_config": _HALVES,
    "preferred_vector_width_half": _HALVES,
    "native_vector_width_half": _HALVES,
}
_LISTS = ("extensions", "extensions_with_version", "opencl_c_features")
# An extension's or a feature's name, or the part of one that programs look for.
_NAME = re.compile(
    r"(cl_(khr|ext|intel|amd|nv|arm|qcom|img|pocl|APPLE)|__opencl_c)_\w+"
    r"|_?(khr_)?(fp64|fp16|subgroup\w*|int64_\w+_atomics)"
)
_PATTERN = re.compile(r"\S*cl_\S*(fp64|fp16)\S*")  # as in "cl_(khr|amd)_fp64"
_QUOTED = re.compile(r"""["']\s*((?:cl_|__opencl_c_)[\w(|)]+)\s*["']""")
_CALLERS = 3  # how many frames may hold the name, as in has_extension(device, "cl_khr_fp64")
_MOST_LOOKS = 16  # at the questions of one line, which a program may ask before each launch
_MOST_ITEMS = 32  # of a collection that may list names


class _Questions:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._looks: Counter[object] = Counter()
        self._told: set[tuple[pyopencl.Device, str]] = set()

    def answer(self, query: str, plain: Function, device: pyopencl.Device) -> Any:
        asker = sys._getframe(1)
        while asker.f_back and asker.f_globals is vars(device_queries):
            asker = asker.f_back
        if not _is_the_program(asker):
            return plain(device)
        try:
            answer = plain(device)
        except pyopencl.Error:  # some drivers say no in this way
            if query in _NUMBERS:
                self._note(device, query, asker, lambda: {_NUMBERS[query]})
            raise
        if query in _LISTS:
            self._note(device, query, asker, partial(_missed, query, answer, asker))
        elif not answer:
            self._note(device, query, asker, lambda: {_NUMBERS[query]})
        return answer

    def noting_double_support(self, plain: Function) -> Function:
        """Wrap has_double_support(), which remembers the answer that pyopencl itself got."""

        def has_double_support(dev: pyopencl.Device) -> Any:
            answer, asker = plain(dev), sys._getframe(1)
            if not answer and _is_the_program(asker):
                self._note(dev, "has_double_support()", asker, lambda: {_DOUBLES})
            return answer

        return has_double_support

    def _note(
        self, device: pyopencl.Device, query: str, asker: FrameType, missed: Callable[[], set[str]]
    ) -> None:
        """Tell of those of the `missed` words that stand for something which we could advertise."""
        # To hash a code object takes as long as the code is.
        place = device, query, *((id(frame.f_code), frame.f_lasti) for frame in _frames(asker))
        self._looks[place] += 1
        if self._looks[place] > _MOST_LOOKS:
            return
        for word in sorted(missed()):
            if (device, word) not in self._told:
                self._told.add((device, word))
                if extension := _advertisable(word, device):
                    self._journal.write(
                        "denied",
                        extension=extension,
                        device=device.name.strip(),
                        query=query,
                        at=f"{asker.f_code.co_filename}:{asker.f_lineno}",
                    )


def _is_the_program(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in ("pyopencl", "clcompat")


def _frames(asker: FrameType) -> Iterator[FrameType]:
    frame: FrameType | None = asker
    for _ in range(_CALLERS):
        if frame is None or not _is_the_program(frame):
            return
        yield frame
        frame = frame.f_back


def _missed(query: str, answer: Any, asker: FrameType) -> set[str]:
    """The names that the program seems to look for in a list, and that are not in it.

    They are those that the nearest function mentions, or else its file, or else its package.
    """
    listed = answer if isinstance(answer, str) else " ".join(item.name for item in answer)
    is_of_features = query == "opencl_c_features"
    mentioned = (_names_among(_values(frame)) for frame in _frames(asker))
    path = asker.f_code.co_filename
    names = next(filter(None, mentioned), None) or _names_in_file(path) or _names_nearby(asker)
    return {
        name
        for name in names
        if name not in listed and name.startswith("__opencl_c_") == is_of_features
    }


def _values(frame: FrameType) -> list[object]:
    """The constants and globals that a frame uses. To read its locals would keep them alive."""
    return [*frame.f_code.co_consts, *map(frame.f_globals.get, frame.f_code.co_names)]


def _names_among(values: Iterable[object], depth: int = 2) -> set[str]:
    found = set()
    for value in values:
        if type(value) is str and len(value) < 80:
            if _NAME.fullmatch(value.strip()):
                found.add(value.strip())
            elif pattern := _PATTERN.fullmatch(value):
                found.add(pattern[1])
        elif depth and type(value) is CodeType and value.co_name.startswith("<"):
            found |= _names_among(value.co_consts, depth - 1)  # a comprehension or a lambda
        elif depth and type(value) in (tuple, list, set, frozenset, dict):
            assert isinstance(value, Iterable)
            found |= _names_among(list(islice(value, _MOST_ITEMS)), depth - 1)
    return found


@cache
def _names_in_file(path: str) -> set[str]:
    with suppress(OSError, ValueError):
        return _names_among(_QUOTED.findall(Path(path).read_text("utf-8", "replace")))
    return set()


def _names_nearby(asker: FrameType) -> set[str]:
    """The names in the loaded modules of the asker's package, or of a script's folder.

    One module may keep a device's list for others to search.
    """
    folder = os.path.dirname(asker.f_code.co_filename)
    package = str(asker.f_globals.get("__package__") or "").partition(".")[0]
    found = set()
    for name, module in sys.modules.copy().items():
        if type(module) is not ModuleType:  # to look at a lazy module would load it
            continue
        path = str(vars(module).get("__file__"))
        is_near = name.partition(".")[0] == package if package else os.path.dirname(path) == folder
        if is_near and path.endswith(".py"):
            found |= _names_in_file(path)
    return found


def _advertisable(word: str, device: pyopencl.Device) -> str | None:
    """What to advertise so that the device lists this word, if a workaround would supply it."""
    from ..._devices.profile import DeviceProfile, offers

    try:
        settings = nesting.scoped(contexts.state.installed)
        if settings.plain:
            return None
        catalogue = settings.catalogue
    except ConfigError:  # a build reports it
        return None
    [profile] = catalogue.recognised([DeviceProfile.from_device(device)])
    for workaround in catalogue.active:
        supplies = workaround.action.supplies
        meant = [word] if word in supplies else [name for name in supplies if word in name]
        if meant and not offers(profile, meant[0]) and catalogue.rule_for(workaround, [profile]):
            # An extension brings its features with it.
            name = supplies[0] if meant[0].startswith("__opencl_c_") else meant[0]
            return None if name in catalogue.advertise else name
    return None


def attach(journal: Journal) -> None:
    if checks.obstacle(ADVERTISING):
        return  # there would be nothing to advise
    questions = _Questions(journal)
    device_queries.change_answers((*_NUMBERS, *_LISTS), questions.answer)
    path = "pyopencl.characterize:has_double_support"
    after_import("pyopencl.characterize", lambda: wrap(path, questions.noting_double_support))
