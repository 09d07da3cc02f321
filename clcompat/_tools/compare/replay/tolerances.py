"""How far the floats of a launch may differ, to judge by the values that it wrote."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..recording.contents import Memory
from .elements import Dtype, Leaf
from .numbers import Doubles, Mask, bits, landmarks, unsigned_bits
from .parts import Block, Part, Reader

# By a float's size. For float it is 256 units in the last place; one built-in may be 16 out.
_RTOL = {2: 2.0**-7, 4: 2.0**-15, 8: 2.0**-43}
# For fast math, native_ functions and linear filters. GPUs interpolate with 8 bits.
_ROUGH_RTOL = {2: 2.0**-5, 4: 2.0**-7, 8: 2.0**-20}
_NEAR_ZERO = 1 / 16  # of the relative tolerance, times the typical value
_COUNTED = 2**18  # halves at a time


@dataclass(frozen=True)
class Tolerance:
    """How far the floats of one launch may differ. The user's `rtol` and `atol` overrule ours."""

    rtol: float | None = None
    atol: float | None = None
    is_rough: bool = False
    computes_in_floats: bool = False  # so its doubles may have no more digits than those
    hidden_floats: Collection[int] = ()  # the sizes of those that it may keep among integers

    @property
    def is_default(self) -> bool:
        return self.rtol is None and self.atol is None

    def usual(self, size: int) -> float:
        """Our own relative tolerance for a float of this many bytes."""
        return _ROUGH_RTOL[size] if self.is_rough else _RTOL[size]

    def relative(self, size: int) -> float:
        return self.usual(size) if self.rtol is None else self.rtol

    def absolute(self, typical: float, dtype: Dtype) -> float:
        """Our own tolerance near zero, beside values of this size."""
        rtol = min(self.relative(dtype.itemsize), self.usual(dtype.itemsize))
        if not rtol:
            return 0
        share = 1 if self.is_rough else _NEAR_ZERO
        smallest_normal = float(np.finfo(dtype).tiny)  # a device may lack denormals
        return max(rtol * typical * share, smallest_normal)


EXACT = Tolerance(0, 0)


@dataclass(frozen=True)
class Scale:
    """What a launch wrote to one field of floats."""

    written: int  # how many values it changed
    by_lane: Doubles  # the absolute tolerance; w may be a mass beside a position
    across_lanes: float  # the same, if all lanes of a vector had one
    has_no_number: Mask  # for each place in an element: it got only denormals, zeros and NaNs


class _Census:
    """Gathers the scale of a field, block by block. It takes as much memory as the field."""

    def __init__(self, field: Leaf, length: int) -> None:
        self._field, self._written, self._filled = field, 0, 0
        lanes = field.values.shape[-1] if field.is_vector else 1
        shape = lanes, length * field.values.size // lanes
        self._sizes = np.zeros(shape, bits(field.values).dtype)  # zero for what does not count
        self._has_number = np.zeros(field.values.shape[:0:-1], bool)

    def add(self, block: Block, before: NDArray[Any], after: NDArray[Any]) -> None:
        is_written = bits(before) != bits(after)
        if not (count := int(np.count_nonzero(is_written))):
            return
        self._written += count
        tiny, infinity = landmarks(after.dtype)
        sizes = unsigned_bits(after) * is_written
        self._has_number[block.inner] |= ((sizes >= tiny) & (sizes <= infinity)).any(axis=-1)
        rows = (sizes * (sizes < infinity)).reshape(len(self._sizes), -1)
        self._sizes[:, self._filled : self._filled + rows.shape[1]] = rows
        self._filled += rows.shape[1]

    def scale(self, tolerance: Tolerance) -> Scale:
        dtype = self._field.values.dtype
        by_lane = [tolerance.absolute(_median(lane, dtype), dtype) for lane in self._sizes]
        across_lanes = 0.0
        if self._field.is_vector:
            across_lanes = tolerance.absolute(_median(self._sizes.ravel(), dtype), dtype)
        column = np.reshape(by_lane, (-1, *(1 for _ in self._field.values.shape[1:])))
        return Scale(self._written, column, across_lanes, ~self._has_number)


def _median(sizes: NDArray[Any], dtype: Dtype) -> float:
    """The lower median of the floats with these bits, but for zeros. It reorders them."""
    if not (count := np.count_nonzero(sizes)):
        return 0
    middle = sizes.size - count + (count - 1) // 2
    if dtype.itemsize > 2:
        sizes.partition(middle)
        return float(sizes.view(dtype)[middle])
    # Halves have so few values that it is quicker to count them.
    each = (sizes[first : first + _COUNTED] for first in range(0, sizes.size, _COUNTED))
    counts = sum(np.bincount(some, minlength=2**15) for some in each)
    return float(np.uint16(np.searchsorted(np.cumsum(counts), middle, "right")).view(dtype))


@dataclass(frozen=True)
class Baseline:
    """One argument in the result that others are held against."""

    part: Part
    before: Memory
    expected: Memory
    tolerance: Tolerance

    @cached_property
    def scales(self) -> dict[Leaf, Scale]:
        """The scale of each field of floats."""
        # The members of a union are taken in turn, since together they would take more memory.
        groups: dict[object, list[Leaf]] = {}
        for field in self.part.fields:
            if field.is_float:
                groups.setdefault(field.rivals, []).append(field)
        scales: dict[Leaf, Scale] = {}
        for fields in groups.values():
            scales |= self._scales_of(fields)
        return scales

    def _scales_of(self, fields: Sequence[Leaf]) -> dict[Leaf, Scale]:
        censuses = {field: _Census(field, self.part.length) for field in fields}
        before, after = Reader(self.part, self.before), Reader(self.part, self.expected)
        for block in self.part.blocks:
            if census := censuses.get(block.field):
                census.add(block, before.values(block), after.values(block))
        return {field: census.scale(self.tolerance) for field, census in censuses.items()}
