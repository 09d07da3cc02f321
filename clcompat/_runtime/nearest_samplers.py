"""Sets the hidden twin of a kernel's sampler, with the nearest filter, when the sampler is set.

This is loaded by the first program that has such a twin. It wraps no launch.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import permutations
from typing import Any

import pyopencl

from .._pyopencl import arguments, hidden_arguments
from .._pyopencl.errors import native
from . import hidden_names
from .contexts import state
from .guards import NEAREST

_ATTRIBUTE = "_clcompat_twins"

_is_attached = False


class _Twin:
    """A hidden sampler of one kernel. It keeps both samplers alive."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.index = int(name.removeprefix(NEAREST).partition("_")[0])  # of the user's argument
        self.given: Any = None
        self.nearest: Any = None


def attach() -> None:
    global _is_attached
    with state.lock:
        if not _is_attached:
            hidden_arguments.hide([NEAREST], partial(hidden_names.in_program, rf"{NEAREST}\d+_"))
            arguments.on_arguments(_set_twins)
            _is_attached = True


def is_kernel_shared(sources: Sequence[str]) -> bool:
    """Whether a kernel has a twin in one of these units, and another unit names that kernel."""
    for source, other in permutations(sources, 2):
        for kernel in set(re.findall(rf"{NEAREST}\d+_\d+_(\w+)", source)):
            if re.search(rf"\b{kernel}\b", other):
                return True
    return False


def _set_twins(kernel: Any, indices: Sequence[int], values: Iterable[Any], numbers: bool) -> None:
    twins = getattr(kernel, _ATTRIBUTE, None)
    if twins is None:
        hidden = hidden_arguments.arguments_of(kernel).hidden
        twins = [_Twin(name) for name in hidden if name.startswith(NEAREST)]
        setattr(kernel, _ATTRIBUTE, twins)
    for twin in twins:
        if twin.index in indices:
            given = tuple(values)[indices.index(twin.index)]
            if given is not twin.given:
                nearest = _with_nearest_filter(kernel, given)
                hidden_arguments.set_hidden(kernel, twin.name, nearest)
                twin.given, twin.nearest = given, nearest


def _with_nearest_filter(kernel: Any, sampler: Any) -> Any:
    if not isinstance(sampler, native.Sampler):  # the driver has taken a handle's bytes
        return sampler
    if sampler.filter_mode == pyopencl.filter_mode.NEAREST:
        return sampler
    return _nearest(kernel.context, bool(sampler.normalized_coords), sampler.addressing_mode)


# PoCL does not retain a sampler for a launch that waits, and the Kernel may be gone by then.
@lru_cache(maxsize=16)
def _nearest(context: Any, is_normalised: bool, addressing: Any) -> Any:
    return native.Sampler(context, is_normalised, addressing, pyopencl.filter_mode.NEAREST)
