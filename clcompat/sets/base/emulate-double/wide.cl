// A wide number has 11 more bits than a double and no limit to its range, so a formula needs no
// care for overflow and is rounded only once. Its operations truncate, to about 2^-61.
//
// It is a ulong2 worth x 2^(exponent - 63), where x has its top bit set. y holds the sign in its
// top bit and the exponent in its low half. Zero has x = 0 and a very low exponent. There is no
// NaN, and infinity is 2^1024. Constants and logarithms keep 31 further bits of x in the rest of y.

//@ clcompat_f64_wide clcompat_f64_exponent
// Only the top bit of `negative` counts, here and in every function with that parameter.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide(ulong negative, int exponent, ulong bits) {
    return (ulong2)(bits, clcompat_f64_sign_of(negative) | (uint)exponent);
}
CLCOMPAT_F64_INLINE int clcompat_f64_exponent(ulong2 w) { return (int)w.y; }

//@ clcompat_f64_further
// The bits after the last of x, in Q32.
CLCOMPAT_F64_INLINE uint clcompat_f64_further(ulong2 w) { return clcompat_f64_high(w.y) << 1; }

//@ CLCOMPAT_F64_WIDE_TWO_TO
#define CLCOMPAT_F64_WIDE_TWO_TO(n) clcompat_f64_wide(0UL, n, CLCOMPAT_F64_SIGN)

//@ CLCOMPAT_F64_WIDE_ONE
#define CLCOMPAT_F64_WIDE_ONE CLCOMPAT_F64_WIDE_TWO_TO(0)

//@ clcompat_f64_normal
// The wide number for bits that may have leading zeros.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_normal(ulong negative, int exponent, ulong bits) {
    int zeros = (int)clz(bits);
    return clcompat_f64_wide(negative, bits ? exponent - zeros : -0x100000, bits << zeros);
}

//@ clcompat_f64_pair_normal
// The wide number worth a 2^(exponent - 127) in x and y, and the bits after its 64 in z.
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_pair_normal(ulong negative, int exponent, ulong2 a) {
    ulong high = a.y ? a.y : a.x, low = a.y ? a.x : 0;
    int zeros = (int)clz(high);
    ulong2 w = clcompat_f64_normal(negative, a.y ? exponent : exponent - 64, high);
    return (ulong3)(w.x | low >> 1 >> (63 - zeros), w.y, low << zeros);
}

//@ clcompat_f64_widen_normal
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_widen_normal(ulong a) {
    return clcompat_f64_wide(a, clcompat_f64_field(a) - 1023, a << 11 | CLCOMPAT_F64_SIGN);
}

//@ clcompat_f64_widen
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_widen(ulong a) {
#ifdef CLCOMPAT_F64_SHORTCUTS
    if (clcompat_f64_field(a)) return clcompat_f64_widen_normal(a);
#endif
    int exponent = clcompat_f64_any_field(a) - 1023 + 11;
    return clcompat_f64_normal(a, exponent, clcompat_f64_any_significand(a));
}

//@ clcompat_f64_pack
// The nearest double, for a magnitude in the normal range. The leading bit adds 1 to the field, and
// so does a carry from rounding.
CLCOMPAT_F64_INLINE ulong clcompat_f64_pack(int exponent, ulong bits) {
    ulong kept = bits >> 11;
    return ((ulong)(exponent + 1022) << 52) + kept + (((bits & 0x7ff) + 0x3ff + (kept & 1)) >> 11);
}

//@ clcompat_f64_narrow
// The nearest double.
CLCOMPAT_F64_INLINE ulong clcompat_f64_narrow(ulong2 w) {
    int exponent = clcompat_f64_exponent(w);
#ifdef CLCOMPAT_F64_SHORTCUTS
    if (exponent >= -1022 && exponent <= 1023)
        return clcompat_f64_pack(exponent, w.x) | clcompat_f64_sign_of(w.y);
#endif
    ulong bits = clcompat_f64_shift_sticky(w.x, max(-1022 - exponent, 0));
    bits = clcompat_f64_pack(clamp(exponent, -1022, 1024), bits);
    return min(bits, CLCOMPAT_F64_INFINITY) | clcompat_f64_sign_of(w.y);
}

//@ clcompat_f64_fixed
// |w| in Q`point`, which must fit.
CLCOMPAT_F64_INLINE ulong clcompat_f64_fixed(ulong2 w, int point) {
    int n = 63 - point - clcompat_f64_exponent(w);
    return n > 63 ? 0 : w.x >> n;
}

//@ clcompat_f64_from_fixed
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_from_fixed(ulong bits, int point) {
    return clcompat_f64_normal(0UL, 63 - point, bits);
}

//@ clcompat_f64_wide_abs
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_abs(ulong2 w) {
    return (ulong2)(w.x, clcompat_f64_fabs(w.y));
}

//@ clcompat_f64_wide_flip
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_flip(ulong2 w, ulong negative) {
    return (ulong2)(w.x, w.y ^ clcompat_f64_sign_of(negative));
}

//@ clcompat_f64_wide_ldexp
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_ldexp(ulong2 w, int n) {
    return clcompat_f64_wide(w.y, clcompat_f64_exponent(w) + n, w.x);
}

//@ clcompat_f64_wide_exceeds
// |a| > |b|
CLCOMPAT_F64_INLINE int clcompat_f64_wide_exceeds(ulong2 a, ulong2 b) {
    int gap = clcompat_f64_exponent(a) - clcompat_f64_exponent(b);
    return gap ? gap > 0 : a.x > b.x;
}

//@ clcompat_f64_wide_add
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_add(ulong2 a, ulong2 b) {
    int swap = clcompat_f64_wide_exceeds(b, a);
    ulong2 big = swap ? b : a, small = swap ? a : b;
    int exponent = clcompat_f64_exponent(big);
    ulong aligned = small.x >> 1 >> min(exponent - clcompat_f64_exponent(small), 63);
    ulong sum = (big.x >> 1) + (clcompat_f64_signbit(a.y ^ b.y) ? -aligned : aligned);
    return clcompat_f64_normal(sum ? big.y : a.y & b.y, exponent + 1, sum);
}

//@ clcompat_f64_wide_sub
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_sub(ulong2 a, ulong2 b) {
    return clcompat_f64_wide_add(a, clcompat_f64_wide_flip(b, CLCOMPAT_F64_SIGN));
}

//@ clcompat_f64_wide_mul
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_mul(ulong2 a, ulong2 b) {
    ulong bits = mul_hi(a.x, b.x);
    int carry = clcompat_f64_signbit(bits);
    int exponent = clcompat_f64_exponent(a) + clcompat_f64_exponent(b) + carry;
    return clcompat_f64_wide(a.y ^ b.y, exponent, bits << (1 - carry));
}

//@ clcompat_f64_wide_square
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_square(ulong2 w) {
    return clcompat_f64_wide_mul(w, w);
}

//@ clcompat_f64_wide_div
// A divisor of zero gives a number that narrows to infinity, unless the dividend is zero too.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_div(ulong2 a, ulong2 b) {
    ulong bits = mul_hi(a.x, clcompat_f64_reciprocal(b.x));
    int exponent = clcompat_f64_exponent(a) - clcompat_f64_exponent(b);
    return clcompat_f64_normal(a.y ^ b.y, exponent, bits);
}

//@ clcompat_f64_wide_rsqrt
// 1 / sqrt(|w|)
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_rsqrt(ulong2 w) {
    int exponent = clcompat_f64_exponent(w);
    ulong bits = clcompat_f64_inverse_root(w.x >> (~exponent & 1));
    return clcompat_f64_normal(0UL, -1 - (exponent >> 1), bits);
}

//@ clcompat_f64_wide_sqrt
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_sqrt(ulong2 w) {
    return clcompat_f64_wide_mul(w, clcompat_f64_wide_rsqrt(w));
}
