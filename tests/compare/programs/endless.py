"""A launch that never ends on the driver that the argument names: pocl or oclgrind."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef POCL_DEVICE_ADDRESS_BITS
#define HERE pocl
#elif __OPENCL_VERSION__ == 120
#define HERE oclgrind
#else
#define HERE other
#endif
enum { pocl, oclgrind, other };
kernel void k(volatile global int *x) {
    while (HERE == ENDLESS && x[1] == 0) {}
    x[0] = HERE;
}
"""

queue = cl.CommandQueue(cl.create_some_context())
x = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(2, np.int32))
cl.Program(queue.context, SOURCE).build(f"-DENDLESS={sys.argv[1]}").k(queue, (1,), None, x).wait()
