"""The one record of each program. It outlasts the Program while one of its kernels is in use."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import pyopencl

from .._pyopencl import programs
from .contexts import alive, state

if TYPE_CHECKING:
    from .._config.settings import Settings
    from .recipes import Recipe

T = TypeVar("T")

_ATTRIBUTE = "_clcompat_record"
_BACKLOG = 64  # how many programs may die before we look for those to let go of


class LastBuild:
    """How a program was last built, compiled or linked with workarounds."""

    def __init__(
        self,
        source: str | None,
        options: str | Sequence[str | bytes],
        devices: Sequence[pyopencl.Device],
        settings: Settings,
        recipe: Recipe,
        headers: Mapping[str, str] | None = None,
        units: Sequence[LastBuild | None] = (),
    ) -> None:
        self.source = source  # None for a binary or a link
        self.options = options
        self.devices = devices
        self.settings = settings
        self.recipe = recipe
        self.headers = headers  # None unless it is a unit to be linked
        self.units = units  # of a link; None stands for one that was made without us
        self.added_options: tuple[Sequence[str], str] = (), ""  # as Builder had them
        self.texts: list[str | bytes] = [recipe.source]  # for a link, those of its units too

    @property
    def sources(self) -> list[LastBuild | None]:
        """The builds whose sources make up the program. None stands for one that has none."""
        if self.source is not None:
            return [self]
        found = [last for unit in self.units for last in (unit.sources if unit else [None])]
        return found or [None]


class Record:
    def __init__(
        self, last: LastBuild | None = None, binaries: Sequence[bytes] | None = None
    ) -> None:
        self.last = last
        self.binaries = binaries  # those that the user made it from; none, for SPIR-V
        self._attachments: dict[type, Any] = {}

    @property
    def texts(self) -> list[str | bytes]:
        """The sources and binaries from which the driver made the program."""
        built = self.last.texts if self.last else []
        return [*built, *map(bytes, self.binaries or ())]

    def attach(self, value: object) -> None:
        """Keep what a tool knows of the program, in place of any other value of its class."""
        self._attachments[type(value)] = value

    def attached(self, kind: type[T]) -> T | None:
        return self._attachments.get(kind)


class _Kept:
    def __init__(self, record: Record, owner: Callable[[], Any], handle: Any) -> None:
        self.record = record
        self.owner = owner  # a weak reference to the Program
        self.handle = handle  # retained only where a kernel could not find its program otherwise


_by_address: dict[int, _Kept] = {}  # that of the handle
_sweep_at = _BACKLOG


def of(program: Any) -> Record | None:
    """The record of a Program, also of a new object for an old handle, such as kernel.program."""
    record: Record | None = vars(program).get(_ATTRIBUTE)
    if record or programs.source_of(program) is not None:
        return record
    kept = _by_address.get(programs.handle_of(program).int_ptr)
    return kept.record if kept else None


def of_kernel(kernel: Any) -> Record | None:
    try:
        return of(kernel.program)
    except pyopencl.Error:  # the driver has lost a program that we never kept
        return None


def last_build(program: Any) -> LastBuild | None:
    record = of(program)
    return record.last if record else None


def give(program: Any, record: Record) -> None:
    """Make this the Program's record. Its kernels find it only once it is kept."""
    vars(program)[_ATTRIBUTE] = record


def keep(program: Any, record: Record, device: pyopencl.Device) -> None:
    """Make this the record of a Program and of its handle."""
    from . import hosts

    give(program, record)
    handle = programs.handle_of(program)
    retained = handle if hosts.of(device).kernels_lose_program else None
    with state.lock:
        if len(_by_address) >= _sweep_at:
            _sweep()
        _by_address[handle.int_ptr] = _Kept(record, weakref.ref(program), retained)


def forget(program: Any) -> None:
    """Drop what is known under the handle's address, which an earlier program may have had."""
    with state.lock:
        _by_address.pop(programs.handle_of(program).int_ptr, None)


def _sweep() -> None:
    """Let go of the records that neither a Program nor a kernel needs. The search is slow."""
    global _sweep_at
    owners = (kept.owner() for kept in _by_address.values())
    handles = (programs.handle_of(owner) for owner in owners if owner is not None)
    wanted = {handle.int_ptr for handle in handles if handle}
    if len(wanted) < len(_by_address):
        for kernel in alive(pyopencl.Kernel):
            with suppress(pyopencl.Error, TypeError):  # not ours, or not yet initialised
                wanted.add(kernel.program.int_ptr)
    for address in _by_address.keys() - wanted:
        del _by_address[address]
    _sweep_at = _BACKLOG + len(_by_address) * 5 // 4
