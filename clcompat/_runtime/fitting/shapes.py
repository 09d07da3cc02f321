"""The real work-groups that stand for those which were asked for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import pyopencl

from ..._analysis.fit import Shape

_CHOSEN_SIZE = 256  # at most, where the user leaves the local size to the driver


def padded(sizes: Sequence[int]) -> Shape:
    return (*sizes, 1, 1)[:3]


def real_group(asked: Shape, most: int, limits: Sequence[int]) -> Shape:
    """The shape within these limits for which each real work-item plays the fewest.

    Of equals, it is the one with the fewest idle work-items, and then the one with the longest
    rows. So work-items that are neighbours in memory stay neighbours.
    """
    shapes = []
    for width in _sizes(asked[0], min(most, limits[0])):
        for height in _sizes(asked[1], min(most // width, limits[1])):
            shapes.append(
                (width, height, _sizes(asked[2], min(most // width // height, limits[2]))[0])
            )

    def cost(shape: Shape) -> tuple[int, ...]:
        plays = math.prod(-(-whole // part) for whole, part in zip(asked, shape, strict=True))
        return plays, math.prod(shape), -shape[0], -shape[1]

    return min(shapes, key=cost)


def _sizes(asked: int, limit: int) -> list[int]:
    """For each number of plays, the least size that covers `asked`. The largest is first."""
    return sorted(
        {-(-asked // -(-asked // size)) for size in range(1, min(asked, limit) + 1)}, reverse=True
    )


def chosen_group(kernel: Any, device: Any, total: Sequence[int]) -> Shape:
    """A local size that divides the global one and fits, for a launch that needs no other."""
    most = kernel.get_work_group_info(pyopencl.kernel_work_group_info.WORK_GROUP_SIZE, device)
    room, group = min(most, _CHOSEN_SIZE), []
    for whole, limit in zip(total, device.max_work_item_sizes, strict=False):
        size = next(size for size in range(min(whole, limit, room), 0, -1) if whole % size == 0)
        group.append(size)
        room //= size
    return padded(group)
