"""Where two results of one launch differ by more than the tolerance.

Values are read a block at a time. All that is kept of a difference is one bit for each value.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..recording.contents import Bytes, Memory
from .elements import Leaf
from .numbers import Doubles, Mask, bits, gaps, kept, landmarks, magnitudes, unsigned_bits, widened
from .parts import Batch, Block, Part, Reader
from .tolerances import Baseline


@dataclass(frozen=True)
class Pair:
    """One argument in two results."""

    baseline: Baseline
    found: Memory

    def readers(self) -> tuple[Reader, Reader]:
        part = self.baseline.part
        return Reader(part, self.baseline.expected), Reader(part, self.found)

    @cached_property
    def hold_integers(self) -> dict[Leaf, Mask]:
        """Which lanes of floats carry an integer's bits, as a float4 may carry an index in its w.

        Those make denormals and NaNs, and nothing else. A device that flushes denormals has only
        zeros. Fields in which no lane could are left out.
        """
        part, scales = self.baseline.part, self.baseline.scales
        holding = {
            field: np.zeros_like(scale.has_no_number)
            for field, scale in scales.items()
            if field.values.itemsize > 2 and scale.written and scale.has_no_number.any()
        }
        before, (expected, found) = Reader(part, self.baseline.before), self.readers()
        for block in part.blocks:
            if block.field in holding:
                ours = expected.values(block)
                is_integer = _is_denormal(ours) & (bits(ours) != bits(before.values(block)))
                is_integer &= unsigned_bits(found.values(block)) != 0
                holding[block.field][block.inner] |= is_integer.any(axis=-1)
        return {field: held & scales[field].has_no_number for field, held in holding.items()}

    def out_of_tolerance(self) -> Iterator[tuple[Piece, Mask]]:
        """Each piece that has values out of tolerance, and which they are."""
        readers = self.readers()
        for batch in self.baseline.part.batches:
            in_all = self._in_every_member(batch, readers)
            for block in batch.blocks:
                piece = Piece(self, block, readers)
                mask = piece.out_of_tolerance()
                for union, _ in block.field.rivals:
                    mask &= batch.share(in_all[union], block)
                if mask.any():
                    yield piece, mask

    def _in_every_member(self, batch: Batch, readers: tuple[Reader, Reader]) -> dict[str, Mask]:
        """For each union, the elements in which all its members differ. Any may be in use."""
        unions: dict[str, dict[str, Mask]] = {}
        for block in batch.blocks:
            if block.field.rivals:
                mask = Piece(self, block, readers).out_of_tolerance()
                for union, member in block.field.rivals:
                    flags = unions.setdefault(union, {}).setdefault(member, batch.flags())
                    batch.mark(flags, block, mask)
        return {union: np.all(list(members.values()), axis=0) for union, members in unions.items()}


def _is_denormal(values: NDArray[Any]) -> Mask:
    sizes = unsigned_bits(values)
    return (sizes > 0) & (sizes < landmarks(values.dtype)[0])


class Piece:
    """One block in two results."""

    def __init__(self, pair: Pair, block: Block, readers: tuple[Reader, Reader]) -> None:
        self.pair, self.block, self.readers = pair, block, readers
        self.expected, self.found = (reader.values(block) for reader in readers)

    @cached_property
    def wide(self) -> NDArray[Any]:
        """The expected values, with floats as doubles."""
        return widened(self.expected)

    @cached_property
    def apart(self) -> Doubles:
        return gaps(self.wide, widened(self.found))

    @cached_property
    def sizes(self) -> Doubles:
        return magnitudes(self.wide)

    @cached_property
    def are_denormal(self) -> Mask:
        """Where both are denormal floats. Halves and doubles do not count."""
        if self.expected.itemsize != 4:
            return np.zeros(self.expected.shape, bool)
        return _is_denormal(self.expected) & _is_denormal(self.found)

    @cached_property
    def allowed(self) -> Doubles:
        """How far each value may differ."""
        baseline, field = self.pair.baseline, self.block.field
        if not field.is_float:
            return np.full(self.expected.shape, 1.0 if baseline.part.is_rounded else 0.0)
        tolerance = baseline.tolerance
        with np.errstate(over="ignore"):
            allowed = tolerance.relative(self.expected.itemsize) * self.sizes
        if tolerance.atol is not None:
            return allowed + tolerance.atol
        allowed += baseline.scales[field].by_lane
        if self.are_denormal.any():  # they get next to no tolerance, so that there is a remark
            least = (tolerance.rtol or 0) * self.sizes + math.ulp(0)
            allowed = np.where(self.are_denormal, least, allowed)
        if field in self.pair.hold_integers:
            allowed = kept(allowed, ~self.pair.hold_integers[field][self.block.inner][..., None])
        return allowed

    def out_of_tolerance(self) -> Mask:
        unequal: Mask = bits(self.expected) != bits(self.found)
        must_be_equal = not (self.block.field.is_float or self.pair.baseline.part.is_rounded)
        if must_be_equal or not unequal.any():
            return unequal
        return self.apart > self.allowed


def unpacked(packed: Bytes, block: Block) -> Mask:
    """The mask that np.packbits() made these bits of."""
    return np.unpackbits(packed, count=math.prod(block.shape)).view(bool).reshape(block.shape[::-1])


@dataclass(frozen=True)
class Place:
    """Where one value is."""

    block: Block
    where: Sequence[int]  # in the block, with the element first

    @staticmethod
    def first_in(block: Block, mask: Mask) -> Place:
        return Place(block, list(map(int, np.unravel_index(mask.T.argmax(), block.shape))))

    @property
    def offset(self) -> int:
        return int(self.block.offsets(self.where))

    def name(self, part: Part) -> str:
        return part.name_of(self.block.field, np.add(self.block.origin, self.where).tolist())

    def read(self, part: Part, memory: Memory) -> Any:
        return Reader(part, memory).values(self.block).T[tuple(self.where)]


@dataclass(frozen=True)
class Mismatch:
    """The values of one argument that are out of tolerance."""

    pair: Pair
    packed: Mapping[Block, Bytes]  # a bit for each value, in the order of the part's blocks
    tolerated: str = ""  # why they may be no more than rounding, though we cannot be sure

    @property
    def part(self) -> Part:
        return self.pair.baseline.part

    @property
    def is_float(self) -> bool:
        return all(block.field.is_float for block in self.packed)

    def masks(self) -> Iterator[tuple[Block, Mask]]:
        return ((block, unpacked(packed, block)) for block, packed in self.packed.items())

    def pieces(self) -> Iterator[tuple[Piece, Mask]]:
        readers = self.pair.readers()
        return ((Piece(self.pair, block, readers), mask) for block, mask in self.masks())

    def count_by_field(self) -> Counter[Leaf]:
        counts: Counter[Leaf] = Counter()
        for block, mask in self.masks():
            counts[block.field] += int(np.count_nonzero(mask))
        return counts

    def count_elements(self) -> int:
        count = 0
        for batch in self.part.batches:
            flags = batch.flags()
            for block in filter(self.packed.__contains__, batch.blocks):
                batch.mark(flags, block, unpacked(self.packed[block], block))
            count += int(np.count_nonzero(flags))
        return count

    @cached_property
    def first(self) -> Place:
        earliest: dict[Leaf, Block] = {}
        for block in self.packed:
            earliest.setdefault(block.field, block)
        blocks = (earliest[field] for field in self.part.fields if field in earliest)
        places = (Place.first_in(block, unpacked(self.packed[block], block)) for block in blocks)
        return min(places, key=lambda place: place.offset)

    @cached_property
    def worst(self) -> tuple[float, Place]:
        """The largest gap, and the first value that has it in the first field that has it."""
        by_field: dict[Leaf, tuple[float, Place]] = {}
        for piece, mask in self.pieces():
            field = piece.block.field
            so_far = by_field[field][0] if field in by_field else 0
            if piece.apart.max() > so_far:
                apart = kept(piece.apart, mask)
                if (gap := float(apart.max())) > so_far:
                    by_field[field] = gap, Place.first_in(piece.block, apart == gap)
        each = (by_field[field] for field in self.part.fields if field in by_field)
        return max(each, key=lambda worst: worst[0])
