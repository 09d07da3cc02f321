// Built-ins that take a number apart, or put one together.

//@ clcompat_f64_nan
CLCOMPAT_F64_INLINE ulong clcompat_f64_nan(ulong code) {
    return clcompat_f64_quiet(clcompat_f64_fabs(code));
}

//@ clcompat_f64_ldexp
CLCOMPAT_F64_INLINE ulong clcompat_f64_ldexp(ulong a, int n) {
    if (!clcompat_f64_isfinite(a)) return a;
    ulong2 w = clcompat_f64_wide_ldexp(clcompat_f64_widen(a), clamp(n, -4096, 4096));
    return clcompat_f64_narrow(w);
}

//@ clcompat_f64_frexp
CLCOMPAT_FUNCTION ulong clcompat_f64_frexp(ulong a, __private int *exponent) {
    ulong2 w = clcompat_f64_widen(a);
    int ordinary = clcompat_f64_is_ordinary(a);
    *exponent = ordinary ? clcompat_f64_exponent(w) + 1 : 0;
    return ordinary ? clcompat_f64_sign_of(a) | CLCOMPAT_F64_TWO_TO(-1) | w.x << 1 >> 12 : a;
}

//@ clcompat_f64_ilogb
CLCOMPAT_F64_INLINE int clcompat_f64_ilogb(ulong a) {
    if (clcompat_f64_is_ordinary(a)) return clcompat_f64_exponent(clcompat_f64_widen(a));
    return clcompat_f64_isnan(a) ? FP_ILOGBNAN : clcompat_f64_isinf(a) ? INT_MAX : FP_ILOGB0;
}

//@ clcompat_f64_logb
CLCOMPAT_F64_INLINE ulong clcompat_f64_logb(ulong a) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_fabs(a);
    if (!clcompat_f64_truth(a)) return clcompat_f64_neg(CLCOMPAT_F64_INFINITY);
    return clcompat_f64_from_int(clcompat_f64_exponent(clcompat_f64_widen(a)));
}

//@ clcompat_f64_nextafter
CLCOMPAT_F64_INLINE ulong clcompat_f64_nextafter(ulong a, ulong b) {
    if (clcompat_f64_isunordered(a, b)) return CLCOMPAT_F64_NAN;
    if (clcompat_f64_eq(a, b)) return b;
    if (!clcompat_f64_truth(a)) return clcompat_f64_sign_of(b) | 1;
    return clcompat_f64_lt(a, b) == clcompat_f64_signbit(a) ? a - 1 : a + 1;
}

//@ clcompat_f64_bitselect
CLCOMPAT_F64_INLINE ulong clcompat_f64_bitselect(ulong a, ulong b, ulong c) {
    return (a & ~c) | (b & c);
}

//@ clcompat_f64_select
// For scalars only: the lane of a vector is chosen by its top bit.
CLCOMPAT_F64_INLINE ulong clcompat_f64_select(ulong a, ulong b, ulong c) { return c ? b : a; }
