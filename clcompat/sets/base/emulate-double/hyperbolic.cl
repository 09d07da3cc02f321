// Hyperbolic functions and their inverses, in forms where nothing cancels.

//@ clcompat_f64_sinh
// (u + u / (u + 1)) / 2, where u = exp(a) - 1
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_sinh(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 u = clcompat_f64_wide_expm1(clcompat_f64_widen(a));
    ulong2 twice = clcompat_f64_wide_add(
        u, clcompat_f64_wide_div(u, clcompat_f64_wide_add(u, CLCOMPAT_F64_WIDE_ONE)));
    return clcompat_f64_copysign(clcompat_f64_narrow(clcompat_f64_wide_ldexp(twice, -1)), a);
}

//@ clcompat_f64_cosh
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_cosh(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 e = clcompat_f64_wide_exp(clcompat_f64_argument(clcompat_f64_widen(a)));
    ulong2 twice = clcompat_f64_wide_add(e, clcompat_f64_wide_div(CLCOMPAT_F64_WIDE_ONE, e));
    return clcompat_f64_narrow(clcompat_f64_wide_ldexp(twice, -1));
}

//@ clcompat_f64_tanh
// u / (u + 2), where u = exp(2 a) - 1
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_tanh(ulong a) {
    if (clcompat_f64_isnan(a)) return clcompat_f64_quiet(a);
    ulong2 u = clcompat_f64_wide_expm1(clcompat_f64_wide_ldexp(clcompat_f64_widen(a), 1));
    ulong2 w = clcompat_f64_wide_div(u, clcompat_f64_wide_add(u, CLCOMPAT_F64_WIDE_TWO_TO(1)));
    return clcompat_f64_copysign(clcompat_f64_narrow(w), a);
}

//@ clcompat_f64_asinh
// log1p(a + a^2 / (1 + sqrt(1 + a^2)))
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_asinh(ulong a) {
    if (!clcompat_f64_isfinite(a)) return a;
    ulong2 x = clcompat_f64_widen(clcompat_f64_fabs(a)), square = clcompat_f64_wide_square(x);
    ulong2 root = clcompat_f64_wide_sqrt(clcompat_f64_wide_add(square, CLCOMPAT_F64_WIDE_ONE));
    ulong2 w = clcompat_f64_wide_add(
        x, clcompat_f64_wide_div(square, clcompat_f64_wide_add(root, CLCOMPAT_F64_WIDE_ONE)));
    return clcompat_f64_copysign(clcompat_f64_narrow(clcompat_f64_wide_log1p(w)), a);
}

//@ clcompat_f64_acosh
// log1p(a - 1 + sqrt((a - 1) (a + 1)))
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_acosh(ulong a) {
    if ((a < CLCOMPAT_F64_ONE) | (a >= CLCOMPAT_F64_INFINITY))
        return a == CLCOMPAT_F64_INFINITY ? a : clcompat_f64_quiet(a);
    ulong2 x = clcompat_f64_widen(a), less = clcompat_f64_wide_sub(x, CLCOMPAT_F64_WIDE_ONE);
    ulong2 root = clcompat_f64_wide_sqrt(
        clcompat_f64_wide_mul(less, clcompat_f64_wide_add(x, CLCOMPAT_F64_WIDE_ONE)));
    return clcompat_f64_narrow(clcompat_f64_wide_log1p(clcompat_f64_wide_add(less, root)));
}

//@ clcompat_f64_atanh
// log1p(2 a / (1 - a)) / 2
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_atanh(ulong a) {
    if (clcompat_f64_fabs(a) > CLCOMPAT_F64_ONE) return clcompat_f64_quiet(a);
    if (clcompat_f64_fabs(a) == CLCOMPAT_F64_ONE) return a | CLCOMPAT_F64_INFINITY;
    ulong2 x = clcompat_f64_widen(clcompat_f64_fabs(a));
    ulong2 twice = clcompat_f64_wide_log1p(clcompat_f64_wide_div(
        clcompat_f64_wide_ldexp(x, 1), clcompat_f64_wide_sub(CLCOMPAT_F64_WIDE_ONE, x)));
    return clcompat_f64_copysign(clcompat_f64_narrow(clcompat_f64_wide_ldexp(twice, -1)), a);
}
