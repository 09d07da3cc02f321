// The kernels of groups.cl for groups of 256, in which each work-item does the work of four.
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define FOUR _Pragma("unroll") for (int p = 0; p < 4; p++)

__kernel void matrix_product(__global const float *in, __global float *out) {
    __local float a[32][32], b[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_group_id(1) * 32 + y;
    float sum[4] = {0, 0, 0, 0};
    for (int tile = 0; tile < DEPTH; tile += 32) {
        FOUR {
            a[y + 8 * p][x] = in[(row + 8 * p) * SIDE + tile + x];
            b[y + 8 * p][x] = in[(tile + y + 8 * p) * SIDE + column];
        }
        MEET;
        for (int j = 0; j < 32; j++) {
            float shared = b[j][x];
            FOUR sum[p] += a[y + 8 * p][j] * shared;
        }
        MEET;
    }
    FOUR out[(row + 8 * p) * SIDE + column] = sum[p];
}

__kernel void stencil(__global const float *in, __global float *out) {
    __local float tile[32][32];
    int x = get_local_id(0), at = (get_group_id(1) * 32 + get_local_id(1)) * SIDE + get_global_id(0);
    float own[4];
    FOUR own[p] = tile[get_local_id(1) + 8 * p][x] = in[at + 8 * p * SIDE];
    MEET;
    FOUR {
        int y = get_local_id(1) + 8 * p;
        out[at + 8 * p * SIDE] = 4 * own[p] - tile[y][(x + 1) & 31] - tile[y][(x - 1) & 31]
            - tile[(y + 1) & 31][x] - tile[(y - 1) & 31][x];
    }
}

__kernel void tree_sum(__global const float *in, __global float *out) {
    __local float part[1024];
    int t = get_local_id(0);
    FOUR part[t + 256 * p] = in[get_group_id(0) * 1024 + t + 256 * p];
    MEET;
    for (int step = 512; step > 0; step >>= 1) {
        FOUR if (t + 256 * p < step) part[t + 256 * p] += part[t + 256 * p + step];
        MEET;
    }
    if (t == 0) out[get_group_id(0)] = part[0];
}

__kernel void scan(__global const float *in, __global float *out) {
    __local float sums[1024];
    int t = get_local_id(0);
    size_t at = get_group_id(0) * 1024 + t;
    FOUR sums[t + 256 * p] = in[at + 256 * p];
    MEET;
    for (int step = 1; step < 1024; step *= 2) {
        float before[4];
        FOUR before[p] = t + 256 * p >= step ? sums[t + 256 * p - step] : 0;
        MEET;
        FOUR sums[t + 256 * p] += before[p];
        MEET;
    }
    FOUR out[at + 256 * p] = sums[t + 256 * p];
}

// This one keeps a work-item for each number.
__kernel void sharing_nothing(__global const float *in, __global float *out) {
    size_t at = get_global_id(0);
    out[at] = 2 * in[at] + (int)(at % 1024);
}
