// Each kernel makes so many calls for one load and store that the calls take its time.
#define REPEATED(NAME, CALL) \
    __kernel void NAME(__global const uint *in, __global float *out) { \
        uint i = get_global_id(0); \
        float x = in[i] % 8; \
        for (int turn = 0; turn < 64; turn++) x = CALL; \
        out[i] = x; \
    }

REPEATED(reduction, x * 0.25f + sub_group_reduce_add(x) * 0x1p-6f)
REPEATED(scan, x * 0.25f + sub_group_scan_inclusive_add(x) * 0x1p-6f)
REPEATED(shuffle_by_index, x * 0.25f + sub_group_shuffle(x, (i + turn) % 32) * 0.5f)
