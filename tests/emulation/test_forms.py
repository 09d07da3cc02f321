"""Emulated doubles and halves give the bits that Intel's own give, in each form of the language."""

import warnings
from pathlib import Path

import numpy as np
import pyopencl
import pytest

import clcompat

from ..drivers import DRIVERS
from ..worker import Worker
from .sizes import every_kernel_large

SOURCE = (Path(__file__).parent / "forms.cl").read_text()
# Intel cannot link these for halves.
UNLINKED = """#define shuffle(v, mask) as_half2(shuffle(as_ushort4(v), mask))
#define shuffle2(v, w, mask) as_half2(shuffle2(as_ushort4(v), as_ushort4(w), mask))
#define ldexp(v, n) ldexp(v, (int2)(n))
"""
TYPES = {"double": (np.float64, "ulong", 64), "half": (np.float16, "ushort", 16)}


def results(queue, real, before=""):
    """For each kernel, its results as (line, bits)."""
    dtype, bits, size = TYPES[real]
    pragma = f"#pragma OPENCL EXTENSION cl_khr_fp{size} : enable\n{before}#line 1\n"
    with warnings.catch_warnings(action="ignore"):
        program = pyopencl.Program(queue.context, pragma + SOURCE)
        program.build(f"-Dreal={real} -Dbits={bits} -Dbytes=uchar{size // 8}", cache_dir=False)
    found = {}
    for kernel in program.all_kernels():
        out = np.zeros((64, 2), np.int64)
        given = np.array([0.1, -2.7, 5.5, 3, 0, 0, 0, 0, 0], dtype)
        flags = pyopencl.mem_flags.COPY_HOST_PTR
        buffers = [pyopencl.Buffer(queue.context, flags, hostbuf=it) for it in (out, given)]
        kernel(queue, (1,), (1,), *buffers, dtype(1.3))
        pyopencl.enqueue_copy(queue, out, buffers[0])
        found[kernel.function_name] = [(line, hex(value)) for line, value in out.tolist() if line]
    return found


def plain_results(queue, real):
    context = pyopencl.Context([queue.device])
    return results(pyopencl.CommandQueue(context), real, UNLINKED * (real == "half"))


@pytest.fixture(scope="module")
def wanted():
    if why := DRIVERS["intel"].obstacle:
        pytest.skip(f"intel: {why}")
    worker = Worker(DRIVERS["intel"])
    answers = {real: worker.call(plain_results, {"real": real}) for real in TYPES}
    worker.stop()
    for outcome, found in answers.values():
        assert outcome == "passed", found
    return {real: found for real, (_, found) in answers.items()}


@pytest.mark.parametrize("real", TYPES)
def test_each_form_gives_the_hardwares_bits(queue, real, wanted):
    clcompat.configure(queue.context, {"enable": [f"emulate-{real}"]})
    assert_same(results(queue, real), wanted[real])


@pytest.mark.drivers("pocl7", "intel", "mesa25", "mesa26", "nvidia")
def test_so_does_each_form_in_a_large_kernel(queue, wanted):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    with every_kernel_large():
        assert_same(results(queue, "double", "// large\n"), wanted["double"])


def assert_same(got, wanted):
    assert sum(map(len, got.values())) > 100
    differing = [
        (kernel, index, ours, theirs)
        for kernel, listed in wanted.items()
        for index, (ours, theirs) in enumerate(zip(got[kernel], listed, strict=True))
        if ours != theirs
    ]
    assert not differing, differing
