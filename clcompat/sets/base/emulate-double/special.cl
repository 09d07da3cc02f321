// The error and gamma functions.

//@ clcompat_f64_error_part
// erf(|a|) below 1, and erfc(|a|) from there on.
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_error_part(ulong a) {
    ulong2 x = clcompat_f64_widen(clcompat_f64_fabs(a));
    if (clcompat_f64_exponent(x) < 0) {
        ulong ratio = clcompat_f64_erf_series(clcompat_f64_fixed(clcompat_f64_wide_square(x), 63));
        return clcompat_f64_wide_mul(x, clcompat_f64_from_fixed(ratio, 63));
    }
    // Beyond the series' interval, the exponential underflows whatever the series gives.
    ulong2 two = CLCOMPAT_F64_WIDE_TWO_TO(1);
    ulong2 t = clcompat_f64_wide_div(two, clcompat_f64_wide_add(x, two));
    ulong ratio = clcompat_f64_erfc_series((long)(clcompat_f64_fixed(t, 64) - (3UL << 61)));
    ulong2 bell = clcompat_f64_wide_exp(
        clcompat_f64_argument(clcompat_f64_wide_flip(x, CLCOMPAT_F64_SIGN), x));
    return clcompat_f64_wide_mul(
        clcompat_f64_wide_mul(bell, t), clcompat_f64_from_fixed(ratio, 63));
}

//@ clcompat_f64_erf
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_erf(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 w = clcompat_f64_error_part(a);
    if (clcompat_f64_field(a) >= 1023) w = clcompat_f64_wide_sub(CLCOMPAT_F64_WIDE_ONE, w);
    return clcompat_f64_copysign(clcompat_f64_narrow(w), a);
}

//@ clcompat_f64_erfc
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_erfc(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 w = clcompat_f64_wide_flip(clcompat_f64_error_part(a), a);
    if (clcompat_f64_field(a) < 1023) w = clcompat_f64_wide_sub(CLCOMPAT_F64_WIDE_ONE, w);
    else if (clcompat_f64_signbit(a)) w = clcompat_f64_wide_add(CLCOMPAT_F64_WIDE_TWO_TO(1), w);
    return clcompat_f64_narrow(w);
}

//@ clcompat_f64_gamma_core
// log gamma(1 + t), where t is the fraction of x < 8. Its zeros are factors, and so lose nothing.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_gamma_core(ulong2 x) {
    ulong2 t = clcompat_f64_exponent(x) < 0
        ? x : clcompat_f64_from_fixed(x.x << (clcompat_f64_exponent(x) + 1), 64);
    ulong ratio = clcompat_f64_lgamma_series((long)(clcompat_f64_fixed(t, 64) - CLCOMPAT_F64_SIGN));
    ulong2 zeros = clcompat_f64_wide_mul(t, clcompat_f64_wide_sub(t, CLCOMPAT_F64_WIDE_ONE));
    return clcompat_f64_wide_mul(zeros, clcompat_f64_from_fixed(ratio, 63));
}

//@ clcompat_f64_gamma_steps
// (x - j) (x - j - 1) for x in Q60, where a factor below 1 counts as 1.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_two_steps(long x, int j) {
    long one = 1L << 60;
    return clcompat_f64_wide_mul(
        clcompat_f64_from_fixed((ulong)max(x - j * one, one), 60),
        clcompat_f64_from_fixed((ulong)max(x - (j + 1) * one, one), 60));
}

// gamma(x) / gamma(1 + t) for 1 <= x < 8.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_gamma_steps(ulong2 x) {
    long bits = (long)clcompat_f64_fixed(x, 60);
    return clcompat_f64_wide_mul(
        clcompat_f64_wide_mul(clcompat_f64_two_steps(bits, 1), clcompat_f64_two_steps(bits, 3)),
        clcompat_f64_two_steps(bits, 5));
}

//@ clcompat_f64_stirling
// log gamma(x) - (x - 1/2) log x + x, for x >= 8.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_stirling(ulong2 x) {
    ulong r = clcompat_f64_fixed(clcompat_f64_wide_div(CLCOMPAT_F64_WIDE_ONE, x), 66);
    ulong correction = mul_hi(r, clcompat_f64_stirling_series(mul_hi(r, r) << 1));
    return clcompat_f64_wide(0UL, -1, CLCOMPAT_F64_LN_ROOT_2_PI.x + (correction >> 5));
}

//@ clcompat_f64_reflection
// gamma(a) gamma(-a) for a < 0.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_reflection(ulong a) {
    return clcompat_f64_wide_div(
        CLCOMPAT_F64_PI, clcompat_f64_wide_mul(clcompat_f64_widen(a), clcompat_f64_wide_sinpi(a)));
}

//@ clcompat_f64_tgamma
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_tgamma(ulong a) {
    if (!clcompat_f64_truth(a)) return a | CLCOMPAT_F64_INFINITY;
    if (clcompat_f64_isnan(a) | (clcompat_f64_signbit(a) & clcompat_f64_is_whole(a)))
        return clcompat_f64_quiet(a);

    // From 256 on, the result overflows, or underflows if it is reflected.
    ulong2 x = clcompat_f64_widen(min(clcompat_f64_fabs(a), CLCOMPAT_F64_TWO_TO(8)));
    ulong2 t, factor = CLCOMPAT_F64_WIDE_ONE;
    if (clcompat_f64_exponent(x) < 3) {
        t = clcompat_f64_argument(clcompat_f64_gamma_core(x));
        factor = clcompat_f64_exponent(x) < 0
            ? clcompat_f64_wide_div(factor, x) : clcompat_f64_gamma_steps(x);
    } else {
        t = clcompat_f64_argument(
            clcompat_f64_wide_sub(x, CLCOMPAT_F64_WIDE_TWO_TO(-1)), clcompat_f64_wide_log(x));
        t = clcompat_f64_pair_add(t, clcompat_f64_argument(clcompat_f64_stirling(x)));
        t = clcompat_f64_pair_add(
            t, clcompat_f64_argument(clcompat_f64_wide_flip(x, CLCOMPAT_F64_SIGN)));
    }
    ulong2 w = clcompat_f64_wide_mul(clcompat_f64_wide_exp(t), factor);
    if (clcompat_f64_signbit(a)) w = clcompat_f64_wide_div(clcompat_f64_reflection(a), w);
    return clcompat_f64_narrow(w);
}

//@ clcompat_f64_is_gamma_pole
CLCOMPAT_F64_INLINE int clcompat_f64_is_gamma_pole(ulong a) {
    return (a == 0) | (clcompat_f64_signbit(a) & clcompat_f64_is_whole(a));
}

//@ clcompat_f64_lgamma
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_lgamma(ulong a) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_fabs(a);
    if (clcompat_f64_is_gamma_pole(a)) return CLCOMPAT_F64_INFINITY;

    ulong2 x = clcompat_f64_widen(clcompat_f64_fabs(a));
    int exponent = clcompat_f64_exponent(x);
    ulong2 w = clcompat_f64_wide_log((uint)exponent < 3 ? clcompat_f64_gamma_steps(x) : x);
    if (exponent < 3) {
        w = clcompat_f64_wide_add(
            clcompat_f64_gamma_core(x), clcompat_f64_wide_flip(w, (ulong)(long)exponent));
    } else {
        w = clcompat_f64_wide_mul(clcompat_f64_wide_sub(x, CLCOMPAT_F64_WIDE_TWO_TO(-1)), w);
        w = clcompat_f64_wide_add(w, clcompat_f64_wide_sub(clcompat_f64_stirling(x), x));
    }
    if (clcompat_f64_signbit(a))
        w = clcompat_f64_wide_sub(clcompat_f64_wide_log(clcompat_f64_reflection(a)), w);
    return clcompat_f64_narrow(w);
}

//@ clcompat_f64_lgamma_r
// The specification asks for a sign of 0 at the poles.
CLCOMPAT_FUNCTION ulong clcompat_f64_lgamma_r(ulong a, __private int *gamma_sign) {
    int negative = clcompat_f64_signbit(a) & clcompat_f64_is_odd(clcompat_f64_floor(a));
    *gamma_sign = clcompat_f64_isnan(a) | clcompat_f64_is_gamma_pole(a) ? 0 : 1 - 2 * negative;
    return clcompat_f64_lgamma(a);
}
