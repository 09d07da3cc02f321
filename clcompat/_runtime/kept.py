"""What must outlast a Program for as long as one of its kernels is in use."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyopencl

from .contexts import alive, state
from .errors import native

if TYPE_CHECKING:
    from .programs import Record

_FORGETFUL = "Intel(R) OpenCL"  # its kernels outlive the handle of their program
_BACKLOG = 64

# By the address of the driver's program: its record, its owner, and a handle if one is needed.
_kept: dict[int, tuple[Record, Callable[[], Any], Any]] = {}
_sweep_at = _BACKLOG


def keep(program: Any, record: Record) -> None:
    handle = program._prg if record.devices[0].platform.name == _FORGETFUL else None
    with state.lock:
        if len(_kept) >= _sweep_at:
            _sweep()
        _kept[program._prg.int_ptr] = record, weakref.ref(program), handle


def record_at(address: int) -> Record | None:
    return found[0] if (found := _kept.get(address)) else None


def forget(program: Any) -> None:
    """For a plain build, which may have got the address of one that is gone."""
    with state.lock:
        _kept.pop(program._prg.int_ptr, None)


def _sweep() -> None:
    """The search is slow, so it waits until there may be many to let go of."""
    global _sweep_at
    owners = [owner() for _, owner, _ in _kept.values()]
    wanted = {owner._prg.int_ptr for owner in owners if owner is not None and owner._prg}
    if len(wanted) < len(_kept):
        for kernel in alive(native.Kernel):
            with suppress(pyopencl.Error, TypeError):  # not ours, or not yet initialised
                wanted.add(kernel.program.int_ptr)
    for address in _kept.keys() - wanted:
        del _kept[address]
    _sweep_at = _BACKLOG + len(_kept) * 5 // 4
