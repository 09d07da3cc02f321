"""Generated programs give the same values through clcompat as through plain pyopencl on Intel.

To see one: python -c "from tests.generated.programs import program; print(program(7).source)"
"""

import warnings

import numpy as np
import pyopencl
import pytest

import clcompat

from ..drivers import DRIVERS
from ..effort import FULL
from ..worker import Worker
from .programs import ITEMS, program

SEEDS = [
    *((seed, False) for seed in range(3000 if FULL else 5)),
    (974, False),  # Oclgrind's optimiser makes an assumption of it
    *((seed, True) for seed in range(200 if FULL else 2)),
]


def values(queue, source, options):
    out = np.zeros(4 * ITEMS, np.uint32)
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    with warnings.catch_warnings(action="ignore"):
        built = pyopencl.Program(queue.context, source).build(options, cache_dir=False)
    built.k(queue, (ITEMS,), (ITEMS,), buffer)
    pyopencl.enqueue_copy(queue, out, buffer)
    return out.tolist()


def plain_values(queue, seed, doubles):
    context = pyopencl.Context([queue.device])
    options = "-cl-std=CL2.0 -cl-opt-disable"  # its optimiser gets some of these wrong
    return values(pyopencl.CommandQueue(context), program(seed, doubles).twin, options)


@pytest.fixture(scope="module")
def reference():
    if why := DRIVERS["intel"].obstacle:
        pytest.skip(f"intel: {why}")
    worker, known = Worker(DRIVERS["intel"]), {}

    def values_for(seed, doubles):
        if (key := (seed, doubles)) not in known:
            outcome, known[key] = worker.call(plain_values, {"seed": seed, "doubles": doubles})
            assert outcome == "passed", known.pop(key)
        return known[key]

    yield values_for
    worker.stop()


@pytest.fixture
def wanted(reference, seed, doubles):
    return reference(seed, doubles)


@pytest.mark.parametrize(("seed", "doubles"), SEEDS)
def test_gives_what_plain_pyopencl_gives(queue, seed, doubles, wanted):
    made = program(seed, doubles)
    if doubles:
        clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    assert values(queue, made.source, made.options) == wanted
