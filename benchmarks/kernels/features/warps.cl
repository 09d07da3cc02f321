// The sum over a group of 256, whose last steps rely on a warp. By hand, each has a barrier.
#ifdef BY_HAND
#define LAST_NUMBER 1
#else
#define LAST_NUMBER 64
#endif

__kernel void step_NUMBER(__global const uint *in, __global uint *out) {
    __local volatile uint sums[256];
    const uint t = get_local_id(0);
    sums[t] = in[get_global_id(0)] + NUMBER;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 128; distance >= LAST_NUMBER; distance /= 2) {
        if (t < distance) sums[t] += sums[t + distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#ifndef BY_HAND
    if (t < 32) {
        sums[t] += sums[t + 32];
        sums[t] += sums[t + 16];
        sums[t] += sums[t + 8];
        sums[t] += sums[t + 4];
        sums[t] += sums[t + 2];
        sums[t] += sums[t + 1];
    }
#endif
    if (t == 0) out[get_group_id(0)] = sums[0];
}
