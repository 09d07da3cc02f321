__kernel void bits(__global ulong *out) {
    int n = get_global_id(0);
    out[n] = 1<<32 ^ 1<<22;
}
