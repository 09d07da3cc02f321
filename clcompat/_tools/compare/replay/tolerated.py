"""Which of the values that are out of tolerance may still differ by rounding alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..recording.contents import Bytes, Memory
from .differences import Mismatch, Pair, Piece, unpacked
from .elements import Leaf
from .numbers import Doubles, Mask, gaps, landmarks, magnitudes, unsigned_bits, widened
from .parts import Block, Part, Reader

_SMOOTH = 1 / 8  # of what launching.shake() moves a value by; that gives the usual tolerance
_SLIGHT = 2.0**-8
_GROSS = 1 / 8
_RARE = 0.01  # of the written values
_SPREADS = 16  # how many times further two devices may be apart than two runs on one


def _are_low_words(piece: Piece) -> Mask:
    """Which lanes may be the error of a compensated sum, kept in the lane after its value."""
    small = np.zeros(piece.expected.shape, bool)
    largest = 4 * float(np.finfo(piece.expected.dtype).eps) * piece.sizes[:-1:2]
    with np.errstate(all="ignore"):
        small[1::2] = abs(piece.wide[1::2]) <= largest
        if small.any():
            small[1::2] &= abs(widened(piece.found[1::2])) <= largest
    return small


def _agree_as_floats(piece: Piece, size: int, rtol: float) -> Mask:
    """Whether the bytes around each integer make a normal float, and much the same one."""
    block, dtype = piece.block, np.dtype(f"f{size}")
    start, stop = block.start, block.offsets([count - 1 for count in block.shape]) + 1
    around = range(start - start % size, stop + -stop % size)
    within = slice(around.start - block.span.start, around.stop - block.span.start)
    ours, theirs = (widened(each.bytes(block.span)[within].view(dtype)) for each in piece.readers)
    sizes = magnitudes(ours)
    agree = (sizes >= float(np.finfo(dtype).tiny)) & (gaps(ours, theirs) <= rtol * sizes)
    for_each_byte = agree * np.frombuffer(b"\1" * size, f"u{size}")
    return replace(block, span=around).within(for_each_byte, np.dtype(bool))


def _reasons(piece: Piece) -> Iterator[tuple[str, Mask]]:
    """Each reason to tolerate a value, and the values for which it holds."""
    baseline, field, size = piece.pair.baseline, piece.block.field, piece.expected.itemsize
    tolerance = baseline.tolerance
    if not field.is_float:
        sizes = {*baseline.part.cast_to_floats, *{size}.intersection(tolerance.hidden_floats)}
        for hidden in sorted(sizes):
            if hidden >= size:
                agree = _agree_as_floats(piece, hidden, tolerance.usual(hidden))
                yield "agree if they are the bits of floats", agree
        return
    if piece.are_denormal.any():
        are_bits = piece.are_denormal & (piece.allowed > 0)
        yield "are denormal, and may be the bits of integers", are_bits
    if field.is_vector:
        is_small = piece.apart <= piece.allowed + baseline.scales[field].across_lanes
        is_small |= _are_low_words(piece)
        yield "are tiny beside the other lanes", is_small & (piece.allowed > 0)
    if size == 8 and tolerance.computes_in_floats:
        ratio = tolerance.usual(8) / tolerance.usual(4)
        yield "agree as far as a float would", piece.apart * ratio <= piece.allowed


def _by_reason(pair: Pair) -> Iterator[tuple[str, Block, Mask]]:
    """The values that are out of tolerance, with the reason to tolerate them or ""."""
    for piece, left in pair.out_of_tolerance():
        if pair.baseline.tolerance.is_default:
            for reason, holds in _reasons(piece):
                if (chosen := left & holds).any():
                    yield reason, piece.block, chosen
                    left = left & ~holds
        if left.any():
            yield "", piece.block, left


def agree(pair: Pair) -> bool:
    """Whether every difference is tolerated. It stops at the first that is not."""
    return all(reason for reason, _, _ in _by_reason(pair))


def _include(packed: dict[Block, Bytes], block: Block, mask: Mask) -> None:
    bits = np.packbits(mask)
    packed[block] = packed[block] | bits if block in packed else bits


def split(pair: Pair) -> list[Mismatch]:
    """A mismatch for each reason to tolerate some of the values, and one for the rest."""
    found: dict[str, dict[Block, Bytes]] = {}
    for reason, block, mask in _by_reason(pair):
        _include(found.setdefault(reason, {}), block, mask)
    return [Mismatch(pair, packed, reason) for reason, packed in found.items()]


def largest_float(part: Part, memory: Memory) -> float:
    """The magnitude of the largest that is finite."""
    reader, largest = Reader(part, memory), 0.0
    for block in part.blocks:
        if block.field.is_float:
            dtype, sizes = block.field.values.dtype, unsigned_bits(reader.values(block))
            sizes *= sizes < landmarks(dtype)[1]
            largest = max(largest, float(sizes.max().view(dtype)))
    return largest


def has_whole_numbers(part: Part, memory: Memory) -> bool:
    """Whether any of its floats is a whole number other than zero."""
    reader = Reader(part, memory)
    each = (magnitudes(reader.values(block)) for block in part.blocks if block.field.is_float)
    return any(((sizes > 0) & (sizes == np.rint(sizes))).any() for sizes in each)


def is_gross(mismatch: Mismatch, largest: float) -> bool:
    """Whether too many values differ for a threshold, and by too much for any other rounding.

    To excuse them, the input's last digits would have to move them by more than the largest float
    that the launch has.
    """
    counts: Counter[Leaf] = Counter()
    for piece, mask in mismatch.pieces():
        field = piece.block.field
        least = _GROSS * largest if field.is_float else 1
        counts[field] += int(np.count_nonzero(mask & (piece.apart > least)))
        if counts[field] > _RARE * mismatch.part.length * field.values.size:
            return True
    return False


def is_slight(mismatch: Mismatch, largest: float) -> bool:
    """Whether it is small beside the largest float that the launch has."""
    return mismatch.worst[0] <= _SLIGHT * largest


def _furthest(values: NDArray[Any], block: Block, others: Sequence[Reader]) -> Doubles:
    """How far each value of the block is from itself in any of the other results."""
    furthest = np.zeros(values.shape)
    for reader in others:
        np.maximum(furthest, gaps(values, widened(reader.values(block))), out=furthest)
    return furthest


def beyond_spread(mismatch: Mismatch, usual: Memory, runs: Sequence[Memory]) -> Mismatch:
    """The values that differ by much more than they vary between these runs on one device."""
    own, *others = (Reader(mismatch.part, memory) for memory in (usual, *runs))
    left = {}
    for piece, mask in mismatch.pieces():
        block = piece.block
        if block.field.is_float:
            mask &= piece.apart / _SPREADS > _furthest(widened(own.values(block)), block, others)
        if mask.any():
            left[block] = np.packbits(mask)
    return replace(mismatch, packed=left)


class Movement:
    """What changes to the input's last digits do to the values of a mismatch."""

    def __init__(self, mismatch: Mismatch) -> None:
        self.unexplained = mismatch  # those that have not moved much further than they differ
        self._jumps: dict[Block, Bytes] = {}  # those that have moved about as far

    def add(self, far: Sequence[Memory], near: Sequence[Memory]) -> None:
        """Take in the results of larger changes, and those of slight ones.

        A value from cancellation moves smoothly. One that a slight change moves nearly as far as a
        larger one has jumped, as at `x == 1`.
        """
        part, left = self.unexplained.part, {}
        still = self.unexplained.pair.baseline.expected[part.memory]
        after_far, after_near = (
            [Reader(part, memory) for memory in results if memory[part.memory] != still]
            for results in (far, near)
        )
        if not after_far and not after_near:
            return
        for piece, mask in self.unexplained.pieces():
            block = piece.block
            most, least = (_furthest(piece.wide, block, each) for each in (after_far, after_near))
            with np.errstate(over="ignore"):
                jumps = piece.apart <= 2 * np.maximum(most, least)
            _include(self._jumps, block, jumps)
            if block.field.is_float:
                mask &= ~(np.isfinite(most) & (least < most / 2) & (piece.apart <= _SMOOTH * most))
            if mask.any():
                left[block] = np.packbits(mask)
        self.unexplained = replace(self.unexplained, packed=left)

    def beyond_rounding(self) -> tuple[Mismatch | None, bool, bool]:
        """What remains, whether all of that jumps, and whether any jump passed.

        A value at a threshold jumps as far as it differs, and that passes while it is rare. No jump
        to a NaN or an infinity passes.
        """
        rest, jumps = self.unexplained, self._jumps
        all_jump = all(
            block in jumps and not (packed & ~jumps[block]).any()
            for block, packed in rest.packed.items()
        )
        rare = {
            field
            for field, count in (rest.count_by_field() if jumps else {}).items()
            if field.is_float and count <= _RARE * rest.pair.baseline.scales[field].written
        }
        left, readers, has_passed = {}, rest.pair.readers(), False
        for block, packed in rest.packed.items():
            if block.field in rare:
                apart = Piece(rest.pair, block, readers).apart
                passed = packed & np.packbits(unpacked(jumps[block], block) & np.isfinite(apart))
                has_passed |= bool(passed.any())
                packed = packed & ~passed
            if packed.any():
                left[block] = packed
        return replace(rest, packed=left) if left else None, all_jump, has_passed
