// Sine, cosine and tangent. A phase is an angle in units of pi, modulo 2, as a pair in Q127. No
// double comes nearer than 2^-63 of those units to a multiple of pi/2, so that leaves 64 good bits.

//@ clcompat_f64_phase
// The phase of |a|, from 192 bits of 1/pi. Earlier ones give whole turns, later ones too little.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_phase(ulong a) {
    int first = max(clcompat_f64_field(a) - 1075 + 127, 0), word = first >> 6, n = first & 63;
    ulong w0 = clcompat_f64_inverse_pi_bits[word], w1 = clcompat_f64_inverse_pi_bits[word + 1];
    ulong w2 = clcompat_f64_inverse_pi_bits[word + 2], w3 = clcompat_f64_inverse_pi_bits[word + 3];
    ulong m = clcompat_f64_significand(a), middle = clcompat_f64_funnel(w1, w2, n);
    return clcompat_f64_pair_add(
        clcompat_f64_full_product(m, middle),
        (ulong2)(mul_hi(m, clcompat_f64_funnel(w2, w3, n)), m * clcompat_f64_funnel(w0, w1, n)));
}

//@ clcompat_f64_phase_pi
// The phase of |a| pi.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_phase_pi(ulong a) {
    ulong2 w = clcompat_f64_widen(a);
    int exponent = clcompat_f64_exponent(w);
    return (ulong2)(0, exponent < 0 ? clcompat_f64_fixed(w, 63) : w.x << min(exponent, 63));
}

//@ clcompat_f64_fold
// The wide number between -1/2 and 1/2 whose phase has the same sine. Zero is positive.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_fold(ulong2 phase) {
    ulong2 r = clcompat_f64_pair_signed(phase, phase.y << 1);
    r = (ulong2)(r.x, clcompat_f64_fabs(r.y));
    ulong3 w = clcompat_f64_pair_normal(r.x | r.y ? phase.y : 0, 0, r);
    return (ulong2)(w.x, w.y);
}

//@ clcompat_f64_sine
// sin(pi r) for |r| <= 1/2.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_sine(ulong2 r) {
    ulong x = clcompat_f64_fixed(r, 64);
    ulong bits = mul_hi(r.x, clcompat_f64_sine_series(mul_hi(x, x) << 1));
    return clcompat_f64_normal(r.y, clcompat_f64_exponent(r) + 2, bits);
}

//@ clcompat_f64_cosine
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_cosine(ulong2 phase) {
    return clcompat_f64_sine(clcompat_f64_fold((ulong2)(phase.x, phase.y + (1UL << 62))));
}

//@ clcompat_f64_odd_result
// The sine or tangent of a, given that of |a|. A phase is too coarse for a tiny angle.
CLCOMPAT_F64_INLINE ulong clcompat_f64_odd_result(ulong a, ulong2 w) {
    if (clcompat_f64_field(a) < 1023 - 27) return a;
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_quiet(a);
    return clcompat_f64_pack(clcompat_f64_exponent(w), w.x) | clcompat_f64_sign_of(a ^ w.y);
}

//@ clcompat_f64_even_result
CLCOMPAT_F64_INLINE ulong clcompat_f64_even_result(ulong a, ulong2 w) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_quiet(a);
    return clcompat_f64_pack(clcompat_f64_exponent(w), w.x) | clcompat_f64_sign_of(w.y);
}

//@ clcompat_f64_general_sin
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_sin(ulong a) {
    return clcompat_f64_odd_result(a, clcompat_f64_sine(clcompat_f64_fold(clcompat_f64_phase(a))));
}

//@ clcompat_f64_sin
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_sin(ulong a) { return clcompat_f64_general_sin(a); }

//@ clcompat_f64_general_cos
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_cos(ulong a) {
    return clcompat_f64_even_result(a, clcompat_f64_cosine(clcompat_f64_phase(a)));
}

//@ clcompat_f64_cos
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_cos(ulong a) { return clcompat_f64_general_cos(a); }

//@ clcompat_f64_sincos
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_sin_and_cos(ulong a) {
    ulong2 phase = clcompat_f64_phase(a);
    return (ulong2)(
        clcompat_f64_odd_result(a, clcompat_f64_sine(clcompat_f64_fold(phase))),
        clcompat_f64_even_result(a, clcompat_f64_cosine(phase)));
}

CLCOMPAT_FUNCTION ulong clcompat_f64_sincos(ulong a, __private ulong *cosine) {
    ulong2 both = clcompat_f64_sin_and_cos(a);
    *cosine = both.y;
    return both.x;
}

//@ clcompat_f64_tan
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_tan(ulong a) {
    ulong2 phase = clcompat_f64_phase(a), sine = clcompat_f64_sine(clcompat_f64_fold(phase));
    return clcompat_f64_odd_result(a, clcompat_f64_wide_div(sine, clcompat_f64_cosine(phase)));
}

//@ clcompat_f64_wide_sinpi
// sin(pi |a|)
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_sinpi(ulong a) {
    ulong2 x = clcompat_f64_widen(clcompat_f64_fabs(a));
    return clcompat_f64_sine(
        clcompat_f64_exponent(x) < -1 ? x : clcompat_f64_fold(clcompat_f64_phase_pi(a)));
}

//@ clcompat_f64_sinpi
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_sinpi(ulong a) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_quiet(a);
    return clcompat_f64_narrow(clcompat_f64_wide_sinpi(a)) ^ clcompat_f64_sign_of(a);
}

//@ clcompat_f64_cospi
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_cospi(ulong a) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_quiet(a);
    return clcompat_f64_narrow(clcompat_f64_cosine(clcompat_f64_phase_pi(a)));
}

//@ clcompat_f64_tanpi
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_tanpi(ulong a) {
    if (!clcompat_f64_isfinite(a)) return clcompat_f64_quiet(a);
    ulong2 w = clcompat_f64_wide_div(
        clcompat_f64_wide_sinpi(a), clcompat_f64_cosine(clcompat_f64_phase_pi(a)));
    return clcompat_f64_narrow(w) ^ clcompat_f64_sign_of(a);
}
