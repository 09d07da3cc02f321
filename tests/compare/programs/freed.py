"""Launches whose input is freed once it is set. OpenCL forbids that, and rusticl lets it work."""

import numpy as np
import pyopencl as cl

SOURCE = "kernel void copy(global int *out, global const int *x) { out[0] += x[0]; }"


def holding(number):
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.int32([number]))


queue = cl.CommandQueue(cl.create_some_context())
kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "copy")
out, released = holding(0), holding(2)
kernel.set_args(out, holding(1))
cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()
kernel.set_args(out, released)
released.release()
cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()
cl.enqueue_copy(queue, total := np.int32([0]), out)
assert total[0] == 3
