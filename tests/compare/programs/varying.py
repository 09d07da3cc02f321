"""Launches that vary from run to run on PoCL. Its clock stands for a race, which needs luck."""

import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CHANCE (int)((uint)__builtin_readcyclecounter() * 2654435761u >> 26)  // from 0 to 63
#else
#define CHANCE 32
#endif
#define ITEM get_global_id(0)
kernel void last_digits(global float *x, global int *count) { x[ITEM] = 1 + CHANCE * 0x1p-23f; }
kernel void atomic_sum(global float *x, global int *count) {
    atomic_xchg(count, 1);
    x[ITEM] = 1 + CHANCE * 0x1p-16f;
}
kernel void ticket(global int *x, global int *count) { x[ITEM] = atomic_inc(count) * 0 + CHANCE; }
"""

queue = cl.CommandQueue(cl.create_some_context())
kernels = {
    kernel.function_name: kernel
    for kernel in cl.Program(queue.context, SOURCE).build().all_kernels()
}
for name in "last_digits", "atomic_sum", "ticket":
    x, count = (
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(length, np.int32))
        for length in (64, 1)
    )
    kernels[name](queue, (64,), (64,), x, count).wait()
