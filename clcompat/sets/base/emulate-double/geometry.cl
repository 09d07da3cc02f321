// Geometric functions. Sums of products are wide, so only a result can overflow or underflow.
// A routine takes 3-vectors in 4-vectors: see the workaround three-vector-call.

//@ clcompat_f64_term
// A sum of products has its wide value in x and y. Bit 0 of z says that a term was plus infinity,
// and bit 1 minus infinity. A NaN sets both.
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_term(ulong a, ulong b) {
    ulong2 w = clcompat_f64_wide_mul(clcompat_f64_widen(a), clcompat_f64_widen(b));
    ulong p = clcompat_f64_unbounded_product(a, b);
    ulong unbounded = clcompat_f64_isnan(p) ? 3 : 1 + clcompat_f64_signbit(p);
    return (ulong3)(w.x, w.y, clcompat_f64_isfinite(a) & clcompat_f64_isfinite(b) ? 0 : unbounded);
}

//@ clcompat_f64_add_term
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_add_term(ulong3 sum, ulong a, ulong b) {
    ulong3 term = clcompat_f64_term(a, b);
    ulong2 w = clcompat_f64_wide_add((ulong2)(sum.x, sum.y), (ulong2)(term.x, term.y));
    return (ulong3)(w.x, w.y, sum.z | term.z);
}

//@ clcompat_f64_total
CLCOMPAT_F64_INLINE ulong clcompat_f64_total(ulong3 sum) {
    if (sum.z) return sum.z == 3 ? CLCOMPAT_F64_NAN : CLCOMPAT_F64_INFINITY | sum.z >> 1 << 63;
    return clcompat_f64_narrow((ulong2)(sum.x, sum.y));
}

//@ clcompat_f64_terms
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_terms(ulong2 a, ulong2 b) {
    return clcompat_f64_add_term(clcompat_f64_term(a.x, b.x), a.y, b.y);
}
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_terms(ulong3 a, ulong3 b) {
    return clcompat_f64_add_term(clcompat_f64_terms(a.xy, b.xy), a.z, b.z);
}
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_terms(ulong4 a, ulong4 b) {
    return clcompat_f64_add_term(clcompat_f64_terms(a.xyz, b.xyz), a.w, b.w);
}

//@ clcompat_f64_dot
CLCOMPAT_F64_INLINE ulong clcompat_f64_dot(ulong a, ulong b) { return clcompat_f64_mul(a, b); }
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_dot(ulong2 a, ulong2 b) {
    return clcompat_f64_total(clcompat_f64_terms(a, b));
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_dot_of_three(ulong4 a, ulong4 b) {
    return clcompat_f64_total(clcompat_f64_terms(a.xyz, b.xyz));
}
CLCOMPAT_F64_INLINE ulong clcompat_f64_dot(ulong3 a, ulong3 b) {
    return clcompat_f64_dot_of_three(a.xyzz, b.xyzz);
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_dot(ulong4 a, ulong4 b) {
    return clcompat_f64_total(clcompat_f64_terms(a, b));
}

//@ clcompat_f64_cross
// a b - c d
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_minor(ulong a, ulong b, ulong c, ulong d) {
    ulong3 sum = clcompat_f64_add_term(clcompat_f64_term(a, b), clcompat_f64_neg(c), d);
    return clcompat_f64_total(sum);
}

CLCOMPAT_F64_INLINE ulong3 clcompat_f64_cross(ulong3 a, ulong3 b) {
    return (ulong3)(
        clcompat_f64_minor(a.y, b.z, a.z, b.y),
        clcompat_f64_minor(a.z, b.x, a.x, b.z),
        clcompat_f64_minor(a.x, b.y, a.y, b.x));
}
CLCOMPAT_F64_INLINE ulong4 clcompat_f64_cross(ulong4 a, ulong4 b) {
    ulong3 c = clcompat_f64_cross(a.xyz, b.xyz);
    return (ulong4)(c.x, c.y, c.z, 0);
}

//@ clcompat_f64_length
CLCOMPAT_F64_INLINE ulong clcompat_f64_root_of_total(ulong3 sum) {
    ulong2 w = clcompat_f64_wide_sqrt((ulong2)(sum.x, sum.y));
    return clcompat_f64_total((ulong3)(w.x, w.y, sum.z));
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_length(ulong a) { return clcompat_f64_fabs(a); }
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_length(ulong2 a) {
    return clcompat_f64_root_of_total(clcompat_f64_terms(a, a));
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_length_of_three(ulong4 a) {
    return clcompat_f64_root_of_total(clcompat_f64_terms(a.xyz, a.xyz));
}
CLCOMPAT_F64_INLINE ulong clcompat_f64_length(ulong3 a) {
    return clcompat_f64_length_of_three(a.xyzz);
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_length(ulong4 a) {
    return clcompat_f64_root_of_total(clcompat_f64_terms(a, a));
}

//@ clcompat_f64_distance
CLCOMPAT_F64_INLINE ulong clcompat_f64_distance(ulong a, ulong b) {
    return clcompat_f64_length(clcompat_f64_sub(a, b));
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_distance(ulong2 a, ulong2 b) {
    return clcompat_f64_length((ulong2)(clcompat_f64_sub(a.x, b.x), clcompat_f64_sub(a.y, b.y)));
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_distance_of_three(ulong4 a, ulong4 b) {
    return clcompat_f64_length((ulong3)(
        clcompat_f64_sub(a.x, b.x), clcompat_f64_sub(a.y, b.y), clcompat_f64_sub(a.z, b.z)));
}
CLCOMPAT_F64_INLINE ulong clcompat_f64_distance(ulong3 a, ulong3 b) {
    return clcompat_f64_distance_of_three(a.xyzz, b.xyzz);
}
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_distance(ulong4 a, ulong4 b) {
    return clcompat_f64_length((ulong4)(
        clcompat_f64_sub(a.x, b.x), clcompat_f64_sub(a.y, b.y),
        clcompat_f64_sub(a.z, b.z), clcompat_f64_sub(a.w, b.w)));
}

//@ clcompat_f64_normalize
// Beside an infinite lane, a finite one counts as zero. The infinite ones are all worth 2^1024.
CLCOMPAT_F64_INLINE ulong2 clcompat_f64_lane(ulong a, int unbounded) {
    return clcompat_f64_widen(unbounded & clcompat_f64_isfinite(a) ? clcompat_f64_sign_of(a) : a);
}

// Lanes beyond the width are zero. A vector of zeros stays as it is.
CLCOMPAT_F64_INLINE ulong4 clcompat_f64_unit_vector(ulong4 a, int width) {
    ulong top = max(
        max(clcompat_f64_fabs(a.x), clcompat_f64_fabs(a.y)),
        max(clcompat_f64_fabs(a.z), clcompat_f64_fabs(a.w)));
    if (!top) return a;
    if (clcompat_f64_isnan(top)) return (ulong4)(CLCOMPAT_F64_NAN);
    int unbounded = clcompat_f64_isinf(top);
    ulong2 x = clcompat_f64_lane(a.x, unbounded), y = clcompat_f64_lane(a.y, unbounded);
    ulong2 z = clcompat_f64_lane(a.z, unbounded), w = clcompat_f64_lane(a.w, unbounded);
    ulong2 sum = clcompat_f64_wide_add(clcompat_f64_wide_square(x), clcompat_f64_wide_square(y));
    if (width > 2) sum = clcompat_f64_wide_add(sum, clcompat_f64_wide_square(z));
    if (width > 3) sum = clcompat_f64_wide_add(sum, clcompat_f64_wide_square(w));
    ulong2 factor = clcompat_f64_wide_rsqrt(sum);
    return (ulong4)(
        clcompat_f64_narrow(clcompat_f64_wide_mul(x, factor)),
        clcompat_f64_narrow(clcompat_f64_wide_mul(y, factor)),
        clcompat_f64_narrow(clcompat_f64_wide_mul(z, factor)),
        clcompat_f64_narrow(clcompat_f64_wide_mul(w, factor)));
}

CLCOMPAT_F64_INLINE ulong clcompat_f64_normalize(ulong a) {
    return clcompat_f64_isnan(a) ? a : clcompat_f64_sign(a);
}
CLCOMPAT_F64_ROUTINE ulong2 clcompat_f64_normalize(ulong2 a) {
    return clcompat_f64_unit_vector((ulong4)(a.x, a.y, 0, 0), 2).xy;
}
CLCOMPAT_F64_ROUTINE ulong4 clcompat_f64_normalize_three(ulong4 a) {
    return clcompat_f64_unit_vector((ulong4)(a.x, a.y, a.z, 0), 3);
}
CLCOMPAT_F64_INLINE ulong3 clcompat_f64_normalize(ulong3 a) {
    return clcompat_f64_normalize_three(a.xyzz).xyz;
}
CLCOMPAT_F64_ROUTINE ulong4 clcompat_f64_normalize(ulong4 a) {
    return clcompat_f64_unit_vector(a, 4);
}
