// Exact arithmetic on doubles. By hand, it is on integers.
#ifdef BY_HAND
#define WIDE_NUMBER ulong
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDE_NUMBER double
#endif

__kernel void step_NUMBER(__global const uint *in, __global uint *out) {
    const size_t i = get_global_id(0);
    const WIDE_NUMBER x = in[i] >> 8;
    out[i] = (ulong)(x * x + NUMBER) >> 16;
}
