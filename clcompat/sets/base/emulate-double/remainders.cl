// Exact remainders.

//@ clcompat_f64_divide_whole
// The remainder and the quotient of a b / m, where a b < 2^110 and m has 53 bits.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_mul_mod(ulong a, ulong b, ulong m, ulong reciprocal) {
    ulong2 p = clcompat_f64_product(a, b);
    ulong q = clcompat_f64_scale(clcompat_f64_funnel(p.y, p.x, 18), reciprocal) >> 6;
    ulong rest = p.x - q * m;
    return (ulong2)(rest >= m ? rest - m : rest, q + (rest >= m));
}

// |a| mod |b|, and the last 57 bits of the quotient.
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_divide_whole(ulong a, ulong b) {
    if (!clcompat_f64_isfinite(a) | clcompat_f64_isnan(b) | !clcompat_f64_truth(b))
        return (ulong2)(CLCOMPAT_F64_NAN, 0);
    if (clcompat_f64_fabs(a) < clcompat_f64_fabs(b)) return (ulong2)(clcompat_f64_fabs(a), 0);

    ulong2 x = clcompat_f64_widen(a), y = clcompat_f64_widen(b);
    ulong rest = x.x >> 11, m = y.x >> 11, reciprocal = clcompat_f64_reciprocal(y.x);
    int gap = clcompat_f64_exponent(x) - clcompat_f64_exponent(y), n = gap - 57;
    if (n > 0) {
        // 2^n mod m by squaring, for n < 2^11.
        ulong p = 1UL << (n >> 6);
        p = clcompat_f64_mul_mod(p, p << (n >> 5 & 1), m, reciprocal).x;
        p = clcompat_f64_mul_mod(p, p << (n >> 4 & 1), m, reciprocal).x;
        p = clcompat_f64_mul_mod(p, p << (n >> 3 & 1), m, reciprocal).x;
        p = clcompat_f64_mul_mod(p, p << (n >> 2 & 1), m, reciprocal).x;
        p = clcompat_f64_mul_mod(p, p << (n >> 1 & 1), m, reciprocal).x;
        p = clcompat_f64_mul_mod(p, p << (n & 1), m, reciprocal).x;
        rest = clcompat_f64_mul_mod(rest, p, m, reciprocal).x;
    }
    ulong2 last = clcompat_f64_mul_mod(rest, 1UL << min(gap, 57), m, reciprocal);
    ulong2 w = clcompat_f64_normal(0UL, clcompat_f64_exponent(y) + 11, last.x);
    return (ulong2)(clcompat_f64_narrow(w), last.y);
}

//@ clcompat_f64_fmod
CLCOMPAT_F64_INLINE ulong clcompat_f64_fmod(ulong a, ulong b) {
    return clcompat_f64_divide_whole(a, b).x | clcompat_f64_sign_of(a);
}

//@ clcompat_f64_remquo
CLCOMPAT_FUNCTION ulong clcompat_f64_remquo(ulong a, ulong b, __private int *quotient) {
    ulong2 down = clcompat_f64_divide_whole(a, b);
    // This is exact whenever it is the smaller.
    ulong up = clcompat_f64_sub(clcompat_f64_fabs(b), down.x);
    int above = !clcompat_f64_isnan(down.x) & (down.x + (down.y & 1) > up);
    int q = ((int)(down.y & 0x7f) + above) & 0x7f;
    *quotient = clcompat_f64_signbit(a ^ b) ? -q : q;
    return (above ? clcompat_f64_neg(up) : down.x) ^ clcompat_f64_sign_of(a);
}

//@ clcompat_f64_remainder
CLCOMPAT_F64_INLINE ulong clcompat_f64_remainder(ulong a, ulong b) {
    int quotient;
    return clcompat_f64_remquo(a, b, &quotient);
}
