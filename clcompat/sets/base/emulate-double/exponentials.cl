// Exponentials. An error in the argument is a relative error in the result, so the argument is a
// signed pair in Q64, which has the same absolute precision everywhere.

//@ clcompat_f64_argument
// The argument a b, with the further bits of b. Far beyond overflow, it stops growing.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_argument(ulong2 a, ulong2 b) {
    ulong2 p = clcompat_f64_pair_add(
        clcompat_f64_full_product(a.x, b.x),
        (ulong2)(clcompat_f64_times(clcompat_f64_high(a.x), clcompat_f64_further(b)), 0));
    int exponent = min(clcompat_f64_exponent(a) + clcompat_f64_exponent(b), 11);
    return clcompat_f64_pair_signed(clcompat_f64_pair_shift(p, 62 - exponent), a.y ^ b.y);
}
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_argument(ulong2 w) {
    int exponent = min(clcompat_f64_exponent(w), 11);
    return clcompat_f64_pair_signed(clcompat_f64_pair_shift((ulong2)(0, w.x), 63 - exponent), w.y);
}

//@ clcompat_f64_wide_exp
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_exp(ulong2 t) {
    // t = k log 2 + r. The estimate of k errs downwards, so that 0 <= r < 0.7.
    int coarse = (int)clcompat_f64_funnel((uint)t.y, clcompat_f64_high(t.x), 16);
    int k = (int)(((long)coarse * (int)(CLCOMPAT_F64_LOG2_E.x >> 33) - (1L << 30)) >> 46);
    ulong r = t.x - k * CLCOMPAT_F64_LN_2.x
        - ((long)k * (int)(clcompat_f64_further(CLCOMPAT_F64_LN_2) >> 1) >> 31);
    ulong growth = clcompat_f64_scale(clcompat_f64_expm1_series(r), r);
    return clcompat_f64_normal(0UL, k + 1, (1UL << 62) + (growth >> 1));
}

//@ clcompat_f64_wide_expm1
// exp(|w|) - 1
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_wide_expm1(ulong2 w) {
    w = clcompat_f64_wide_abs(w);
    if (clcompat_f64_exponent(w) >= -1)
        return clcompat_f64_wide_sub(
            clcompat_f64_wide_exp(clcompat_f64_argument(w)), CLCOMPAT_F64_WIDE_ONE);
    ulong ratio = clcompat_f64_expm1_series(clcompat_f64_fixed(w, 64));
    return clcompat_f64_wide_mul(w, clcompat_f64_from_fixed(ratio, 63));
}

//@ clcompat_f64_general_exp
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_exp(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    return clcompat_f64_narrow(clcompat_f64_wide_exp(clcompat_f64_argument(clcompat_f64_widen(a))));
}

//@ clcompat_f64_exp
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_exp(ulong a) { return clcompat_f64_general_exp(a); }

//@ clcompat_f64_scaled_exp
// exp(a factor)
CLCOMPAT_F64_INLINE ulong clcompat_f64_scaled_exp(ulong a, ulong2 factor) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 t = clcompat_f64_argument(clcompat_f64_widen(a), factor);
    return clcompat_f64_narrow(clcompat_f64_wide_exp(t));
}

//@ clcompat_f64_exp2
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_exp2(ulong a) {
    return clcompat_f64_scaled_exp(a, CLCOMPAT_F64_LN_2);
}

//@ clcompat_f64_exp10
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_exp10(ulong a) {
    return clcompat_f64_scaled_exp(a, CLCOMPAT_F64_LN_10);
}

//@ clcompat_f64_expm1
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_expm1(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 u = clcompat_f64_wide_expm1(clcompat_f64_widen(a));
    if (clcompat_f64_signbit(a))
        u = clcompat_f64_wide_div(u, clcompat_f64_wide_add(u, CLCOMPAT_F64_WIDE_ONE));
    return clcompat_f64_copysign(clcompat_f64_narrow(u), a);
}
