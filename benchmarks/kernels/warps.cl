// Kernels as they are written for warps of 32, in groups of 256.

__kernel void warp_reduction(__global const uint *in, __global uint *out) {
    __local volatile uint s[256];
    const uint t = get_local_id(0);
    s[t] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 128) s[t] += s[t + 128];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 64) s[t] += s[t + 64];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 32) {
        s[t] += s[t + 32];
        s[t] += s[t + 16];
        s[t] += s[t + 8];
        s[t] += s[t + 4];
        s[t] += s[t + 2];
        s[t] += s[t + 1];
    }
    if (t == 0) out[get_group_id(0)] = s[0];
}

__kernel void warp_scan(__global const uint *in, __global uint *out) {
    __local volatile uint s[512];
    const uint t = get_local_id(0), at = 2 * t - (t & 31) + 32;
    s[at - 32] = 0;
    s[at] = in[get_global_id(0)];
    for (uint d = 1; d < 32; d *= 2) s[at] += s[at - d];
    out[get_global_id(0)] = s[at];
}

__kernel void guarded_stencil(__global const uint *in, __global uint *out) {
    __local uint tile[258];
    const uint i = get_global_id(0), t = get_local_id(0), n = get_global_size(0) - 100;
    if (i >= n) return;
    tile[t + 1] = in[i];
    if (t == 0) tile[0] = i ? in[i - 1] : 0;
    if (t == 255 || i == n - 1) tile[t + 2] = in[i + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[t] + 2 * tile[t + 1] + tile[t + 2];
}
