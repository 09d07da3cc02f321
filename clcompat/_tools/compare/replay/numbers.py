"""Arithmetic on a block of values, in which NaNs and infinities are ordinary cases."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]


def bits(values: NDArray[Any]) -> NDArray[Any]:
    return values.view(f"u{values.itemsize}")


def unsigned_bits(values: NDArray[Any]) -> NDArray[Any]:
    """The bits of floats without their signs. These are in the order of the magnitudes."""
    return np.asarray(bits(values) & (2 ** (8 * values.itemsize - 1) - 1))


@cache
def landmarks(dtype: np.dtype[Any]) -> tuple[int, int]:
    """The bits of the smallest normal float, and those of infinity."""
    tiny, infinity = bits(np.array([np.finfo(dtype).tiny, np.inf], dtype)).tolist()
    return tiny, infinity


def kept(values: NDArray[Any], mask: Mask) -> NDArray[Any]:
    """The values where the mask holds, and zeros. np.where() is slow on an irregular mask."""
    return np.asarray(bits(values) * mask).view(values.dtype)


@cache
def _every_half() -> Doubles:
    with np.errstate(all="ignore"):
        return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float64)


def widened(values: NDArray[Any]) -> NDArray[Any]:
    """Floats as doubles. Integers stay as they are."""
    if values.dtype.kind != "f":
        return values
    if values.itemsize == 2:  # numpy converts these in software
        return _every_half().take(bits(values), mode="wrap")
    with np.errstate(all="ignore"):
        return values.astype(np.float64, copy=False)


def gaps(one: NDArray[Any], other: NDArray[Any]) -> Doubles:
    """How far each pair is apart. Two NaNs are equal, and a NaN is infinitely far from a number."""
    if one.dtype.kind != "f":  # the subtraction may wrap, and is right without its sign
        return bits(np.maximum(one, other) - np.minimum(one, other)).astype(np.float64)
    one, other = widened(one), widened(other)
    with np.errstate(all="ignore"):
        apart: Doubles = one - other
        np.abs(apart, out=apart)
        if not np.isnan(apart.max()):
            return apart
        is_same = (one == other) | (np.isnan(one) & np.isnan(other))
    return kept(np.minimum(bits(apart), landmarks(apart.dtype)[1]).view(np.float64), ~is_same)


def magnitudes(values: NDArray[Any]) -> Doubles:
    """The absolute values of floats, with zero for any that is not finite."""
    sizes: Doubles = np.abs(widened(values))
    return sizes if np.isfinite(sizes.max()) else kept(sizes, np.isfinite(sizes))
