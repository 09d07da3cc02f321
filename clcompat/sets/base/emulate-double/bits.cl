// The fields and the class of a number.

//@ clcompat_f64_fabs
CLCOMPAT_F64_INLINE ulong clcompat_f64_fabs(ulong a) { return a & ~CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_neg
CLCOMPAT_F64_INLINE ulong clcompat_f64_neg(ulong a) { return a ^ CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_sign_of
CLCOMPAT_F64_INLINE ulong clcompat_f64_sign_of(ulong a) { return a & CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_copysign
CLCOMPAT_F64_INLINE ulong clcompat_f64_copysign(ulong a, ulong b) {
    return clcompat_f64_fabs(a) | clcompat_f64_sign_of(b);
}

//@ clcompat_f64_field
// The biased exponent.
CLCOMPAT_F64_INLINE int clcompat_f64_field(ulong a) { return (int)(a << 1 >> 53); }

//@ clcompat_f64_significand
// The 53 bits of a normal number.
CLCOMPAT_F64_INLINE ulong clcompat_f64_significand(ulong a) {
    uint high = clcompat_f64_and_or(clcompat_f64_high(a), 0xfffffu, 0x100000u);
    return clcompat_f64_join(high, (uint)a);
}

//@ clcompat_f64_any_field clcompat_f64_any_significand
// The same two for a number that may be subnormal or zero.
CLCOMPAT_F64_INLINE int clcompat_f64_any_field(ulong a) { return max(clcompat_f64_field(a), 1); }
CLCOMPAT_F64_INLINE ulong clcompat_f64_any_significand(ulong a) {
    return clcompat_f64_fabs(a) - ((ulong)(clcompat_f64_any_field(a) - 1) << 52);
}

//@ clcompat_f64_signbit
CLCOMPAT_F64_INLINE int clcompat_f64_signbit(ulong a) { return (int)(a >> 63); }

//@ clcompat_f64_truth
CLCOMPAT_F64_INLINE int clcompat_f64_truth(ulong a) { return clcompat_f64_fabs(a) != 0; }

//@ clcompat_f64_isnan
CLCOMPAT_F64_INLINE int clcompat_f64_isnan(ulong a) {
    return clcompat_f64_fabs(a) > CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_isinf
CLCOMPAT_F64_INLINE int clcompat_f64_isinf(ulong a) {
    return clcompat_f64_fabs(a) == CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_isfinite
CLCOMPAT_F64_INLINE int clcompat_f64_isfinite(ulong a) { return clcompat_f64_field(a) != 0x7ff; }

//@ clcompat_f64_isnormal
CLCOMPAT_F64_INLINE int clcompat_f64_isnormal(ulong a) {
    return (uint)(clcompat_f64_field(a) - 1) < 0x7fe;
}

//@ clcompat_f64_is_ordinary
// Neither zero, infinite nor NaN.
CLCOMPAT_F64_INLINE int clcompat_f64_is_ordinary(ulong a) {
    return clcompat_f64_fabs(a) - 1 < CLCOMPAT_F64_INFINITY - 1;
}

//@ clcompat_f64_quiet
// A NaN keeps its payload.
CLCOMPAT_F64_INLINE ulong clcompat_f64_quiet(ulong a) { return a | CLCOMPAT_F64_NAN; }
