// Integer arithmetic. Qn is a fixed-point number with n bits after the point. A pair is a ulong2
// that holds 128 bits, the low ones in x.

//@ clcompat_f64_product
// The exact product of numbers below 2^63, whose middle terms add up without a carry.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_product(ulong a, ulong b) {
    uint a1 = clcompat_f64_high(a), b1 = clcompat_f64_high(b);
    ulong low = clcompat_f64_times((uint)a, (uint)b);
    ulong middle = clcompat_f64_times(a1, (uint)b, clcompat_f64_times((uint)a, b1, low >> 32));
    return (ulong2)(
        clcompat_f64_join((uint)middle, (uint)low), clcompat_f64_times(a1, b1, middle >> 32));
}

//@ clcompat_f64_full_product
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_full_product(ulong a, ulong b) {
    return (ulong2)(a * b, mul_hi(a, b));
}

//@ clcompat_f64_scale
// a b / 2^64, too low by less than 3. It takes one multiplication less than mul_hi.
CLCOMPAT_F64_INLINE ulong clcompat_f64_scale(ulong a, ulong b) {
    uint a1 = clcompat_f64_high(a), b1 = clcompat_f64_high(b);
    return clcompat_f64_times(a1, b1, (ulong)mul_hi(a1, (uint)b)) + mul_hi((uint)a, b1);
}

//@ clcompat_f64_signed_shift
// a 2^n, negated if the top bit of `negative` is set. On a GPU, the multiplier is the idle unit.
CLCOMPAT_F64_INLINE long clcompat_f64_signed_shift(ulong a, int n, uint negative) {
    uint mask = (int)negative >> 31, factor = (2 * mask + 1) << n;
    uint high = clcompat_f64_high(a) * factor + (uint)a * mask;
    return clcompat_f64_times((uint)a, factor, clcompat_f64_join(high, 0u));
}

//@ clcompat_f64_shift_sticky
// A shift to the right by any amount, which sets the last bit if it drops any that were set.
CLCOMPAT_F64_INLINE ulong clcompat_f64_shift_sticky(ulong a, int n) {
    n = min(n, 63);
    ulong kept = a >> n;
    return kept | min(a - (kept << n), 1UL);
}

//@ clcompat_f64_rounds_away
// Whether a directed mode moves a number with this sign bit away from zero.
CLCOMPAT_F64_INLINE int clcompat_f64_rounds_away(int negative, int mode) {
    return mode == (negative ? CLCOMPAT_F64_RTN : CLCOMPAT_F64_RTP);
}

//@ clcompat_f64_shift_round
// The magnitude a / 2^n, rounded to an integer. n is at least 1, and a < 2^62 if n > 63.
CLCOMPAT_F64_INLINE ulong clcompat_f64_shift_round(ulong a, int n, int negative, int mode) {
    n = min(n, 63);
    ulong kept = a >> n, rest = a << (64 - n);
    if (mode == CLCOMPAT_F64_RTE) return kept + ((rest | (kept & 1)) > CLCOMPAT_F64_SIGN);
    return kept + (clcompat_f64_rounds_away(negative, mode) & (rest != 0));
}

//@ clcompat_f64_pair_signed
// The pair, negated if the top bit of `negative` is set.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_pair_signed(ulong2 a, ulong negative) {
    ulong mask = (long)negative >> 63;
    return (ulong2)((a.x ^ mask) - mask, (a.y ^ mask) - (a.x ? 0 : mask));
}

//@ clcompat_f64_pair_shift
// A shift to the right by any amount. Beyond 127, the top bit stays as the last.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_pair_shift(ulong2 a, int n) {
    int within = min(n, 127) & 63;
    ulong high = a.y >> within, low = a.x >> within | a.y << 1 << (63 - within);
    return (ulong2)(n < 64 ? low : high, n < 64 ? high : 0);
}

//@ clcompat_f64_reciprocal
// 2^127 / b, always too low, and by less than 6. The top bit of b counts as set.
CLCOMPAT_F64_INLINE ulong clcompat_f64_reciprocal(ulong b) {
    uint top = clcompat_f64_high(b) | 0x80000000;
    uint r = (uint)(0x1p62f * clcompat_f64_rough_reciprocal((float)top));
    // Newton's step errs downwards, and the 2 allows for the bits that `top` lacks.
    r = (uint)(clcompat_f64_times(r, ~(uint)(clcompat_f64_times(top, r) >> 31)) >> 30) - 2;

    // With e = 1 - b r in Q64, the reciprocal is r (1 + e + e^2 + ...).
    ulong e = ~((clcompat_f64_times(top, r) << 1) + (clcompat_f64_times((uint)b, r) >> 31));
    e += clcompat_f64_times((uint)(e >> 12), (uint)(e >> 12)) >> 40;
    return clcompat_f64_times(r, clcompat_f64_high(e), clcompat_f64_join(r, mul_hi(r, (uint)e)));
}

//@ clcompat_f64_inverse_root
// 2^95 / sqrt(b) for b >= 2^62, always too low, and by less than 10. Zero gives any number.
CLCOMPAT_F64_INLINE ulong clcompat_f64_inverse_root(ulong b) {
    uint top = max(clcompat_f64_high(b), 1u << 30);
    uint r = (uint)(0x1p46f * clcompat_f64_rough_rsqrt((float)top));
    // Newton's step errs downwards, and the 16 allows for the truncations.
    uint unity = (uint)(clcompat_f64_times(top, mul_hi(r, r)) >> 30);
    r = (uint)(clcompat_f64_times(r, 0xc0000000 - unity) >> 30) - 16;

    // With e = (1 - b r^2) / 2 in Q64, the root is r (1 + e + 3 e^2 / 2 + ...).
    ulong e = ~(mul_hi(b, clcompat_f64_times(r, r)) << 2 | 3) >> 1;
    e += clcompat_f64_times((uint)(e >> 14), 3 * (uint)(e >> 14)) >> 37;
    return clcompat_f64_times(r, clcompat_f64_high(e), clcompat_f64_join(r, mul_hi(r, (uint)e)));
}
