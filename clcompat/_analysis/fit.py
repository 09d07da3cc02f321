"""How a kernel is to be changed, so that a launch which the device refused can run."""

from __future__ import annotations

import math
from typing import NamedTuple

Shape = tuple[int, ...]  # three sizes


class Fit(NamedTuple):
    """It is all that a variant depends on. The global size is no part of it."""

    kernel: str
    asked: Shape = ()  # the local size that the user gave; empty if groups stay as they are
    real: Shape = ()  # the one that the driver gets
    is_uneven: bool = False  # the last group in some dimension is smaller
    sub_group_size: int = 0  # of the driver's own sub-groups, if it has told us
    local_room: int | None = None  # bytes for the kernel's variables; None if none are spilled
    local_arguments: tuple[int, ...] = ()  # the indices of those that are spilled
    constant_room: int | None = None  # likewise, for its tables
    avoids_tangled_barriers: bool = False  # the driver may run those wrongly

    @property
    def plays(self) -> Shape:
        """How many of the user's work-items a real one stands for, in each dimension."""
        return tuple(-(-asked // real) for asked, real in zip(self.asked, self.real, strict=True))

    @property
    def has_idle_work_items(self) -> bool:
        """Whether the real groups have room for work-items that were not asked for."""
        return self.is_uneven or math.prod(self.plays) * math.prod(self.real) > math.prod(
            self.asked
        )

    @property
    def workarounds(self) -> list[str]:
        """The ids of those that it takes."""
        needs = {
            "large-group": self.real != self.asked,
            "uneven-groups": self.is_uneven,
            "local-memory": self.local_room is not None,
            "constant-memory": self.constant_room is not None,
        }
        return [name for name, is_needed in needs.items() if is_needed]
