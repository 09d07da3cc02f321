// Conversions. Those to integers saturate, and give 0 for NaN.

//@ clcompat_f64_from_uint
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_uint(uint n) {
    int zeros = clz(n);
    return n ? ((ulong)(1053 - zeros) << 52) + ((ulong)(n << zeros) << 21) : 0;
}

//@ clcompat_f64_from_int
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_int(int n) {
    return clcompat_f64_from_uint(n < 0 ? -(uint)n : (uint)n) | clcompat_f64_sign_of((long)n);
}

//@ clcompat_f64_from_magnitude
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_magnitude(ulong n, int negative, int mode) {
    int zeros = (int)clz(n);
    ulong bits = clcompat_f64_shift_round(n << zeros, 11, negative, mode);
    return n ? ((ulong)(negative << 11 | (1085 - zeros)) << 52) + bits : 0;
}

//@ clcompat_f64_from_ulong
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_ulong(ulong n, int mode) {
    return clcompat_f64_from_magnitude(n, 0, mode);
}

//@ clcompat_f64_from_long
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_long(long n, int mode) {
    return clcompat_f64_from_magnitude(n < 0 ? -(ulong)n : (ulong)n, n < 0, mode);
}

//@ clcompat_f64_from_format
// From the bits of a smaller format, without their sign. It stores `places` bits of a significand.
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_format(uint bits, int places, int bias) {
    int field = bits >> places;
    ulong moved = (ulong)bits << (52 - places);
    if (field == 0)
        return bits ? clcompat_f64_from_uint(bits) - ((ulong)(bias + places - 1) << 52) : 0;
    if (field <= 2 * bias) return moved + ((ulong)(1023 - bias) << 52);
    return moved << 12 ? clcompat_f64_quiet(moved) : CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_from_float
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_float(float x) {
    uint bits = as_uint(x);
    return clcompat_f64_from_format(bits & 0x7fffffff, 23, 127) | (ulong)(bits >> 31) << 63;
}

//@ clcompat_f64_from_half
CLCOMPAT_F64_INLINE ulong clcompat_f64_from_half(ushort bits) {
    return clcompat_f64_from_format(bits & 0x7fffu, 10, 15) | (ulong)(bits >> 15) << 63;
}

//@ clcompat_f64_to_format
// The bits in a smaller format, without their sign.
CLCOMPAT_F64_INLINE uint clcompat_f64_to_format(ulong a, int places, int bias, int mode) {
    uint infinity = (2 * bias + 1) << places;
    int negative = clcompat_f64_signbit(a), field = clcompat_f64_field(a) - 1023 + bias;
    if (field > 2 * bias) {
        if (clcompat_f64_isnan(a))
            return infinity | 1 << (places - 1) | (uint)(a << 12 >> (64 - places));
        int away = (mode == CLCOMPAT_F64_RTE) | clcompat_f64_rounds_away(negative, mode);
        return infinity - !(away | clcompat_f64_isinf(a));
    }
    int n = 52 - places + max(1 - field, 0);
    return (max(field - 1, 0) << places)
        + (uint)clcompat_f64_shift_round(clcompat_f64_any_significand(a), n, negative, mode);
}

//@ clcompat_f64_to_float
CLCOMPAT_F64_INLINE float clcompat_f64_to_float(ulong a, int mode) {
    return as_float(clcompat_f64_to_format(a, 23, 127, mode) | (uint)(a >> 63) << 31);
}

//@ clcompat_f64_to_half
CLCOMPAT_F64_INLINE ushort clcompat_f64_to_half(ulong a, int mode) {
    return (ushort)(clcompat_f64_to_format(a, 10, 15, mode) | (uint)(a >> 63) << 15);
}

//@ clcompat_f64_to_magnitude
// The magnitude of the rounded number, or `limit` if that is less.
CLCOMPAT_F64_INLINE ulong clcompat_f64_to_magnitude(ulong a, ulong limit, int mode) {
    int n = 1075 - clcompat_f64_field(a);
    if (n < -11) return clcompat_f64_isnan(a) ? 0 : limit;
    ulong bits = clcompat_f64_any_significand(a);
    bits = n > 0 ? clcompat_f64_shift_round(bits, n, clcompat_f64_signbit(a), mode) : bits << -n;
    return min(bits, limit);
}

//@ clcompat_f64_to_ulong
CLCOMPAT_F64_INLINE ulong clcompat_f64_to_ulong(ulong a, int mode) {
    return clcompat_f64_signbit(a) ? 0 : clcompat_f64_to_magnitude(a, ~0UL, mode);
}

//@ clcompat_f64_to_uint
CLCOMPAT_F64_INLINE uint clcompat_f64_to_uint(ulong a, int mode) {
    return clcompat_f64_signbit(a) ? 0 : (uint)clcompat_f64_to_magnitude(a, 0xffffffffUL, mode);
}

//@ clcompat_f64_to_long
CLCOMPAT_F64_INLINE long clcompat_f64_to_long(ulong a, int mode) {
    ulong n = clcompat_f64_to_magnitude(a, 0x7fffffffffffffffUL + (a >> 63), mode);
    return (long)(clcompat_f64_signbit(a) ? -n : n);
}

//@ clcompat_f64_to_int
CLCOMPAT_F64_INLINE int clcompat_f64_to_int(ulong a, int mode) {
    uint n = (uint)clcompat_f64_to_magnitude(a, 0x7fffffff + (a >> 63), mode);
    return (int)(clcompat_f64_signbit(a) ? -n : n);
}
