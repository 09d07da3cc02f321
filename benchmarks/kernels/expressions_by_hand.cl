#undef ctz
#undef mix
#define ctz(x) (32u - clz(~(x) & ((x) - 1u)))
#define amd_bitalign(high, low, shift) ((high) << (32u - (shift)) | (low) >> (shift))
#define amd_bfe(x, offset, width) ((x) >> (offset) & ((1u << (width)) - 1u))
#define amd_max3(a, b, c) max(max(a, b), c)
#define mix(x, y, a) ((x) + ((y) - (x)) * (a))
