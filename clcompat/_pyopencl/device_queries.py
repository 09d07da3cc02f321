"""Changing what devices answer, as properties and through get_info()."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import pyopencl

from .checks import find
from .patching import Function, exists, wrap

_DEVICE = "pyopencl._cl:Device"

# It gets the query's name, the function that answered it so far, and the device.
Answer = Callable[[str, Function, pyopencl.Device], Any]


class EarlierDevice:
    """A device with the answers that it gave before a change."""

    def __init__(self, getters: Mapping[str, Function], device: pyopencl.Device) -> None:
        self._getters = getters
        self._device = device

    def __getattr__(self, name: str) -> Any:
        if name == "_clcompat_plain":  # which would lead back to the device's present answers
            return self
        if name in self._getters:
            return self._getters[name](self._device)
        return getattr(self._device, name)


def change_answers(queries: Iterable[str], answer: Answer) -> Callable[[Any], EarlierDevice]:
    """Have `answer` answer these queries. Returns a function that shows a device without that."""
    getters = {}
    by_code = {}
    for query in queries:
        if exists(path := f"{_DEVICE}.{query}"):
            getters[query] = find(path).fget
            by_code[getattr(pyopencl.device_info, query.upper())] = query
            wrap(path, partial(_answering, answer, query))

    def with_answers(plain: Function) -> Function:
        def get_info(device: pyopencl.Device, param: int) -> Any:
            if query := by_code.get(param):
                return answer(query, getters[query], device)
            return plain(device, param)

        return get_info

    wrap(f"{_DEVICE}.get_info", with_answers)
    return partial(EarlierDevice, getters)


def _answering(answer: Answer, query: str, plain: Function) -> Function:
    return partial(answer, query, plain)
