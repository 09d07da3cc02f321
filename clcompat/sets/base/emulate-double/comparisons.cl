// Comparisons. Each gives 0 or 1.

//@ clcompat_f64_isunordered
CLCOMPAT_F64_INLINE int clcompat_f64_isunordered(ulong a, ulong b) {
    return clcompat_f64_isnan(a) | clcompat_f64_isnan(b);
}

//@ clcompat_f64_isordered
CLCOMPAT_F64_INLINE int clcompat_f64_isordered(ulong a, ulong b) {
    return !clcompat_f64_isunordered(a, b);
}

//@ clcompat_f64_rank
// An integer that sorts as the number does. Both zeros have the same.
CLCOMPAT_F64_INLINE long clcompat_f64_rank(ulong a) {
    return clcompat_f64_signbit(a) ? CLCOMPAT_F64_SIGN - a : a;
}

//@ clcompat_f64_eq
CLCOMPAT_F64_INLINE int clcompat_f64_eq(ulong a, ulong b) {
    return (a == b && !clcompat_f64_isnan(a)) || !clcompat_f64_truth(a | b);
}

//@ clcompat_f64_ne
CLCOMPAT_F64_INLINE int clcompat_f64_ne(ulong a, ulong b) { return !clcompat_f64_eq(a, b); }

//@ clcompat_f64_lt
CLCOMPAT_F64_INLINE int clcompat_f64_lt(ulong a, ulong b) {
    return (clcompat_f64_rank(a) < clcompat_f64_rank(b)) & clcompat_f64_isordered(a, b);
}

//@ clcompat_f64_le
CLCOMPAT_F64_INLINE int clcompat_f64_le(ulong a, ulong b) {
    return (clcompat_f64_rank(a) <= clcompat_f64_rank(b)) & clcompat_f64_isordered(a, b);
}

//@ clcompat_f64_gt
CLCOMPAT_F64_INLINE int clcompat_f64_gt(ulong a, ulong b) { return clcompat_f64_lt(b, a); }

//@ clcompat_f64_ge
CLCOMPAT_F64_INLINE int clcompat_f64_ge(ulong a, ulong b) { return clcompat_f64_le(b, a); }

//@ clcompat_f64_isequal
CLCOMPAT_F64_INLINE int clcompat_f64_isequal(ulong a, ulong b) { return clcompat_f64_eq(a, b); }

//@ clcompat_f64_isnotequal
CLCOMPAT_F64_INLINE int clcompat_f64_isnotequal(ulong a, ulong b) { return clcompat_f64_ne(a, b); }

//@ clcompat_f64_isless
CLCOMPAT_F64_INLINE int clcompat_f64_isless(ulong a, ulong b) { return clcompat_f64_lt(a, b); }

//@ clcompat_f64_islessequal
CLCOMPAT_F64_INLINE int clcompat_f64_islessequal(ulong a, ulong b) { return clcompat_f64_le(a, b); }

//@ clcompat_f64_isgreater
CLCOMPAT_F64_INLINE int clcompat_f64_isgreater(ulong a, ulong b) { return clcompat_f64_gt(a, b); }

//@ clcompat_f64_isgreaterequal
CLCOMPAT_F64_INLINE int clcompat_f64_isgreaterequal(ulong a, ulong b) {
    return clcompat_f64_ge(a, b);
}

//@ clcompat_f64_islessgreater
CLCOMPAT_F64_INLINE int clcompat_f64_islessgreater(ulong a, ulong b) {
    return clcompat_f64_ne(a, b) & clcompat_f64_isordered(a, b);
}
