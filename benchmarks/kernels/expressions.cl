// Each result feeds the next, so that the time is the arithmetic's and not the memory's.
#define CHAIN(NAME, NEXT) \
    __kernel void NAME(__global const uint *in, __global uint *out) { \
        uint x = in[get_global_id(0)], y = x * 2654435761u; \
        for (uint i = 0; i < 32; ++i) { \
            const uint next = NEXT; \
            y += x; \
            x = next + y; \
        } \
        out[get_global_id(0)] = x; \
    }

CHAIN(use_ctz, ctz(x))
CHAIN(use_amd_bitalign, amd_bitalign(x, y, 7u))
CHAIN(use_amd_bfe, amd_bfe(x, i & 15u, 9u))
CHAIN(use_amd_max3, amd_max3(x, y, i))
CHAIN(use_mix, as_uint(mix((float)(x & 255u), (float)(y & 255u), 0.25f)))
