"""pyopencl's own kernels, on numbers that differ in each run."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, clmath, clrandom

queue = cl.CommandQueue(cl.create_some_context())
x = clrandom.rand(queue, 3000, np.float32, a=-1, b=1)
y = arrays.to_device(queue, np.random.default_rng().standard_normal(3000).astype(np.float32))
z = clmath.exp(x) * clmath.sin(10 * y) - x / (1 + y * y)
keys = (1000 * abs(z)).astype(np.int32)
print(arrays.sum(z), arrays.dot(x, y), arrays.max(keys), arrays.cumsum(z)[-1])
print(algorithm.copy_if(keys, "ary[i] > 300")[1], abs(x + 1j * y)[0])
