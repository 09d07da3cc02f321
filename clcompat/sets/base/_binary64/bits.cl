// IEEE 754 binary64 in a ulong. Nothing here may loop: llvmpipe silently ends every loop of a
// work-item once they have made 65535 turns in all, and those turns are the user's.
#define CLCOMPAT_F64_ROUTINE \
    CLCOMPAT_INTERNAL __attribute__((__overloadable__, __unused__, __noinline__))
#define CLCOMPAT_F64_SIGN 0x8000000000000000UL
#define CLCOMPAT_F64_INFINITY 0x7ff0000000000000UL
#define CLCOMPAT_F64_NAN 0x7ff8000000000000UL
#define CLCOMPAT_F64_MIN_NORMAL 0x0010000000000000UL
#define CLCOMPAT_F64_ONE 0x3ff0000000000000UL
#define CLCOMPAT_F64_TWO_TO(n) ((ulong)(1023 + (n)) << 52)

//@ CLCOMPAT_F64_TABLE
// Each unit of a linked program has its own copy, and OpenCL C 1.1 rejects `static`.
#if __OPENCL_C_VERSION__ >= 120
#define CLCOMPAT_F64_TABLE static __constant
#else
#define CLCOMPAT_F64_TABLE __attribute__((__internal_linkage__)) __constant
#endif

//@ CLCOMPAT_F64_RTE CLCOMPAT_F64_RTZ CLCOMPAT_F64_RTP CLCOMPAT_F64_RTN
#define CLCOMPAT_F64_RTE 0
#define CLCOMPAT_F64_RTZ 1
#define CLCOMPAT_F64_RTP 2
#define CLCOMPAT_F64_RTN 3

//@ clcompat_f64_fabs
CLCOMPAT_FUNCTION ulong clcompat_f64_fabs(ulong a) { return a & ~CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_neg
CLCOMPAT_FUNCTION ulong clcompat_f64_neg(ulong a) { return a ^ CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_sign_of
CLCOMPAT_FUNCTION ulong clcompat_f64_sign_of(ulong a) { return a & CLCOMPAT_F64_SIGN; }

//@ clcompat_f64_copysign
CLCOMPAT_FUNCTION ulong clcompat_f64_copysign(ulong a, ulong b) {
    return clcompat_f64_fabs(a) | clcompat_f64_sign_of(b);
}

//@ clcompat_f64_field
// The biased exponent.
CLCOMPAT_FUNCTION int clcompat_f64_field(ulong a) { return (uint)(a >> 52) & 0x7ff; }

//@ clcompat_f64_significand
// The 53 bits of a normal number.
CLCOMPAT_FUNCTION ulong clcompat_f64_significand(ulong a) {
    return (a & (CLCOMPAT_F64_MIN_NORMAL - 1)) | CLCOMPAT_F64_MIN_NORMAL;
}

//@ clcompat_f64_any_significand
// The same for a number that may be subnormal or zero, whose field then counts as 1.
CLCOMPAT_FUNCTION ulong clcompat_f64_any_significand(ulong a) {
    return clcompat_f64_field(a) ? clcompat_f64_significand(a) : a & (CLCOMPAT_F64_MIN_NORMAL - 1);
}

//@ clcompat_f64_signbit
CLCOMPAT_FUNCTION int clcompat_f64_signbit(ulong a) { return (int)(a >> 63); }

//@ clcompat_f64_truth
CLCOMPAT_FUNCTION int clcompat_f64_truth(ulong a) { return clcompat_f64_fabs(a) != 0; }

//@ clcompat_f64_isnan
CLCOMPAT_FUNCTION int clcompat_f64_isnan(ulong a) {
    return clcompat_f64_fabs(a) > CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_isinf
CLCOMPAT_FUNCTION int clcompat_f64_isinf(ulong a) {
    return clcompat_f64_fabs(a) == CLCOMPAT_F64_INFINITY;
}

//@ clcompat_f64_isfinite
CLCOMPAT_FUNCTION int clcompat_f64_isfinite(ulong a) { return clcompat_f64_field(a) != 0x7ff; }

//@ clcompat_f64_isnormal
CLCOMPAT_FUNCTION int clcompat_f64_isnormal(ulong a) {
    return (uint)(clcompat_f64_field(a) - 1) < 0x7fe;
}

//@ clcompat_f64_is_ordinary
// Neither zero, infinite nor NaN.
CLCOMPAT_FUNCTION int clcompat_f64_is_ordinary(ulong a) {
    return clcompat_f64_fabs(a) - 1 < CLCOMPAT_F64_INFINITY - 1;
}

//@ clcompat_f64_quiet
// A NaN keeps its payload.
CLCOMPAT_FUNCTION ulong clcompat_f64_quiet(ulong a) { return a | CLCOMPAT_F64_NAN; }
