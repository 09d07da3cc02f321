import numpy as np

from .kernels import (
    DTYPES,
    WIDTHS,
    Lanes,
    has_every_builtin,
    hostile,
    native,
    polyfilled,
    random_bits,
)


def trailing_zeros(values):
    bits = np.unpackbits(values.view(np.uint8), bitorder="little").reshape(len(values), -1)
    return np.where(values == 0, bits.shape[1], bits.argmax(axis=1)).astype(values.dtype)


def test_counts_trailing_zeros_of_every_type_and_width(queue):
    rng = np.random.default_rng(1)
    lanes = Lanes()
    for name in ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"):
        values = random_bits(rng, DTYPES[name], Lanes.COUNT)
        values[::2] <<= rng.integers(0, 8 * values.itemsize, Lanes.COUNT // 2, values.dtype)
        load = lanes.operand(name, values)
        for width in WIDTHS:
            lanes.call(name, name, width, f"ctz({load(width)})", trailing_zeros(values))

    lanes.check(polyfilled(queue, ["ctz"], lanes.source, hostile(queue)))
    if has_every_builtin(queue):
        lanes.check(native(queue, lanes.source, ["-cl-std=CL3.0"]))
