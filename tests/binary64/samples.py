"""Seeded operands. A sampler takes a generator and a count, and gives about that many."""

import itertools
import os
import zlib

import numpy as np

FULL = os.environ.get("CLCOMPAT_TEST_FULL") == "1"

_FINFO = np.finfo(np.float64)
_FEW = [0, 5e-324, 0.5, 1, 2, 3, _FINFO.max, np.inf]
_MORE = [1e-310, _FINFO.tiny, 1e-200, 0.25, 1 - 2**-53, 1 + 2**-52, 1.5, 2.5, 8, 1000, 1e22, 1e200]
_WHOLE = [2.0**31 - 0.5, 2.0**31, 2.0**32, 2.0**52 - 0.5, 2.0**52 + 1, 2.0**53, 2.0**63, 2.0**64]


def _signed(values):
    return np.array([*values, *(-np.array(values, float)), np.nan])


FEW_EDGES = _signed(_FEW)
EDGES = _signed(_FEW + _MORE + _WHOLE)
INT_EDGES = np.array([0, 1, -1, 2, -2, 3, -3, 1023, -1074, 2098, -2099, 2**31 - 1, -(2**31)])


def generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def grid(*axes):
    """Every combination, as columns."""
    return [np.array(column) for column in zip(*itertools.product(*axes), strict=True)]


def joined(*parts):
    """The columns of several samples, one after another."""
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def signs(rng, count):
    return rng.choice([-1.0, 1.0], count)


def any_bits(rng, count):
    return rng.integers(0, 2**64, count, np.uint64)


def runs(rng, count):
    """Bits with long runs of zeros and ones, which carry far and land on halfway cases."""

    def mask():
        return np.uint64(2**64 - 1) >> rng.integers(0, 64, count, np.uint64)

    kinds = [any_bits(rng, count), any_bits(rng, count) & ~mask(), any_bits(rng, count) | mask()]
    kinds += [mask() ^ mask(), mask() ^ mask() ^ mask(), ~(mask() ^ mask()), mask() & ~mask()]
    return np.choose(rng.integers(0, len(kinds), count), kinds)


def patterns(rng, count):
    return any_bits(rng, count).view(np.float64)


def with_exponents(rng, exponents):
    significands = (runs(rng, len(exponents)) >> 12 | np.uint64(1023 << 52)).view(np.float64)
    return np.ldexp(significands, exponents) * signs(rng, len(exponents))


def octaves(low, high):
    """Either sign, and magnitudes from 2^low to 2^high."""
    return lambda rng, count: with_exponents(rng, rng.integers(low, high, count))


def uniform(low, high):
    return lambda rng, count: rng.uniform(low, high, count)


def nudged(rng, values):
    """The values, or doubles near them on every scale."""
    reach = 2 ** rng.integers(0, 50, len(values)) * rng.integers(0, 2, len(values)) + 2
    return (values.view(np.int64) + rng.integers(-reach, reach + 1)).view(np.float64)


def near(values):
    return lambda rng, count: nudged(rng, rng.choice(np.array(values, float), count))


def positive(sampler):
    return lambda rng, count: abs(sampler(rng, count))


def mixed(*samplers):
    def sample(rng, count):
        each = -(-count // len(samplers))
        return rng.permutation(np.concatenate([one(rng, each) for one in samplers]))[:count]

    return sample


def integers(low, high):
    return lambda rng, count: rng.integers(low, high, count)


def columns(*samplers):
    return lambda rng, count: [sampler(rng, count) for sampler in samplers]


everywhere = octaves(-1074, 1024)
anything = mixed(patterns, everywhere, octaves(-4, 66), octaves(-1074, -1018), near(EDGES))
