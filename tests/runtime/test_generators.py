"""pyopencl's random generators copy structs in a loop whose length differs between work-items."""

import numpy as np
import pytest
from pyopencl import array, clrandom


@pytest.mark.parametrize("name", ["PhiloxGenerator", "ThreefryGenerator"])
def test_a_generator_fills_the_whole_array(queue, name):
    numbers = array.zeros(queue, 3000, np.float32)
    getattr(clrandom, name)(queue.context, seed=1).fill_uniform(numbers, a=1, b=2)
    got = numbers.get()
    assert 1 <= got.min() < got.max() <= 2 and abs(got.mean() - 1.5) < 0.03
