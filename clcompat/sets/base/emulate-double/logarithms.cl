// Logarithms. A number is split as 2^k (1 + f), where 1 + f lies between the roots of 1/2 and 2.

//@ clcompat_f64_octave clcompat_f64_excess
// k
CLCOMPAT_F64_INLINE int clcompat_f64_octave(ulong2 w) {
    return clcompat_f64_exponent(w) + (w.x > CLCOMPAT_F64_ROOT_2.x);
}
// f
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_excess(ulong2 w) {
    int below = w.x > CLCOMPAT_F64_ROOT_2.x;
    return clcompat_f64_normal((ulong)below << 63, -1, below ? -w.x : w.x << 1);
}

//@ clcompat_f64_split_log
// k log 2 + log(1 + f), for |k| < 4096. If 1 + f is a double, this is good to 2^-67: pow multiplies
// the error by up to 745.
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_split_log(int k, ulong2 f) {
    // s = f / (2 + f), as a pair worth 2^(exponent - 127) a unit. The remainder of a first quotient
    // gives the further bits, in Q59.
    ulong size = clcompat_f64_fixed(f, 62);
    ulong divisor = (2UL << 62) + (clcompat_f64_signbit(f.y) ? -size : size);
    int below = divisor < 2UL << 62, exponent = clcompat_f64_exponent(f) + below;
    divisor <<= below;
    ulong reciprocal = clcompat_f64_reciprocal(divisor), q = mul_hi(f.x >> 1, reciprocal);
    ulong2 rest = clcompat_f64_pair_add(
        (ulong2)(f.x >> 1 << 63, f.x >> 2), ~clcompat_f64_full_product(q, divisor));
    ulong more = clcompat_f64_times(
        (uint)clcompat_f64_pair_shift(rest, 36).x, clcompat_f64_high(reciprocal));
    ulong2 s = f.x ? (ulong2)(more << 5, q + (more >> 59)) : (ulong2)(0);

    // log(1 + f) = 2 atanh(s) = 2 s (1 + tail), with the tail in Q69.
    ulong2 square = clcompat_f64_wide_square(clcompat_f64_normal(0UL, exponent, s.y));
    ulong u = clcompat_f64_fixed(square, 68), tail = mul_hi(u, clcompat_f64_atanh_series(u));
    ulong2 sum = clcompat_f64_pair_add(
        s, clcompat_f64_pair_shift(clcompat_f64_product(s.y, tail), 5));
    ulong negative = f.y;
    exponent += 1;

    if (k) {
        ulong count = k < 0 ? -k : k;
        ulong2 octaves = clcompat_f64_pair_add(
            clcompat_f64_full_product(count << 52, CLCOMPAT_F64_LN_2.x),
            (ulong2)(count * clcompat_f64_further(CLCOMPAT_F64_LN_2) << 20, 0));
        negative = (long)k;
        sum = clcompat_f64_pair_signed(clcompat_f64_pair_shift(sum, 11 - exponent), negative ^ f.y);
        sum = clcompat_f64_pair_add(octaves, sum);
        exponent = 11;
    }
    ulong3 w = clcompat_f64_pair_normal(negative, exponent, sum);
    return (ulong2)(w.x, w.y | w.z >> 33 << 32);
}

//@ clcompat_f64_wide_log
// log |w|
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_log(ulong2 w) {
    return clcompat_f64_split_log(clcompat_f64_octave(w), clcompat_f64_excess(w));
}

//@ clcompat_f64_wide_log1p
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_wide_log1p(ulong2 w) {
    int small = clcompat_f64_exponent(w) < -2;
    ulong2 sum = clcompat_f64_wide_add(CLCOMPAT_F64_WIDE_ONE, w);
    return clcompat_f64_split_log(
        small ? 0 : clcompat_f64_octave(sum), small ? w : clcompat_f64_excess(sum));
}

//@ clcompat_f64_scaled_log
CLCOMPAT_F64_INLINE ulong clcompat_f64_scaled_log(ulong a, ulong2 factor) {
    if (!clcompat_f64_truth(a)) return clcompat_f64_neg(CLCOMPAT_F64_INFINITY);
    if (a >= CLCOMPAT_F64_INFINITY) return a == CLCOMPAT_F64_INFINITY ? a : clcompat_f64_quiet(a);
    ulong2 w = clcompat_f64_wide_log(clcompat_f64_widen(a));
    return clcompat_f64_narrow(clcompat_f64_wide_mul(w, factor));
}

//@ clcompat_f64_general_log
CLCOMPAT_F64_INLINE ulong clcompat_f64_general_log(ulong a) {
    return clcompat_f64_scaled_log(a, CLCOMPAT_F64_WIDE_ONE);
}

//@ clcompat_f64_log
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_log(ulong a) { return clcompat_f64_general_log(a); }

//@ clcompat_f64_log2
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_log2(ulong a) {
    return clcompat_f64_scaled_log(a, CLCOMPAT_F64_LOG2_E);
}

//@ clcompat_f64_log10
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_log10(ulong a) {
    return clcompat_f64_scaled_log(a, CLCOMPAT_F64_LOG10_E);
}

//@ clcompat_f64_log1p
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_log1p(ulong a) {
    ulong pole = clcompat_f64_neg(CLCOMPAT_F64_ONE);
    if (a >= pole) return a == pole ? a | CLCOMPAT_F64_INFINITY : clcompat_f64_quiet(a);
    if (!clcompat_f64_is_ordinary(a)) return a;
    return clcompat_f64_narrow(clcompat_f64_wide_log1p(clcompat_f64_widen(a)));
}
