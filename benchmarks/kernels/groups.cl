// Kernels for groups of 1024, over a square of SIDE by SIDE numbers.
#define MEET barrier(CLK_LOCAL_MEM_FENCE)

__kernel void matrix_product(__global const float *in, __global float *out) {
    __local float a[32][32], b[32][32];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int tile = 0; tile < DEPTH; tile += 32) {
        a[y][x] = in[row * SIDE + tile + x];
        b[y][x] = in[(tile + y) * SIDE + column];
        MEET;
        for (int j = 0; j < 32; j++) sum += a[y][j] * b[j][x];
        MEET;
    }
    out[row * SIDE + column] = sum;
}

__kernel void stencil(__global const float *in, __global float *out) {
    __local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * SIDE + get_global_id(0);
    float own = tile[y][x] = in[at];
    MEET;
    out[at] = 4 * own - tile[y][(x + 1) & 31] - tile[y][(x - 1) & 31] - tile[(y + 1) & 31][x]
        - tile[(y - 1) & 31][x];
}

__kernel void tree_sum(__global const float *in, __global float *out) {
    __local float part[1024];
    int t = get_local_id(0);
    part[t] = in[get_global_id(0)];
    MEET;
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (t < step) part[t] += part[t + step];
        MEET;
    }
    if (t == 0) out[get_group_id(0)] = part[0];
}

__kernel void scan(__global const float *in, __global float *out) {
    __local float sums[1024];
    int t = get_local_id(0);
    sums[t] = in[get_global_id(0)];
    MEET;
    for (int step = 1; step < get_local_size(0); step *= 2) {
        float before = t >= step ? sums[t - step] : 0;
        MEET;
        sums[t] += before;
        MEET;
    }
    out[get_global_id(0)] = sums[t];
}

__kernel void sharing_nothing(__global const float *in, __global float *out) {
    size_t at = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[at] = 2 * in[at] + (int)get_local_id(0);
}
