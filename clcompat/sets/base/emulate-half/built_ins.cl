
// Any built-in that is not here is the float one, rounded. None here gives a pointer to a built-in,
// since some drivers miscompute those in OpenCL C 2.0.

//@ clcompat_f16_fabs
CLCOMPAT_F16_INLINE ushort clcompat_f16_fabs(ushort a) { return a & 0x7fff; }

//@ clcompat_f16_copysign
CLCOMPAT_F16_INLINE ushort clcompat_f16_copysign(ushort a, ushort b) {
    return (a & 0x7fff) | (b & 0x8000);
}

//@ clcompat_f16_sign
CLCOMPAT_F16_INLINE ushort clcompat_f16_sign(ushort a) {
    return (a & 0x7fff) > 0x7c00 ? 0 : a & 0x7fff ? (a & 0x8000) | 0x3c00 : a;
}

//@ clcompat_f16_signbit
CLCOMPAT_F16_INLINE int clcompat_f16_signbit(ushort a) { return a >> 15; }

//@ clcompat_f16_isnormal
CLCOMPAT_F16_INLINE int clcompat_f16_isnormal(ushort a) {
    return (a & 0x7c00) != 0 && (a & 0x7c00) != 0x7c00;
}

//@ clcompat_f16_nan
CLCOMPAT_F16_INLINE ushort clcompat_f16_nan(ushort code) { return 0x7e00 | (code & 0x1ff); }

//@ clcompat_f16_nextafter
CLCOMPAT_F16_INLINE ushort clcompat_f16_nextafter(ushort a, ushort b) {
    float x = clcompat_f16_to_float(a), y = clcompat_f16_to_float(b);
    if (x != x || y != y) return 0x7e00;
    if (x == y) return b;
    if (x == 0) return (b & 0x8000) | 1;
    return (x < y) == (x > 0) ? a + 1 : a - 1;
}

//@ clcompat_f16_modf
CLCOMPAT_FUNCTION ushort clcompat_f16_modf(ushort a, __private ushort *whole) {
    float x = clcompat_f16_to_float(a);
    *whole = clcompat_f16_copysign(clcompat_f16_nearest(trunc(x)), a);
    return clcompat_f16_copysign(isinf(x) ? (ushort)0 : clcompat_f16_nearest(x - trunc(x)), a);
}

//@ clcompat_f16_fract
CLCOMPAT_FUNCTION ushort clcompat_f16_fract(ushort a, __private ushort *whole) {
    float x = clcompat_f16_to_float(a);
    *whole = clcompat_f16_nearest(floor(x));
    if (x == 0 || isinf(x)) return a & 0x8000;
    ushort rest = clcompat_f16_nearest(x - floor(x));
    return rest == 0x3c00 ? 0x3bff : rest;
}

//@ clcompat_f16_sincos
CLCOMPAT_FUNCTION ushort clcompat_f16_sincos(ushort a, __private ushort *cosine) {
    *cosine = clcompat_f16_nearest(cos(clcompat_f16_to_float(a)));
    return clcompat_f16_nearest(sin(clcompat_f16_to_float(a)));
}

//@ clcompat_f16_frexp
CLCOMPAT_FUNCTION ushort clcompat_f16_frexp(ushort a, __private int *exponent) {
    uint bits = as_uint(clcompat_f16_to_float(a)), field = bits >> 23 & 0xff;
    int is_ordinary = field != 0 && field != 0xff;
    *exponent = is_ordinary ? (int)field - 126 : 0;
    return is_ordinary ? clcompat_f16_nearest(as_float((bits & 0x807fffff) | 0x3f000000)) : a;
}

//@ clcompat_f16_lgamma_r
CLCOMPAT_FUNCTION ushort clcompat_f16_lgamma_r(ushort a, __private int *gamma_sign) {
    float x = clcompat_f16_to_float(a), below = floor(x);
    *gamma_sign = x > 0 ? 1 : x > below ? 1 - 2 * ((int)below & 1) : 0;
    return clcompat_f16_nearest(lgamma(x));
}

//@ clcompat_f16_remquo
CLCOMPAT_FUNCTION ushort clcompat_f16_remquo(ushort a, ushort b, __private int *quotient) {
    float x = clcompat_f16_to_float(a), y = fabs(clcompat_f16_to_float(b));
    // Seven bits of the quotient are wanted.
    float near = fmod(fabs(x), 128 * y), rest = remainder(near, y);
    int count = rest == rest && !isinf(y) ? (int)rint((near - rest) / y) & 127 : 0;
    *quotient = (a ^ b) & 0x8000 ? -count : count;
    return clcompat_f16_nearest(rest == 0 ? 0 : rest) ^ (a & 0x8000);
}

//@ clcompat_f16_tanpi
// Oclgrind gives some poles the wrong sign.
CLCOMPAT_FUNCTION ushort clcompat_f16_tanpi(ushort a) {
    float x = clcompat_f16_to_float(a), cosine = cospi(x);
    return clcompat_f16_nearest(sinpi(x) / (cosine == 0 ? 0 : cosine));
}

//@ clcompat_f16_tgamma
// Far to the left rusticl overflows, where every value is too small for a half.
CLCOMPAT_FUNCTION ushort clcompat_f16_tgamma(ushort a) {
    float x = clcompat_f16_to_float(a), below = floor(x);
    return x < -16 && x > below ? ((int)below & 1) << 15 : clcompat_f16_nearest(tgamma(x));
}

//@ clcompat_f16_lgamma
// rusticl gives -INFINITY for -INFINITY.
CLCOMPAT_FUNCTION ushort clcompat_f16_lgamma(ushort a) {
    return a == 0xfc00 ? 0x7c00 : clcompat_f16_nearest(lgamma(clcompat_f16_to_float(a)));
}
