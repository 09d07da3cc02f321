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

#define WIDE(x, y) as_long((uint2)(x, y))
#define REAL(x) ((int)(x) * 0x1p-27f)

uint lanes(int4 v) { return v.x + v.y * 3 + v.z * 5 + v.w * 7; }
uint fraction(float x) {
    float whole, part = fract(x, &whole);
    return as_uint(part) + as_uint(whole);
}

CHAIN(use_mad_sat, (uint)(mad_sat(WIDE(x, y & 3u), (long)(int)y, WIDE(y, x)) >> 20))
CHAIN(use_clamp, lanes(clamp((int4)(x, y, x ^ y, i), -999, (int)(y >> 1))))
CHAIN(use_fract, fraction(REAL(x)))
CHAIN(use_step, as_uint(step(REAL(y), REAL(x))))
CHAIN(use_normalize, as_uint(normalize((float2)(REAL(x), REAL(y | 1u))).x))
CHAIN(use_convert_sat, convert_uint_sat(as_float(x)))
