
//@ clcompat_f16_neg
CLCOMPAT_F16_INLINE ushort clcompat_f16_neg(ushort a) { return a ^ 0x8000; }

//@ clcompat_f16_truth
CLCOMPAT_F16_INLINE int clcompat_f16_truth(ushort a) { return (a & 0x7fff) != 0; }

// A float has more than twice the digits, so rounding a sum twice gives what rounding once does.
//@ clcompat_f16_add clcompat_f16_sub clcompat_f16_mul
#define CLCOMPAT_F16_OPERATOR(NAME, MARK) CLCOMPAT_F16_INLINE ushort NAME(ushort a, ushort b) { \
    return clcompat_f16_nearest(clcompat_f16_to_float(a) MARK clcompat_f16_to_float(b)); }
CLCOMPAT_F16_OPERATOR(clcompat_f16_add, +)
CLCOMPAT_F16_OPERATOR(clcompat_f16_sub, -)
CLCOMPAT_F16_OPERATOR(clcompat_f16_mul, *)

//@ clcompat_f16_eq clcompat_f16_ne clcompat_f16_lt clcompat_f16_le clcompat_f16_gt clcompat_f16_ge
#define CLCOMPAT_F16_COMPARISON(NAME, MARK) CLCOMPAT_F16_INLINE int NAME(ushort a, ushort b) { \
    return clcompat_f16_to_float(a) MARK clcompat_f16_to_float(b); }
CLCOMPAT_F16_COMPARISON(clcompat_f16_eq, ==)
CLCOMPAT_F16_COMPARISON(clcompat_f16_ne, !=)
CLCOMPAT_F16_COMPARISON(clcompat_f16_lt, <)
CLCOMPAT_F16_COMPARISON(clcompat_f16_le, <=)
CLCOMPAT_F16_COMPARISON(clcompat_f16_gt, >)
CLCOMPAT_F16_COMPARISON(clcompat_f16_ge, >=)

//@ clcompat_f16_twelve_digits clcompat_f16_settled
// A device may divide floats with an error of 2.5 ulp, which can cross a tie. Ties have at most 12
// digits, and the product of such a number and a half is exact, so it tells on which side we are.
CLCOMPAT_F16_INLINE float clcompat_f16_twelve_digits(float x) {
    return as_float((as_uint(x) + 0x800) & 0xfffff000);
}
CLCOMPAT_F16_INLINE ushort clcompat_f16_settled(float rough, float wanted, float product) {
    uint size = as_uint(rough) & 0x7fffffff;
    float near = clcompat_f16_twelve_digits(rough), from = fabs(product), to = fabs(wanted);
    int is_ordinary = size != 0 && size < 0x7f800000;
    return clcompat_f16_nearest(is_ordinary ? clcompat_f16_odd(near, to > from, to < from) : rough);
}

//@ clcompat_f16_div
CLCOMPAT_F16_INLINE ushort clcompat_f16_div(ushort a, ushort b) {
    float x = clcompat_f16_to_float(a), y = clcompat_f16_to_float(b), rough = x / y;
    return clcompat_f16_settled(rough, x, clcompat_f16_twelve_digits(rough) * y);
}

//@ clcompat_f16_sqrt
CLCOMPAT_F16_INLINE ushort clcompat_f16_sqrt(ushort a) {
    float x = clcompat_f16_to_float(a), rough = sqrt(x), near = clcompat_f16_twelve_digits(rough);
    return clcompat_f16_settled(rough, x, near * near);
}

//@ clcompat_f16_fma
// The product is exact, and the error of the sum is a float.
CLCOMPAT_F16_INLINE ushort clcompat_f16_fma(ushort a, ushort b, ushort c) {
    float x = clcompat_f16_to_float(a) * clcompat_f16_to_float(b), y = clcompat_f16_to_float(c);
    float sum = x + y, part = sum - x, error = (x - (sum - part)) + (y - part);
    float outwards = sum < 0 ? -error : error;
    return clcompat_f16_nearest(clcompat_f16_odd(sum, outwards > 0, outwards < 0));
}
