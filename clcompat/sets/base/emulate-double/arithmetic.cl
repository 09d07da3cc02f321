// The correctly rounded operations. Each is inline for operands of moderate size, and calls a
// routine for the rest.

//@ clcompat_f64_is_moderate
// Whether 2^-limit <= |a| < 2^limit.
CLCOMPAT_F64_INLINE int clcompat_f64_is_moderate(ulong a, uint limit) {
    return 2 * clcompat_f64_high(a) - ((1023 - limit) << 21) < limit << 22;
}

//@ clcompat_f64_general_add
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_add(ulong a, ulong b) {
    ulong x = clcompat_f64_fabs(a), y = clcompat_f64_fabs(b), big = max(x, y), small = min(x, y);
    int field = clcompat_f64_any_field(big);
    ulong flip = (long)(a ^ b) >> 63, aligned = clcompat_f64_shift_sticky(
        clcompat_f64_any_significand(small) << 10, field - clcompat_f64_any_field(small));
    ulong sum = (clcompat_f64_any_significand(big) << 10) + (aligned ^ flip) - flip;
    // A subnormal sum stops short of the top bit.
    int zeros = min((int)clz(sum), field);
    ulong bits = min(clcompat_f64_pack(field - zeros - 1022, sum << zeros), CLCOMPAT_F64_INFINITY);
    ulong negative = clcompat_f64_sign_of(sum ? (x < y ? b : a) : a & b);
    return (field == 0x7ff ? (sum ? big : CLCOMPAT_F64_NAN) : (sum ? bits : 0)) | negative;
}

//@ clcompat_f64_add
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_any_add(ulong a, ulong b) {
    return clcompat_f64_general_add(a, b);
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_add(ulong a, ulong b) {
#ifdef CLCOMPAT_F64_SHORTCUTS
    int swap = clcompat_f64_high(a) << 1 < clcompat_f64_high(b) << 1;
    ulong big = swap ? b : a, small = swap ? a : b;
    int gap = clcompat_f64_field(big) - clcompat_f64_field(small);
    // A subnormal or zero is misread, but is too far below a moderate number to change it.
    long term = clcompat_f64_signed_shift(
        clcompat_f64_significand(small), 10, clcompat_f64_high(a) ^ clcompat_f64_high(b));
    ulong2 aligned = clcompat_f64_split(term, min(gap, 63));
    ulong sum = (clcompat_f64_significand(big) << 10) + (aligned.y | (aligned.x != 0));
    // Only the high words were compared, so the sum may be negative, but then it is small.
    uint top = clcompat_f64_high(sum);
    int zeros = clz(top);
    uint high = clcompat_f64_funnel(top, (uint)sum, zeros), low = (uint)sum << zeros;
    ulong bits = clcompat_f64_round_even(
        (clcompat_f64_high(big) & 0xfff00000) - (zeros << 20) + (high >> 11),
        clcompat_f64_funnel(high, low, 21),
        low << 21);
    // On a GPU, it is quicker to test last than to branch around the work.
    if (clcompat_f64_is_moderate(big, 950u) & (top - 1 < 0xffffefff)) return bits;
#endif
    return clcompat_f64_any_add(a, b);
}

//@ clcompat_f64_general_sub
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_sub(ulong a, ulong b) {
    return clcompat_f64_general_add(a, clcompat_f64_neg(b));
}

//@ clcompat_f64_sub
CLCOMPAT_F64_INLINE ulong clcompat_f64_sub(ulong a, ulong b) {
    return clcompat_f64_add(a, clcompat_f64_neg(b));
}

//@ clcompat_f64_unbounded_product
// The product where a factor is infinite or NaN.
CLCOMPAT_F64_INLINE ulong clcompat_f64_unbounded_product(ulong a, ulong b) {
    ulong x = clcompat_f64_fabs(a), y = clcompat_f64_fabs(b);
    return max(x, y) | (min(x, y) ? 0 : CLCOMPAT_F64_NAN) | clcompat_f64_sign_of(a ^ b);
}

//@ clcompat_f64_general_mul
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_mul(ulong a, ulong b) {
    ulong big = max(clcompat_f64_fabs(a), clcompat_f64_fabs(b));
    ulong small = min(clcompat_f64_fabs(a), clcompat_f64_fabs(b));
    // If even the bigger is subnormal, the product underflows all the same.
    ulong2 x = clcompat_f64_widen_normal(big), y = clcompat_f64_widen(small);
    ulong2 w = clcompat_f64_wide_mul(x, y);
    ulong bits = clcompat_f64_narrow((ulong2)(w.x | min(x.x * y.x, 1UL), w.y));
    ulong unbounded = clcompat_f64_unbounded_product(a, b);
    return big < CLCOMPAT_F64_INFINITY ? bits | clcompat_f64_sign_of(unbounded) : unbounded;
}

//@ clcompat_f64_mul
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_any_mul(ulong a, ulong b) {
    return clcompat_f64_general_mul(a, b);
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_mul(ulong a, ulong b) {
#ifdef CLCOMPAT_F64_SHORTCUTS
    ulong2 p = clcompat_f64_product(clcompat_f64_significand(a), clcompat_f64_significand(b));
    uint carry = clcompat_f64_high(p.y) >> 9, n = 12 - carry;
    uint high = clcompat_f64_funnel(clcompat_f64_high(p.y), (uint)p.y, n);
    uint low = clcompat_f64_funnel((uint)p.y, clcompat_f64_high(p.x), n);
    // The sign bits add up like the fields, and what they carry falls off the end.
    high += (clcompat_f64_high(a) & 0xfff00000) + (clcompat_f64_high(b) & 0xfff00000)
        + ((carry - 1024) << 20);
    uint rest = clcompat_f64_high(p.x) << n | min((uint)p.x, 1u);
    ulong bits = clcompat_f64_round_even(high, low, rest);
    if (clcompat_f64_is_moderate(a, 511u) & clcompat_f64_is_moderate(b, 511u)) return bits;
#endif
    return clcompat_f64_any_mul(a, b);
}

//@ clcompat_f64_fma
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_any_fma(ulong a, ulong b, ulong c) {
    // Both terms are pairs below 2^126, worth 2^(exponent - 125) a unit.
    ulong2 x = clcompat_f64_widen(a), y = clcompat_f64_widen(b), z = clcompat_f64_widen(c);
    ulong2 p = clcompat_f64_full_product(x.x >> 1, y.x >> 1), q = (ulong2)(0, z.x >> 2);
    int exponent = clcompat_f64_exponent(x) + clcompat_f64_exponent(y) + 1;
    int gap = exponent - clcompat_f64_exponent(z), n = min(max(gap, -gap), 127);
    ulong2 big = gap < 0 ? q : p, small = gap < 0 ? p : q;

    ulong dropped = (n < 64 ? small.x : small.y) << 1 << (~n & 63) | (n < 64 ? 0 : small.x);
    ulong2 aligned = clcompat_f64_pair_shift(small, n);
    aligned = (ulong2)(aligned.x | min(dropped, 1UL), aligned.y);
    ulong2 sum = clcompat_f64_pair_add(big, clcompat_f64_pair_signed(aligned, a ^ b ^ c));
    // The shifts keep a constant -1.0 from meeting 0.0 in a choice: see choice-of-zero.
    ulong negative = (gap < 0 ? (long)c >> 1 : (long)(a ^ b) >> 1) ^ sum.y;
    ulong3 w = clcompat_f64_pair_normal(
        sum.x | sum.y ? negative : (a ^ b) & c,
        exponent - min(gap, 0) + 2,
        clcompat_f64_pair_signed(sum, sum.y));
    ulong bits = clcompat_f64_narrow((ulong2)(w.x | min(w.z, 1UL), w.y));

    ulong unbounded = clcompat_f64_unbounded_product(a, b);
    int bounded = clcompat_f64_isfinite(a) & clcompat_f64_isfinite(b);
    ulong both = c == unbounded ? c : CLCOMPAT_F64_NAN;
    return clcompat_f64_isfinite(c) ? (bounded ? bits : unbounded) : (bounded ? c : both);
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_fma(ulong a, ulong b, ulong c) {
#ifdef CLCOMPAT_F64_SHORTCUTS
    // The product is a pair below 2^116. The addend has 62 bits and the sign relative to it.
    ulong2 p = clcompat_f64_product(clcompat_f64_significand(a), clcompat_f64_significand(b) << 10);
    uint signs = clcompat_f64_high(a) ^ clcompat_f64_high(b);
    long q = clcompat_f64_signed_shift(
        clcompat_f64_significand(c), 9, signs ^ clcompat_f64_high(c));
    int field = clcompat_f64_field(a) + clcompat_f64_field(b) - 1012;
    int gap = field - clcompat_f64_field(c), swap = gap < 0;
    // Where the product is the one to be shifted, nothing cancels, and a sticky bit can stand for
    // its low half.
    ulong2 sum = clcompat_f64_pair_add(
        (ulong2)(swap ? 0 : p.x, swap ? q : p.y),
        clcompat_f64_split(swap ? p.y | (p.x != 0) : q, min(swap ? -gap : gap, 63)));

    uint top = clcompat_f64_high(sum.y), third = clcompat_f64_high(sum.x);
    uint negative = (int)top >> 31;
    if (clcompat_f64_is_moderate(a, 480u) & clcompat_f64_is_moderate(b, 480u)
        & clcompat_f64_is_moderate(c, 960u) & (gap < 64) & (top != negative)) {
        int zeros = clz(top ^ negative) - 1;
        uint high = clcompat_f64_funnel(top, (uint)sum.y, zeros);
        uint low = clcompat_f64_funnel((uint)sum.y, third, zeros);
        low |= min(clcompat_f64_funnel(third, (uint)sum.x, zeros) | (uint)sum.x, 1u);
        // The magnitude is the complement plus 1, and at a tie has the same last place as that.
        ulong bits = clcompat_f64_join(high ^ negative, low ^ negative);
        bits = (bits + (0x1ff + ((uint)bits >> 10 & 1) - negative)) >> 10;
        uint head = (signs ^ top) & 0x80000000;
        head += (max(field, clcompat_f64_field(c)) - zeros) << 20;
        return clcompat_f64_join(head + clcompat_f64_high(bits), (uint)bits);
    }
#endif
    return clcompat_f64_any_fma(a, b, c);
}

//@ clcompat_f64_quotient
// The quotient of wide numbers with 53 bits, exact enough to be rounded: 55 bits and a sticky one.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_quotient(ulong2 a, ulong2 b) {
    int less = a.x < b.x;
    ulong x = a.x >> (11 - less), y = b.x >> 11;
    ulong q = clcompat_f64_scale(a.x, clcompat_f64_reciprocal(b.x)) >> (9 - less);
    ulong rest = (x << 54) - q * y;
    ulong bits = (q + (rest >= y)) << 9 | ((rest != 0) & (rest != y));
    int exponent = clcompat_f64_exponent(a) - clcompat_f64_exponent(b) - less;
    return clcompat_f64_wide(a.y ^ b.y, exponent, bits);
}

//@ clcompat_f64_general_div
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_div(ulong a, ulong b) {
    ulong x = clcompat_f64_fabs(a), y = clcompat_f64_fabs(b), big = max(x, y);
    ulong bits = clcompat_f64_narrow(
        clcompat_f64_quotient(clcompat_f64_widen(x), clcompat_f64_widen(y)));
    ulong extreme = x > y ? CLCOMPAT_F64_INFINITY : 0;
    extreme = ((big > CLCOMPAT_F64_INFINITY) | (x == y)) ? big | CLCOMPAT_F64_NAN : extreme;
    int ordinary = (min(x, y) != 0) & (big < CLCOMPAT_F64_INFINITY);
    return (ordinary ? bits : extreme) | clcompat_f64_sign_of(a ^ b);
}

//@ clcompat_f64_div
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_any_div(ulong a, ulong b) {
    return clcompat_f64_general_div(a, b);
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_div(ulong a, ulong b) {
#ifdef CLCOMPAT_F64_SHORTCUTS
    if (clcompat_f64_is_moderate(a, 511u) & clcompat_f64_is_moderate(b, 511u)) {
        ulong2 q = clcompat_f64_quotient(
            clcompat_f64_widen_normal(a), clcompat_f64_widen_normal(b));
        // A normal quotient is never halfway, so the sticky bit goes unused.
        uint head = clcompat_f64_high(clcompat_f64_sign_of(q.y))
            + ((clcompat_f64_exponent(q) + 1022) << 20);
        return clcompat_f64_join(head, 0u) + (((q.x >> 10) + 1) >> 1);
    }
#endif
    return clcompat_f64_any_div(a, b);
}

//@ clcompat_f64_general_sqrt
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_sqrt(ulong a) {
    ulong2 w = clcompat_f64_widen(a);
    int exponent = clcompat_f64_exponent(w);
    ulong x = w.x >> (~exponent & 1);
    // The estimate is too low by less than an ulp, and the root is never halfway.
    ulong root = clcompat_f64_scale(x, clcompat_f64_inverse_root(x)) >> 10;
    root += (long)((x << 42) - root * root) > (long)root;
    root += (ulong)((exponent >> 1) + 1022) << 52;
    return a - 1 < CLCOMPAT_F64_INFINITY - 1 ? root : a > CLCOMPAT_F64_SIGN ? CLCOMPAT_F64_NAN : a;
}

//@ clcompat_f64_sqrt
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_sqrt(ulong a) { return clcompat_f64_general_sqrt(a); }
