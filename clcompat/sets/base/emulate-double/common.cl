// The common functions, and the built-ins that choose between their arguments.

//@ clcompat_f64_min
CLCOMPAT_F64_INLINE ulong clcompat_f64_min(ulong a, ulong b) {
    return clcompat_f64_lt(b, a) ? b : a;
}

//@ clcompat_f64_max
CLCOMPAT_F64_INLINE ulong clcompat_f64_max(ulong a, ulong b) {
    return clcompat_f64_lt(a, b) ? b : a;
}

//@ clcompat_f64_fmin
CLCOMPAT_F64_INLINE ulong clcompat_f64_fmin(ulong a, ulong b) {
    return clcompat_f64_isnan(a) ? b : clcompat_f64_min(a, b);
}

//@ clcompat_f64_fmax
CLCOMPAT_F64_INLINE ulong clcompat_f64_fmax(ulong a, ulong b) {
    return clcompat_f64_isnan(a) ? b : clcompat_f64_max(a, b);
}

//@ clcompat_f64_minmag
CLCOMPAT_F64_INLINE ulong clcompat_f64_minmag(ulong a, ulong b) {
    ulong x = clcompat_f64_fabs(a), y = clcompat_f64_fabs(b);
    return x < y ? a : y < x ? b : clcompat_f64_fmin(a, b);
}

//@ clcompat_f64_maxmag
CLCOMPAT_F64_INLINE ulong clcompat_f64_maxmag(ulong a, ulong b) {
    ulong x = clcompat_f64_fabs(a), y = clcompat_f64_fabs(b);
    if (clcompat_f64_isunordered(a, b) | (x == y)) return clcompat_f64_fmax(a, b);
    return x > y ? a : b;
}

//@ clcompat_f64_clamp
CLCOMPAT_F64_INLINE ulong clcompat_f64_clamp(ulong a, ulong low, ulong high) {
    return clcompat_f64_fmin(clcompat_f64_fmax(a, low), high);
}

//@ clcompat_f64_fdim
CLCOMPAT_F64_INLINE ulong clcompat_f64_fdim(ulong a, ulong b) {
    return clcompat_f64_le(a, b) ? 0 : clcompat_f64_sub(a, b);
}

//@ clcompat_f64_mad
CLCOMPAT_F64_INLINE ulong clcompat_f64_mad(ulong a, ulong b, ulong c) {
    return clcompat_f64_fma(a, b, c);
}

//@ clcompat_f64_mix
CLCOMPAT_F64_INLINE ulong clcompat_f64_mix(ulong a, ulong b, ulong t) {
    return clcompat_f64_fma(clcompat_f64_sub(b, a), t, a);
}

//@ clcompat_f64_step
CLCOMPAT_F64_INLINE ulong clcompat_f64_step(ulong edge, ulong a) {
    return clcompat_f64_lt(a, edge) ? 0 : CLCOMPAT_F64_ONE;
}

//@ clcompat_f64_smoothstep
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_smoothstep(ulong low, ulong high, ulong a) {
    ulong2 start = clcompat_f64_widen(low);
    ulong2 t = clcompat_f64_wide_div(
        clcompat_f64_wide_sub(clcompat_f64_widen(a), start),
        clcompat_f64_wide_sub(clcompat_f64_widen(high), start));
    // The specification leaves edges in falling order undefined, yet shaders rely on the formula.
    if (clcompat_f64_signbit(t.y) | clcompat_f64_isnan(a)) return 0;
    if ((clcompat_f64_exponent(t) >= 0) | clcompat_f64_isinf(a)) return CLCOMPAT_F64_ONE;
    ulong2 slope = clcompat_f64_from_fixed((3UL << 62) - clcompat_f64_fixed(t, 63), 62);
    return clcompat_f64_narrow(clcompat_f64_wide_mul(clcompat_f64_wide_square(t), slope));
}

//@ clcompat_f64_sign
CLCOMPAT_F64_INLINE ulong clcompat_f64_sign(ulong a) {
    if (clcompat_f64_isnan(a)) return 0;
    return clcompat_f64_truth(a) ? clcompat_f64_copysign(CLCOMPAT_F64_ONE, a) : a;
}

//@ clcompat_f64_convert_unit
CLCOMPAT_F64_INLINE ulong clcompat_f64_convert_unit(ulong a, ulong2 factor) {
    if (!clcompat_f64_isfinite(a)) return a;
    return clcompat_f64_narrow(clcompat_f64_wide_mul(clcompat_f64_widen(a), factor));
}

//@ clcompat_f64_degrees
CLCOMPAT_F64_INLINE ulong clcompat_f64_degrees(ulong a) {
    return clcompat_f64_convert_unit(a, CLCOMPAT_F64_180_OVER_PI);
}

//@ clcompat_f64_radians
CLCOMPAT_F64_INLINE ulong clcompat_f64_radians(ulong a) {
    return clcompat_f64_convert_unit(a, CLCOMPAT_F64_PI_OVER_180);
}
