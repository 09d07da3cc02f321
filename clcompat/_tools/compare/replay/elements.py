"""The numbers in a block of memory, by the type that a kernel gives it. Padding is left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._language import layout, types
from ...._language.dialect import Dialect
from ...._language.types import Array, Atomic, Pointer, Record, Type
from ...._runtime.launch_errors import channel_name
from ..recording.contents import Bytes

Dtype = np.dtype[Any]

_LANES = "lanes of a vector"  # a field that no struct can have
_LANE = ".s{:x}"  # ends the path of a vector
_KINDS = {"bool": "u", "signed": "i", "unsigned": "u", "floating": "f"}
_CHANNELS = {
    **{"SNORM_INT8": "i1", "SNORM_INT16": "i2", "UNORM_INT8": "u1", "UNORM_INT16": "u2"},
    **{f"SIGNED_INT{8 * size}": f"i{size}" for size in (1, 2, 4)},
    **{f"UNSIGNED_INT{8 * size}": f"u{size}" for size in (1, 2, 4)},
    **{"HALF_FLOAT": "f2", "FLOAT": "f4"},
}


def _struct(fields: Sequence[tuple[str, Any, int]], size: int) -> Dtype:
    names, formats, offsets = ([field[part] for field in fields] for part in range(3))
    described: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
    result: Dtype = np.dtype(described)
    return result


def vector_of(scalar: Dtype, lanes: int, size: int) -> Dtype:
    return scalar if lanes == 1 else _struct([(_LANES, (scalar, lanes), 0)], size)


def dtype_of(type_: Type, dialect: Dialect) -> Dtype | None:
    """The dtype with this type's layout, or None if we do not know that."""
    if isinstance(type_, Atomic):
        type_ = type_.value
    if type_ in (types.LONG_LONG, types.ULONG_LONG):  # as the drivers that have it do
        type_ = types.LONG if type_ is types.LONG_LONG else types.ULONG
    laid = layout.of(type_, dialect)
    if not laid or not laid.size:
        return None
    if element := types.element_of(type_):
        if element.bits > 64:
            return None
        scalar = np.dtype(f"{_KINDS[element.kind]}{element.bits // 8}")
        width = types.width_of(type_)
        return vector_of(scalar, width, laid.size)
    match type_:
        case Pointer():  # addresses differ, and mean the same
            return _struct([], laid.size)
        case Array() if (inner := dtype_of(type_.element, dialect)) is not None:
            return np.dtype((inner, (type_.length or 0,)))
        case Record():
            fields = []
            for number, field in enumerate(type_.fields or ()):
                inner = dtype_of(field.type, dialect)
                if inner is None:
                    return None
                fields.append((field.name or str(number), inner, laid.offsets[number]))
            return _struct(fields, laid.size)
    return None


def pixel_of(image: Mapping[str, Any]) -> tuple[Dtype, bool]:
    """The dtype of a pixel, and whether its integers stand for fractions and so are rounded."""
    name = channel_name(image["channels"])
    size = image["size"] // int(np.prod(image["region"]))
    scalar = np.dtype(_CHANNELS.get(name, f"u{size}"))
    lanes = size // scalar.itemsize
    return vector_of(scalar, lanes, size), "NORM" in name and name in _CHANNELS


@dataclass(frozen=True, eq=False)
class Leaf:
    """One scalar field of every element."""

    path: str  # what follows the element's index, with a {} for each further axis
    values: NDArray[Any]  # a view, whose first axis is that of the elements
    start: int  # in bytes
    rivals: tuple[tuple[str, str], ...] = ()  # each union that it is in, and by which member

    @property
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def is_vector(self) -> bool:
        return self.path.endswith(_LANE)


def leaves(content: Bytes, dtype: Dtype) -> list[Leaf]:
    """A view of each scalar field, in a content of whole elements."""
    return list(_leaves(Leaf("", np.frombuffer(content.data, dtype), 0)))


def _leaves(outer: Leaf) -> Iterator[Leaf]:
    dtype, axes = outer.values.dtype, outer.values.ndim - 1
    path = outer.path + "[{}]" * (axes - outer.path.count("{"))
    if dtype.names is None:
        yield Leaf(path, outer.values, outer.start, outer.rivals)
        return
    described: Any = dtype.fields
    fields = {name: described[name][:2] for name in dtype.names}
    is_union = len(fields) > 1 and not any(offset for _, offset in fields.values())
    widest = max((inner.itemsize for inner, _ in fields.values()), default=0)
    for name, (inner, offset) in fields.items():
        if is_union and inner.itemsize < widest:
            continue
        rivals = (*outer.rivals, (path, name)) if is_union else outer.rivals
        yield from _leaves(
            Leaf(path + _step(name), outer.values[name], outer.start + offset, rivals)
        )


def _step(field: str) -> str:
    """What a field adds to a path. One without a name has a number, and adds nothing."""
    if field == _LANES:
        return _LANE
    return "" if field.isdigit() else f".{field}"
