"""What a program may do with pyopencl, and so under any command."""

import numpy as np
import pyopencl as cl

context = cl.Context([cl.get_platforms()[1].get_devices()[1]])
queue = cl.CommandQueue(context)


class Sized(cl.Buffer):
    def __init__(self, size):
        cl.Buffer.__init__(self, context, cl.mem_flags.READ_WRITE, size)


cl.Buffer.floats = property(lambda buffer: buffer.size // 4)
out = Sized(32)
source = "kernel void k(global float *out, float x) { out[get_global_id(0)] = x; }"
kernel = cl.Kernel(cl.Program(context, source).build(), "k")
kernel.set_scalar_arg_dtypes([None, np.float32])
np.seterr(all="raise")
kernel(queue, map(int, [out.floats]), (4,), out, 1e-50).wait()
