"""Sub-group functions are right where work-items or sub-groups take different paths."""

import numpy as np
import pytest

from ..effort import FULL
from . import generator
from .running import ID, applied, emulated, name_of, refusal, required, width_for


@pytest.mark.parametrize("seed", range(60 if FULL else 2))
def test_generated_program_agrees_with_numpy(queue, seed):
    size, shape = [(8, (20,)), (0, (13, 3)), (16, (5, 2, 4))][seed % 3]
    source, expected = generator.program(seed, size)
    given = np.random.default_rng(seed).integers(0, 1000, int(np.prod(shape)), np.uint32)
    out = emulated(queue, source).run("k", shape, shape, given * 0, given)
    np.testing.assert_array_equal(out, expected(given, width_for(queue, shape, size)), source)
