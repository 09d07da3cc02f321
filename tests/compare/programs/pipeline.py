"""Healthy steps with faults between them. Oclgrind alone is spared the wrong built-in."""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#if __OPENCL_VERSION__ > 120
#undef rint
#define rint(x) round(x)
#endif
kernel void healthy(global float *x) { x[get_global_id(0)] *= 1.1f; }
kernel void built_in(global float *x) {
    int i = get_global_id(0);
    x[i] = rint(i == 6 || i == 9 ? 2.5f : i) * (i == 9 ? 10 : 1);
}
kernel void race(global float *x) {
    int i = get_global_id(0);
    x[i] = x[(i + 63) % 64];
}
kernel void lock_step(global float *x) {
    local float tile[64];
    int i = (float)get_local_id(0);  // which hides the race from the workaround
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_way = 4; half_way; half_way /= 2)
        if (i < half_way) tile[i] += tile[i + half_way];
    x[i] = tile[0];
}
kernel void accumulate(global float *x, global float *sums) {
    sums[get_global_id(0)] += x[get_global_id(0)];
}
kernel void crash(global float *x, long far) { x[far] = 1; }
"""

queue = cl.CommandQueue(cl.create_some_context())
program = cl.Program(queue.context, SOURCE).build()
kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
start = np.random.default_rng().random(64, np.float32)
x = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=start)
sums = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, x.size)
size = (64,), (64,)

kernels["healthy"](queue, *size, x)
kernels["built_in"](queue, *size, x)
kernels["race"](queue, *size, x)
kernels["crash"](queue, *size, x, np.int64(0 if "safely" in sys.argv else 2**44))
kernels["lock_step"](queue, *size, x)
kernels["accumulate"](queue, *size, x, sums)
for _ in range(4):
    kernels["healthy"](queue, *size, x)
queue.finish()
