// The kernels of warps.cl, mended with the fewest barriers and without volatile.

#define HALVE(d) if (t < d) s[t] += s[t + d]; barrier(CLK_LOCAL_MEM_FENCE)

__kernel void warp_reduction(__global const uint *in, __global uint *out) {
    __local uint s[256];
    const uint t = get_local_id(0);
    s[t] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    HALVE(128); HALVE(64); HALVE(32); HALVE(16); HALVE(8); HALVE(4); HALVE(2);
    if (t == 0) out[get_group_id(0)] = s[0] + s[1];
}

__kernel void warp_scan(__global const uint *in, __global uint *out) {
    __local uint s[512];
    const uint t = get_local_id(0), at = 2 * t - (t & 31) + 32;
    s[at - 32] = 0;
    s[at] = in[get_global_id(0)];
    for (uint d = 1; d < 32; d *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint sum = s[at] + s[at - d];
        barrier(CLK_LOCAL_MEM_FENCE);
        s[at] = sum;
    }
    out[get_global_id(0)] = s[at];
}

__kernel void guarded_stencil(__global const uint *in, __global uint *out) {
    __local uint tile[258];
    const uint i = get_global_id(0), t = get_local_id(0), n = get_global_size(0) - 100;
    if (i < n) {
        tile[t + 1] = in[i];
        if (t == 0) tile[0] = i ? in[i - 1] : 0;
        if (t == 255 || i == n - 1) tile[t + 2] = in[i + 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = tile[t] + 2 * tile[t + 1] + tile[t + 2];
}
