#define CLCOMPAT_AMD(RESULT, NAME, A, B, C) \
    CLCOMPAT_FUNCTION RESULT NAME(A clcompat_a, B clcompat_b, C clcompat_c)
#define CLCOMPAT_AMD_UINT(N, NAME, VALUE) \
    CLCOMPAT_AMD(uint##N, NAME, uint##N, uint##N, uint##N) { return VALUE; }

//@ amd_pack
CLCOMPAT_FUNCTION uint clcompat_amd_pack(float4 clcompat_a) {
    uint clcompat_bytes[4];
    vstore4((convert_uint4(clcompat_a) & 255u) << (uint4)(0, 8, 16, 24), 0, clcompat_bytes);
    return clcompat_bytes[0] | clcompat_bytes[1] | clcompat_bytes[2] | clcompat_bytes[3];
}
#undef amd_pack
#define amd_pack(REST...) clcompat_amd_pack(REST)

//@ amd_unpack[0-3]
#define CLCOMPAT_UNPACK(N, NAME, SHIFT) \
    CLCOMPAT_FUNCTION float##N NAME(uint##N clcompat_a) { \
        return convert_float##N(clcompat_a >> SHIFT & 255u); \
    }
//@ amd_unpack0
CLCOMPAT_WIDTHS(CLCOMPAT_UNPACK, clcompat_amd_unpack0, 0)
#undef amd_unpack0
#define amd_unpack0(REST...) clcompat_amd_unpack0(REST)
//@ amd_unpack1
CLCOMPAT_WIDTHS(CLCOMPAT_UNPACK, clcompat_amd_unpack1, 8)
#undef amd_unpack1
#define amd_unpack1(REST...) clcompat_amd_unpack1(REST)
//@ amd_unpack2
CLCOMPAT_WIDTHS(CLCOMPAT_UNPACK, clcompat_amd_unpack2, 16)
#undef amd_unpack2
#define amd_unpack2(REST...) clcompat_amd_unpack2(REST)
//@ amd_unpack3
CLCOMPAT_WIDTHS(CLCOMPAT_UNPACK, clcompat_amd_unpack3, 24)
#undef amd_unpack3
#define amd_unpack3(REST...) clcompat_amd_unpack3(REST)

//@ amd_bitalign amd_bytealign
// Two steps, since a shift by 32 would wrap to none.
#define CLCOMPAT_ALIGN(N, NAME, SHIFT) CLCOMPAT_AMD_UINT(N, NAME, \
    clcompat_a << 1 << (31u - (SHIFT)) | clcompat_b >> (SHIFT))
//@ amd_bitalign
CLCOMPAT_WIDTHS(CLCOMPAT_ALIGN, clcompat_amd_bitalign, clcompat_c & 31u)
#undef amd_bitalign
#define amd_bitalign(REST...) clcompat_amd_bitalign(REST)
//@ amd_bytealign
CLCOMPAT_WIDTHS(CLCOMPAT_ALIGN, clcompat_amd_bytealign, (clcompat_c & 3u) * 8u)
#undef amd_bytealign
#define amd_bytealign(REST...) clcompat_amd_bytealign(REST)

//@ amd_lerp
// Averages all four bytes at once: the shared bits, half the others, and c's bit on an odd sum.
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_lerp,
    (clcompat_a & clcompat_b) + ((clcompat_a ^ clcompat_b) >> 1 & 0x7f7f7f7fu)
    + ((clcompat_a ^ clcompat_b) & clcompat_c & 0x01010101u))
#undef amd_lerp
#define amd_lerp(REST...) clcompat_amd_lerp(REST)

//@ amd_sad* amd_msad amd_qsad amd_mqsad
#define CLCOMPAT_GAP(SHIFT, MASK) abs_diff(clcompat_a >> SHIFT & MASK, clcompat_b >> SHIFT & MASK)
#define CLCOMPAT_BYTE_GAP(SHIFT) CLCOMPAT_GAP(SHIFT, 255u)
#define CLCOMPAT_MASKED_GAP(SHIFT) \
    (CLCOMPAT_BYTE_GAP(SHIFT) * (((clcompat_b >> SHIFT & 255u) + 255u) >> 8))
#define CLCOMPAT_OVER_BYTES(GAP) (GAP(0) + GAP(8) + GAP(16) + GAP(24))
//@ amd_sad amd_sad4 amd_qsad
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_sad,
    clcompat_c + CLCOMPAT_OVER_BYTES(CLCOMPAT_BYTE_GAP))
//@ amd_msad amd_mqsad
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_msad,
    clcompat_c + CLCOMPAT_OVER_BYTES(CLCOMPAT_MASKED_GAP))
//@ amd_sad
#undef amd_sad
#define amd_sad(REST...) clcompat_amd_sad(REST)
//@ amd_msad
#undef amd_msad
#define amd_msad(REST...) clcompat_amd_msad(REST)

//@ amd_sadhi
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_sadhi,
    clcompat_c + (CLCOMPAT_OVER_BYTES(CLCOMPAT_BYTE_GAP) << 16))
#undef amd_sadhi
#define amd_sadhi(REST...) clcompat_amd_sadhi(REST)

//@ amd_sadw
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_sadw,
    clcompat_c + CLCOMPAT_GAP(0, 65535u) + CLCOMPAT_GAP(16, 65535u))
#undef amd_sadw
#define amd_sadw(REST...) clcompat_amd_sadw(REST)

//@ amd_sadd
CLCOMPAT_WIDTHS(CLCOMPAT_AMD_UINT, clcompat_amd_sadd, clcompat_c + abs_diff(clcompat_a, clcompat_b))
#undef amd_sadd
#define amd_sadd(REST...) clcompat_amd_sadd(REST)

//@ amd_sad4
// Lane by lane. The extension's text pairs every lane of a with the first of b, taken for a slip.
CLCOMPAT_AMD(uint, clcompat_amd_sad4, uint4, uint4, uint) {
    uint clcompat_sums[4];
    vstore4(clcompat_amd_sad(clcompat_a, clcompat_b, (uint4)0), 0, clcompat_sums);
    return clcompat_c + clcompat_sums[0] + clcompat_sums[1] + clcompat_sums[2] + clcompat_sums[3];
}
#undef amd_sad4
#define amd_sad4(REST...) clcompat_amd_sad4(REST)

//@ amd_qsad amd_mqsad
#define CLCOMPAT_QUARTER(N, SAD, I) \
    (convert_ulong##N(65535u & SAD(convert_uint##N(clcompat_a >> 8 * I), clcompat_b, \
                                   convert_uint##N(clcompat_c >> 16 * I))) << 16 * I)
#define CLCOMPAT_QUAD(N, NAME, SAD) \
    CLCOMPAT_AMD(ulong##N, NAME, ulong##N, uint##N, ulong##N) { \
        return CLCOMPAT_QUARTER(N, SAD, 0) | CLCOMPAT_QUARTER(N, SAD, 1) \
            | CLCOMPAT_QUARTER(N, SAD, 2) | CLCOMPAT_QUARTER(N, SAD, 3); \
    }
//@ amd_qsad
CLCOMPAT_WIDTHS(CLCOMPAT_QUAD, clcompat_amd_qsad, clcompat_amd_sad)
#undef amd_qsad
#define amd_qsad(REST...) clcompat_amd_qsad(REST)
//@ amd_mqsad
CLCOMPAT_WIDTHS(CLCOMPAT_QUAD, clcompat_amd_mqsad, clcompat_amd_msad)
#undef amd_mqsad
#define amd_mqsad(REST...) clcompat_amd_mqsad(REST)

//@ amd_bfm
#define CLCOMPAT_BFM(N, T) \
    CLCOMPAT_FUNCTION T##N clcompat_amd_bfm(T##N clcompat_width, T##N clcompat_offset) { \
        return (((T##N)1 << (clcompat_width & 31u)) - 1u) << (clcompat_offset & 31u); \
    }
CLCOMPAT_WIDTHS(CLCOMPAT_BFM, uint)
#undef amd_bfm
#define amd_bfm(REST...) clcompat_amd_bfm(REST)

//@ amd_bfe
// b is the field's offset and c its width. (field ^ top bit) - top bit extends the sign.
#define CLCOMPAT_BFE(N, NAME) \
    CLCOMPAT_AMD_UINT(N, NAME, \
        clcompat_a >> (clcompat_b & 31u) & (((uint##N)1 << (clcompat_c & 31u)) - 1u)) \
    CLCOMPAT_AMD(int##N, NAME, int##N, uint##N, uint##N) { \
        uint##N clcompat_limit = (uint##N)1 << (clcompat_c & 31u); \
        uint##N clcompat_field = \
            as_uint##N(clcompat_a >> as_int##N(clcompat_b & 31u)) & (clcompat_limit - 1u); \
        return as_int##N((clcompat_field ^ clcompat_limit >> 1) - (clcompat_limit >> 1)); \
    }
CLCOMPAT_WIDTHS(CLCOMPAT_BFE, clcompat_amd_bfe)
#undef amd_bfe
#define amd_bfe(REST...) clcompat_amd_bfe(REST)

//@ amd_min3 amd_max3 amd_median3
#define CLCOMPAT_PICK(N, NAME, PICK) \
    CLCOMPAT_AMD(int##N, NAME, int##N, int##N, int##N) { return PICK(min, max); } \
    CLCOMPAT_AMD(uint##N, NAME, uint##N, uint##N, uint##N) { return PICK(min, max); } \
    CLCOMPAT_AMD(float##N, NAME, float##N, float##N, float##N) { return PICK(fmin, fmax); }
//@ amd_min3
#define CLCOMPAT_LEAST(MIN, MAX) MIN(MIN(clcompat_a, clcompat_b), clcompat_c)
CLCOMPAT_WIDTHS(CLCOMPAT_PICK, clcompat_amd_min3, CLCOMPAT_LEAST)
#undef amd_min3
#define amd_min3(REST...) clcompat_amd_min3(REST)
//@ amd_max3
#define CLCOMPAT_GREATEST(MIN, MAX) MAX(MAX(clcompat_a, clcompat_b), clcompat_c)
CLCOMPAT_WIDTHS(CLCOMPAT_PICK, clcompat_amd_max3, CLCOMPAT_GREATEST)
#undef amd_max3
#define amd_max3(REST...) clcompat_amd_max3(REST)
//@ amd_median3
#define CLCOMPAT_MIDDLE(MIN, MAX) \
    MAX(MIN(clcompat_a, clcompat_b), MIN(MAX(clcompat_a, clcompat_b), clcompat_c))
CLCOMPAT_WIDTHS(CLCOMPAT_PICK, clcompat_amd_median3, CLCOMPAT_MIDDLE)
#undef amd_median3
#define amd_median3(REST...) clcompat_amd_median3(REST)
