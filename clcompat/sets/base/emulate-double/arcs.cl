// Inverse trigonometric functions. Each is the angle of some point.

//@ clcompat_f64_angle
// The angle of (x, y), in radians or in units of pi.
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_angle(ulong2 y, ulong2 x, int in_pi) {
    int steep = clcompat_f64_wide_exceeds(y, x);
    ulong2 rise = clcompat_f64_wide_abs(steep ? x : y), run = clcompat_f64_wide_abs(steep ? y : x);
    // Measured from the nearest axis or diagonal, the slope is at most 1/2.
    int diagonal = (rise.x != 0) & clcompat_f64_wide_exceeds(clcompat_f64_wide_ldexp(rise, 1), run);
    ulong2 slope = clcompat_f64_wide_div(
        diagonal ? clcompat_f64_wide_sub(rise, run) : rise,
        diagonal ? clcompat_f64_wide_add(rise, run) : run);
    ulong ratio = clcompat_f64_atan_series(clcompat_f64_fixed(clcompat_f64_wide_square(slope), 65));
    ulong2 w = clcompat_f64_wide_mul(slope, clcompat_f64_from_fixed(ratio, 63));

    int left = clcompat_f64_signbit(x.y), eighths = steep ? 2 - diagonal : diagonal;
    ulong2 base = clcompat_f64_from_fixed((ulong)(left ? 4 - eighths : eighths), 2);
    w = clcompat_f64_wide_add(
        clcompat_f64_wide_mul(base, CLCOMPAT_F64_PI),
        clcompat_f64_wide_flip(w, (ulong)(steep ^ left) << 63));
    if (in_pi) w = clcompat_f64_wide_mul(w, CLCOMPAT_F64_1_OVER_PI);
    return clcompat_f64_copysign(clcompat_f64_narrow(w), y.y);
}

//@ clcompat_f64_arctangent
// Infinity must dwarf every double, which 2^1024 does not.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_coordinate(ulong a) {
    return clcompat_f64_wide_ldexp(clcompat_f64_widen(a), clcompat_f64_isfinite(a) ? 0 : 4096);
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_arctangent(ulong y, ulong x, int in_pi) {
    if (clcompat_f64_isunordered(y, x)) return CLCOMPAT_F64_NAN;
    return clcompat_f64_angle(clcompat_f64_coordinate(y), clcompat_f64_coordinate(x), in_pi);
}

//@ clcompat_f64_atan2
CLCOMPAT_F64_INLINE ulong clcompat_f64_atan2(ulong y, ulong x) {
    return clcompat_f64_arctangent(y, x, 0);
}

//@ clcompat_f64_atan2pi
CLCOMPAT_F64_INLINE ulong clcompat_f64_atan2pi(ulong y, ulong x) {
    return clcompat_f64_arctangent(y, x, 1);
}

//@ clcompat_f64_atan
CLCOMPAT_F64_INLINE ulong clcompat_f64_atan(ulong a) {
    return clcompat_f64_arctangent(a, CLCOMPAT_F64_ONE, 0);
}

//@ clcompat_f64_atanpi
CLCOMPAT_F64_INLINE ulong clcompat_f64_atanpi(ulong a) {
    return clcompat_f64_arctangent(a, CLCOMPAT_F64_ONE, 1);
}

//@ clcompat_f64_arc
// The angle of the point on the unit circle that has a as its sine, or else as its cosine.
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_arc(ulong a, int is_sine, int in_pi) {
    if (clcompat_f64_fabs(a) > CLCOMPAT_F64_ONE) return clcompat_f64_quiet(a);
    ulong2 given = clcompat_f64_widen(a);
    ulong x = clcompat_f64_fixed(given, 62);
    ulong2 other = clcompat_f64_wide_sqrt(clcompat_f64_wide_mul(
        clcompat_f64_from_fixed((1UL << 62) - x, 62),
        clcompat_f64_from_fixed((1UL << 62) + x, 62)));
    return clcompat_f64_angle(is_sine ? given : other, is_sine ? other : given, in_pi);
}

//@ clcompat_f64_asin
CLCOMPAT_F64_INLINE ulong clcompat_f64_asin(ulong a) { return clcompat_f64_arc(a, 1, 0); }

//@ clcompat_f64_asinpi
CLCOMPAT_F64_INLINE ulong clcompat_f64_asinpi(ulong a) { return clcompat_f64_arc(a, 1, 1); }

//@ clcompat_f64_acos
CLCOMPAT_F64_INLINE ulong clcompat_f64_acos(ulong a) { return clcompat_f64_arc(a, 0, 0); }

//@ clcompat_f64_acospi
CLCOMPAT_F64_INLINE ulong clcompat_f64_acospi(ulong a) { return clcompat_f64_arc(a, 0, 1); }
