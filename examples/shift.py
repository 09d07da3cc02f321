"""A plain pyopencl program with a race, for `clcompat compare` to find."""

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void shift(__global float *x) {
    int i = get_global_id(0);
    x[i] = x[(i + 63) % 64];
}
"""

queue = cl.CommandQueue(cl.create_some_context())
x = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(64, dtype=np.float32))
cl.Program(queue.context, SOURCE).build().shift(queue, (64,), (64,), x).wait()
