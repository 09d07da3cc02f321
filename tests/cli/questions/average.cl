__kernel void average(__global int *out, __global const int *counts) {
    int i = get_global_id(0);
    out[i] = 100 / counts[i];
    out[i] += i % EXTRA;
}
