// Powers and roots.

//@ clcompat_f64_extreme_power
// |a| to a power other than 0 with this sign bit, where a is zero or infinite.
CLCOMPAT_F64_INLINE ulong clcompat_f64_extreme_power(ulong a, int negative) {
    return clcompat_f64_truth(a) == negative ? 0 : CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_pow
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_pow(ulong a, ulong b) {
    if ((a == CLCOMPAT_F64_ONE) | !clcompat_f64_truth(b)) return CLCOMPAT_F64_ONE;
    if (clcompat_f64_isunordered(a, b)) return CLCOMPAT_F64_NAN;
    ulong negative = clcompat_f64_is_odd(b) ? clcompat_f64_sign_of(a) : 0;
    if (!clcompat_f64_is_ordinary(a))
        return clcompat_f64_extreme_power(a, clcompat_f64_signbit(b)) | negative;
    if (clcompat_f64_signbit(a) & !clcompat_f64_is_whole(b)) return CLCOMPAT_F64_NAN;
    ulong2 logarithm = clcompat_f64_wide_log(clcompat_f64_widen(a));
    ulong2 t = clcompat_f64_argument(clcompat_f64_widen(b), logarithm);
    return clcompat_f64_narrow(clcompat_f64_wide_exp(t)) | negative;
}

//@ clcompat_f64_pown
CLCOMPAT_F64_INLINE ulong clcompat_f64_pown(ulong a, int n) {
    return clcompat_f64_pow(a, clcompat_f64_from_int(n));
}

//@ clcompat_f64_powr
// exp(b log a), which has no value where that product has none.
CLCOMPAT_F64_INLINE ulong clcompat_f64_powr(ulong a, ulong b) {
    int undefined = a > CLCOMPAT_F64_SIGN
        || (!clcompat_f64_is_ordinary(a) && !clcompat_f64_truth(b))
        || (a == CLCOMPAT_F64_ONE && !clcompat_f64_isfinite(b));
    return undefined ? CLCOMPAT_F64_NAN : clcompat_f64_pow(clcompat_f64_fabs(a), b);
}

//@ clcompat_f64_rootn
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_rootn(ulong a, int n) {
    if ((n == 0) | clcompat_f64_isnan(a) | ((a > CLCOMPAT_F64_SIGN) & ~n)) return CLCOMPAT_F64_NAN;
    ulong negative = n & 1 ? clcompat_f64_sign_of(a) : 0;
    if (!clcompat_f64_is_ordinary(a)) return clcompat_f64_extreme_power(a, n < 0) | negative;
    // Whole octaves are taken out first, so that the division's error is not magnified.
    ulong2 w = clcompat_f64_widen(a);
    int k = clcompat_f64_octave(w), octaves = k / n;
    ulong2 t = clcompat_f64_wide_div(
        clcompat_f64_split_log(k - octaves * n, clcompat_f64_excess(w)),
        clcompat_f64_widen(clcompat_f64_from_int(n)));
    ulong2 root = clcompat_f64_wide_exp(clcompat_f64_argument(t));
    return clcompat_f64_narrow(clcompat_f64_wide_ldexp(root, octaves)) | negative;
}

//@ clcompat_f64_cbrt
CLCOMPAT_F64_INLINE ulong clcompat_f64_cbrt(ulong a) { return clcompat_f64_rootn(a, 3); }

//@ clcompat_f64_rsqrt
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_rsqrt(ulong a) {
    if (a - 1 >= CLCOMPAT_F64_INFINITY - 1) {
        int extreme = !clcompat_f64_truth(a) | (a == CLCOMPAT_F64_INFINITY);
        return extreme ? a ^ CLCOMPAT_F64_INFINITY : clcompat_f64_quiet(a);
    }
    ulong2 w = clcompat_f64_wide_rsqrt(clcompat_f64_widen(a));
    return clcompat_f64_pack(clcompat_f64_exponent(w), w.x);
}

//@ clcompat_f64_hypot
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_hypot(ulong a, ulong b) {
    if (clcompat_f64_isinf(a) | clcompat_f64_isinf(b)) return CLCOMPAT_F64_INFINITY;
    if (clcompat_f64_isunordered(a, b)) return CLCOMPAT_F64_NAN;
    return clcompat_f64_narrow(clcompat_f64_wide_sqrt(clcompat_f64_wide_add(
        clcompat_f64_wide_square(clcompat_f64_widen(a)),
        clcompat_f64_wide_square(clcompat_f64_widen(b)))));
}
