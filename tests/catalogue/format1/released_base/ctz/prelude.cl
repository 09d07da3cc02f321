// ~x & (x - 1) has a one for each trailing zero, also where x is 0. OpenCL C 1.1 has no popcount.
#define CLCOMPAT_CTZ(N, T, UNSIGNED, BITS) \
    CLCOMPAT_FUNCTION UNSIGNED##N clcompat_ctz(UNSIGNED##N clcompat_x) { \
        return (UNSIGNED)BITS - clz((UNSIGNED##N)(~clcompat_x & (clcompat_x - (UNSIGNED)1))); \
    } \
    CLCOMPAT_FUNCTION T##N clcompat_ctz(T##N clcompat_x) { \
        return as_##T##N(clcompat_ctz(as_##UNSIGNED##N(clcompat_x))); \
    }
CLCOMPAT_WIDTHS(CLCOMPAT_CTZ, char, uchar, 8)
CLCOMPAT_WIDTHS(CLCOMPAT_CTZ, short, ushort, 16)
CLCOMPAT_WIDTHS(CLCOMPAT_CTZ, int, uint, 32)
CLCOMPAT_WIDTHS(CLCOMPAT_CTZ, long, ulong, 64)
#undef ctz
#define ctz(REST...) clcompat_ctz(REST)
