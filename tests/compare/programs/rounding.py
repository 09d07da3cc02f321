"""Faults that look like rounding, and the reverse. SKEW is 1 on Oclgrind alone."""

import numpy as np
import pyopencl as cl

SOURCE = """
#define SKEW (__OPENCL_VERSION__ == 120)
#define LAST_DIGIT(x) as_float(as_int(x) + SKEW)
#define I get_global_id(0)
typedef union { struct { float x, y; }; struct { float real, imag; }; } Complex;
void put(global char *bytes, float value) { *(global float *)&bytes[4 * I] = value; }

kernel void flag(global float *x, global float *out) {
    out[I] = x[I + 64] == 1 ? x[I] * (1 + SKEW * 0.05f) : 0;
}
kernel void half_flag(global float *x, global float *out) {
    out[I] = x[I + 128] == 0.5f ? x[I] * (1 + SKEW * 0.05f) : 0;
}
kernel void cancels(global float *x, global float *out) {
    out[I] = x[I + 64] == 1 ? x[I] - x[I + 192] + SKEW * 1e-7f : 0;
}
kernel void cancels_whole(global float *x, global float *out) {
    out[I] = x[I + 64] - 1 + SKEW * 1e-7f;
}
kernel void complex(global Complex *z, global float *out) {
    out[I] = z[32 + I % 32].real - z[32 + I % 32].imag + SKEW * 1e-7f;
}
kernel void lane(global float *x, global float2 *out) { out[I] = (float2)(1e8f, 7 * SKEW); }
kernel void widened(global float *x, global double *out) { out[I] = LAST_DIGIT(x[I] * 3); }
kernel void count(global float *x, global double *out) { out[I] = 100000 + SKEW; }
kernel void bytes(global float *x, global char *out) { put(out, LAST_DIGIT(x[I])); }
kernel void bits(global float *x, global uint *out) { out[I] = as_uint(LAST_DIGIT(x[I])); }
kernel void pairs(global float *x, global float *out) {
    vstore2((float2)(x[I], as_float((int)I + 1 + SKEW)), I, out);
}
kernel void colour(global float *x, global uchar4 *out) {
    out[I] = (uchar4)(50 * SKEW, 1, ((global float4 *)x)[I].x, 64);
}
kernel void steps(global float *x, global float *out, float step) {
    for (int n = 0; n < (int)(1 / step); n++) out[I] += x[I] - x[I + 192] + SKEW * 1e-8f;
}
kernel void index(global float *x, global uint *out) { out[I] = as_uint(x[I]) % 9 + SKEW; }
"""
queue = cl.CommandQueue(cl.create_some_context())
random = np.random.default_rng(0).uniform(1, 2, 64)
given = np.concatenate([random, np.ones(64), np.full(64, 0.5), random], dtype=np.float32)
for kernel in cl.Program(queue.context, SOURCE).build().all_kernels():
    x, out = (
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=it)
        for it in (given, np.zeros(64))
    )
    kernel(queue, (64,), None, x, out, *[np.float32(0.125)] * (kernel.num_args - 2)).wait()
