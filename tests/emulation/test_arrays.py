"""pyopencl's arrays keep doubles on a device that has none."""

import warnings

import numpy as np
import pyopencl.array as arrays
import pytest
from pyopencl import clmath
from pyopencl.algorithm import RadixSort
from pyopencl.bitonic_sort import BitonicSort

import clcompat

pytestmark = pytest.mark.drivers("rusticl")

REALS = np.random.default_rng(1).uniform(0.5, 2, 64)
OPERATIONS = {
    "sum of arrays": lambda xp, x: x + x[::1],
    "with floats": lambda xp, x: x.astype(np.float32) * x,
    "quotient": lambda xp, x: 1 / x,
    "complex": lambda xp, x: x * (1 + 2j) / (x + 1j),
    "exp": lambda xp, x: (np if xp is np else clmath).exp(x),
    "fmod": lambda xp, x: (np if xp is np else clmath).fmod(x * 3, x + 1),
    "dot": lambda xp, x: xp.dot(x, x),
    "complex dot": lambda xp, x: xp.vdot(x + 1j, x),
    "max": lambda xp, x: xp.max(x),
    "cumsum": lambda xp, x: xp.cumsum(x),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_result_of_doubles_is_double(queue, name):
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        got = OPERATIONS[name](arrays, arrays.to_device(queue, REALS)).get()
    wanted = OPERATIONS[name](np, REALS)
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got, wanted, rtol=1e-14)


def test_sorting_moves_doubles_whole(queue):
    keys = arrays.to_device(queue, np.arange(64, dtype=np.int32)[::-1].copy())
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        ordered, _ = BitonicSort(queue.context)(arrays.to_device(queue, REALS), axis=0)
        by_key = RadixSort(queue.context, "int *rank, double *x", "rank[i]", ["rank", "x"])
        (_, turned), _ = by_key(keys, arrays.to_device(queue, REALS), key_bits=6)
    assert ordered.get().tolist() == sorted(REALS)
    assert turned.get().tolist() == REALS[::-1].tolist()


def test_data_that_is_not_double_stays_as_in_pyopencl(queue):
    whole = arrays.to_device(queue, np.arange(1, 5, dtype=np.int32))
    assert (whole / whole).dtype == np.float32
    with pytest.warns(arrays.DoubleDowncastWarning):
        assert (whole * 0.5).dtype == np.float32


@pytest.mark.parametrize("imports", ["pyopencl.clmath, clcompat", "clcompat, pyopencl.clmath"])
def test_the_order_of_imports_does_not_matter(driver, imports):
    script = f"""import {imports}, numpy
queue = clcompat.CommandQueue(clcompat.create_some_context(False))
x = pyopencl.array.to_device(queue, numpy.ones(2))
print(pyopencl.clmath.fmod(x, x).get().dtype, (x + x).get().dtype)"""
    assert driver.output(["-c", script]) == "float64 float64\n"
