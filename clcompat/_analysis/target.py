"""What a pass or a detector is told of the build."""

from __future__ import annotations

from dataclasses import dataclass

from .._catalogue.library import Library
from .._catalogue.replacements import Replacement
from .fit import Fit


@dataclass(frozen=True)
class Target:
    names: frozenset[str] = frozenset()  # those that the trigger or the diagnostics gave
    repairing: bool = False  # the compiler has rejected the program
    separate: bool = False  # it is compiled now, and linked with other units later
    std: str = ""  # the language version that it is compiled as, if one is chosen
    library: Library | None = None  # of the routines that the pass may call
    variant: str = ""  # which of the pass's ways suits the device
    is_library: bool = False  # the unit holds only our routines, and will stand before the program
    replacements: tuple[Replacement, ...] = ()
    fit: Fit | None = None  # for the passes that make a variant of one kernel

    @property
    def has_static(self) -> bool:
        """Whether the language version has the keyword `static`."""
        return self.std not in ("1.0", "1.1")
