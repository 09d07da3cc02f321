// Rounding to whole numbers.

//@ clcompat_f64_fraction_mask
// The bits after the point, for |a| >= 1.
CLCOMPAT_F64_INLINE ulong clcompat_f64_fraction_mask(ulong a) {
    return (CLCOMPAT_F64_MIN_NORMAL - 1) >> min(clcompat_f64_field(a) - 1023, 63);
}

//@ clcompat_f64_integral
// Adds `increment` to the bits and drops the fraction. |a| < 1 gives 1 if it is above `threshold`.
CLCOMPAT_F64_INLINE ulong clcompat_f64_integral(ulong a, ulong increment, ulong threshold) {
    ulong mask = clcompat_f64_fraction_mask(a);
    if (clcompat_f64_field(a) >= 1023) return (a + (increment & mask)) & ~mask;
    return (clcompat_f64_fabs(a) > threshold ? CLCOMPAT_F64_ONE : 0) | clcompat_f64_sign_of(a);
}

//@ clcompat_f64_trunc
CLCOMPAT_F64_INLINE ulong clcompat_f64_trunc(ulong a) {
    return clcompat_f64_integral(a, 0UL, ~0UL);
}

//@ clcompat_f64_floor
CLCOMPAT_F64_INLINE ulong clcompat_f64_floor(ulong a) {
    ulong away = (long)a >> 63;
    return clcompat_f64_integral(a, away, ~away);
}

//@ clcompat_f64_ceil
CLCOMPAT_F64_INLINE ulong clcompat_f64_ceil(ulong a) {
    return clcompat_f64_neg(clcompat_f64_floor(clcompat_f64_neg(a)));
}

//@ clcompat_f64_round
CLCOMPAT_F64_INLINE ulong clcompat_f64_round(ulong a) {
    ulong increment = (clcompat_f64_fraction_mask(a) >> 1) + 1;
    return clcompat_f64_integral(a, increment, CLCOMPAT_F64_TWO_TO(-1) - 1);
}

//@ clcompat_f64_rint
CLCOMPAT_F64_INLINE ulong clcompat_f64_rint(ulong a) {
    ulong mask = clcompat_f64_fraction_mask(a);
    return clcompat_f64_integral(a, (mask >> 1) + ((a & (mask + 1)) != 0), CLCOMPAT_F64_TWO_TO(-1));
}

//@ clcompat_f64_is_whole
// Infinity is whole and even.
CLCOMPAT_F64_INLINE int clcompat_f64_is_whole(ulong a) { return clcompat_f64_trunc(a) == a; }

//@ clcompat_f64_is_odd
CLCOMPAT_F64_INLINE int clcompat_f64_is_odd(ulong a) {
    uint exponent = clcompat_f64_field(a) - 1023;
    return (exponent <= 52) & (a << (11 + exponent) == CLCOMPAT_F64_SIGN);
}

//@ clcompat_f64_modf
CLCOMPAT_FUNCTION ulong clcompat_f64_modf(ulong a, __private ulong *whole) {
    ulong n = *whole = clcompat_f64_trunc(a);
    return clcompat_f64_copysign(clcompat_f64_isinf(a) ? 0 : clcompat_f64_sub(a, n), a);
}

//@ clcompat_f64_fract
CLCOMPAT_FUNCTION ulong clcompat_f64_fract(ulong a, __private ulong *whole) {
    ulong n = *whole = clcompat_f64_floor(a);
    if (!clcompat_f64_is_ordinary(a)) return clcompat_f64_isnan(a) ? a : clcompat_f64_sign_of(a);
    return min(clcompat_f64_sub(a, n), CLCOMPAT_F64_ONE - 1);
}
