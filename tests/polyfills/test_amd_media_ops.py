"""The references follow the text of cl_amd_media_ops and cl_amd_media_ops2, in Python integers."""

import numpy as np

from .kernels import DTYPES, WIDTHS, Lanes, hostile, polyfilled, random_bits


def fields(value, bits=8, count=4):
    return [value >> bits * index & (1 << bits) - 1 for index in range(count)]


def joined(parts, bits=8):
    return sum(part % (1 << bits) << bits * index for index, part in enumerate(parts))


def sad(a, b, c, bits=8):
    return c + sum(abs(p - q) for p, q in zip(fields(a, bits), fields(b, bits), strict=True))


def msad(a, b, c):
    return c + sum(abs(p - q) for p, q in zip(fields(a), fields(b), strict=True) if q)


def lerp(a, b, c):
    return joined((p + q + r % 2) // 2 for p, q, r in zip(*map(fields, (a, b, c)), strict=True))


def quad(function):
    return lambda a, b, c: joined(
        (function(a >> 8 * index, b, start) for index, start in enumerate(fields(c, 16))), 16
    )


def bfe(a, offset, width, signed=False):
    offset, width = offset % 32, width % 32
    if width == 0:
        return 0
    if offset + width >= 32:
        return a >> offset
    top = (a << 32 - offset - width) % 2**32
    return (top - 2**32 if signed and top >= 2**31 else top) >> 32 - width


UINTS = ("uint",) * 4
QUADS = ("ulong", "ulong", "uint", "ulong")
# name, the types of the result and the arguments, reference
FUNCTIONS = [
    *((f"unpack{n}", ("float", "uint"), lambda a, n=n: fields(a)[n]) for n in range(4)),
    ("bitalign", UINTS, lambda a, b, c: (a << 32 | b) >> c % 32),
    ("bytealign", UINTS, lambda a, b, c: (a << 32 | b) >> c % 4 * 8),
    ("lerp", UINTS, lerp),
    ("sad", UINTS, sad),
    ("sadhi", UINTS, lambda a, b, c: c + (sad(a, b, 0) << 16)),
    ("msad", UINTS, msad),
    ("sadw", UINTS, lambda a, b, c: sad(a, b, c, 16)),
    ("sadd", UINTS, lambda a, b, c: c + abs(a - b)),
    ("qsad", QUADS, quad(sad)),
    ("mqsad", QUADS, quad(msad)),
    ("bfm", UINTS[:3], lambda a, b: (1 << a % 32) - 1 << b % 32),
    ("bfe", UINTS, bfe),
    ("bfe", ("int", "int", "uint", "uint"), lambda a, b, c: bfe(a, b, c, signed=True)),
    *(
        (name, (type_name,) * 4, lambda *three, rank=rank: sorted(three)[rank])
        for rank, name in enumerate(("min3", "median3", "max3"))
        for type_name in ("int", "uint", "float")
    ),
]


def wrapped(values, type_name):
    if type_name == "float":
        return np.array(values, np.float32)
    return np.array([value % 2**64 for value in values], np.uint64).astype(DTYPES[type_name])


def test_every_function_follows_the_extension(queue):
    rng = np.random.default_rng(3)
    lanes = Lanes()

    def operand(type_name):
        if type_name == "float":
            values = rng.normal(size=Lanes.COUNT).astype(np.float32)
        else:
            values = random_bits(rng, DTYPES[type_name], Lanes.COUNT)
        return values.tolist(), lanes.operand(type_name, values)

    # Only Oclgrind is quick to compile every width of every function: rusticl takes over a minute.
    thorough = queue.device.platform.name == "Oclgrind"
    for index, (name, (result, *parameters), reference) in enumerate(FUNCTIONS):
        values, loads = zip(*map(operand, parameters), strict=True)
        want = wrapped(list(map(reference, *values)), result)
        for width in WIDTHS if thorough else (1, 2 + index % 3):
            arguments = ", ".join(load(width) for load in loads)
            lanes.call(f"{name} of {result}", result, width, f"amd_{name}({arguments})", want)

    levels = rng.uniform(0, 256, Lanes.COUNT).astype(np.float32)
    packed = f"amd_pack({lanes.operand('float', levels)(4)})"
    lanes.call("pack", "uint", 1, packed, levels.astype(np.uint8).view(np.uint32))

    (a, load_a), (b, load_b), (c, load_c) = map(operand, UINTS[:3])
    gaps = [sad(p, q, 0) for p, q in zip(a, b, strict=True)]
    want = wrapped([c[n] + sum(gaps[4 * n : 4 * n + 4]) for n in range(len(c) // 4)], "uint")
    lanes.call("sad4", "uint", 1, f"amd_sad4({load_a(4)}, {load_b(4)}, {load_c(1)})", want)

    # Hash kernels rotate like this, and a compiler that sees the rotation crashes Oclgrind.
    for width in (1, 4):
        rotated = f"amd_bitalign({load_a(width)}, {load_a(width)}, 7)"
        want = wrapped([p >> 7 | p << 25 for p in a], "uint")
        lanes.call("rotation", "uint", width, rotated, want)

    lanes.check(polyfilled(queue, ["amd-media-ops"], lanes.source, hostile(queue)))
