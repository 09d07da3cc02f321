"""What goes into the engine: a program, and a compiler to try it on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .._analysis.fit import Fit
    from .._devices.profile import DeviceProfile
    from .trials import Tester


class Request(NamedTuple):
    """A build as the user asked for it."""

    source: str
    options: str | Sequence[str | bytes]
    profiles: tuple[DeviceProfile, ...]
    name: str = "<source>"
    host_options: Sequence[str] = ()  # pyopencl's own, which follow the user's
    headers: Mapping[str, str] = {}  # given to compile() by name
    separate: bool = False  # compiled now, and linked with other programs later
    relink: Relink | None = None
    driver_options: str = ""  # those that the driver takes from its own environment variables
    probe: Callable[..., dict[str, str | None]] | None = None  # a cheaper probes.facts()
    tester: Tester | None = None  # runs self-tests, where they are possible and allowed
    fit: Fit | None = None  # a variant of one kernel is wanted, for a launch that was refused
    holds_preludes: bool = False  # the project's are in the source already


class Relink(NamedTuple):
    """Why a unit is compiled again: its link failed, or would join units that disagree."""

    has_failed: bool
    log: str = ""
    take_locks: tuple[str, ...] = ()  # the functions that need the locks of 64-bit atomics


class Answer:
    """What a compiler says of a source."""

    def __init__(
        self,
        ok: bool,
        logs: tuple[str, ...],
        options_rejected: bool = False,
        empty: bool = False,
        binaries: Callable[[], Sequence[bytes]] = tuple,
        program: Any = None,
        error: Any = None,
    ) -> None:
        self.ok = ok
        self.logs = logs  # one for each device
        self.options_rejected = options_rejected
        self.empty = empty  # the program has no kernels
        self.binaries = binaries
        self.program = program  # the driver's, of which the engine knows nothing
        self.error = error  # likewise


Compiler = Callable[[str, Sequence[str]], Answer]
