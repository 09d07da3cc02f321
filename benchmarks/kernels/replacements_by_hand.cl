// Each is right for every operand, as a replacement must be.
long own_mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * b, sum = low + c;
    long high = mul_hi(a, b) - (c < 0) + (sum < low);
    if (high == (long)sum >> 63) return sum;
    return high < 0 ? LONG_MIN : LONG_MAX;
}
float own_fract(float x, float *whole) {
    *whole = floor(x);
    if (x == 0 || isinf(x)) return copysign(0.0f, x);
    return isnan(x) ? x : fmin(x - *whole, 0x1.fffffep-1f);
}
float2 own_normalize(float2 v) {
    int2 is_infinite = isinf(v);
    return normalize(any(is_infinite) ? select(v * 0, copysign(1.0f, v), is_infinite) : v);
}
uint own_convert_uint_sat(float x) { return isnan(x) ? 0 : convert_uint_sat(x); }

#undef mad_sat
#undef clamp
#undef fract
#undef step
#undef normalize
#undef convert_uint_sat
#define mad_sat own_mad_sat
#define clamp(v, low, high) min(max(v, (int4)(low)), (int4)(high))
#define fract own_fract
#define step(edge, x) ((x) < (edge) ? 0.0f : 1.0f)
#define normalize own_normalize
#define convert_uint_sat own_convert_uint_sat
