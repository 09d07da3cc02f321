"""Two results of a kernel's only argument, held against each other without a driver."""

import numpy as np

from clcompat._tools.compare.replay import parts, signatures, tolerated
from clcompat._tools.compare.replay.differences import Pair
from clcompat._tools.compare.replay.tolerances import Baseline, Tolerance

from ..language.reading import unit_of

DEFAULT = Tolerance()


class Held:
    """A content that is in memory."""

    def __init__(self, values):
        self.bytes = values.view(np.uint8)
        self.size = self.bytes.size

    def read(self, start, stop):
        return self.bytes[start:stop].copy()


def pair_of(type_, expected, found, tolerance=DEFAULT, declarations=""):
    unit = unit_of(f"{declarations} kernel void k(global {type_} *out) {{}}")
    call = {"arguments": [{"kind": "buffer", "memory": 0, "offset": 0, "size": found.nbytes}]}
    (part,) = parts.parts(call, signatures.read(unit, "k").parameters)
    before = [Held(np.zeros_like(found))]
    return Pair(Baseline(part, before, [Held(expected)], tolerance), [Held(found)])


def names(mismatch):
    return [
        mismatch.part.name_of(block.field, np.add(block.origin, where).tolist())
        for block, mask in mismatch.masks()
        for where in np.argwhere(mask.T)
    ]


def differing(*given, **keywords):
    """The names of the values that differ."""
    each = tolerated.split(pair_of(*given, **keywords))
    return [name for mismatch in each if not mismatch.tolerated for name in names(mismatch)]
