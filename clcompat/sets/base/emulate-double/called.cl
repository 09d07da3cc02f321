// The basic operations of a large kernel, where each is one call with its shortcut inside.

//@ clcompat_f64_called_add
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_called_add(ulong a, ulong b) {
    return clcompat_f64_add(a, b);
}

//@ clcompat_f64_called_sub
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_called_sub(ulong a, ulong b) {
    return clcompat_f64_sub(a, b);
}

//@ clcompat_f64_called_mul
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_called_mul(ulong a, ulong b) {
    return clcompat_f64_mul(a, b);
}

//@ clcompat_f64_called_div
CLCOMPAT_F64_ROUTINE ulong clcompat_f64_called_div(ulong a, ulong b) {
    return clcompat_f64_div(a, b);
}

//@ clcompat_f64_result
// llvmpipe returns every result through memory. Without AVX-512, loading it takes a branch for each
// lane, and a function with many of those compiles in quadratic time. So there the calls are
// chained: a result is a struct, which is passed on by its address, and the next routine loads it.
typedef struct { ulong bits; } clcompat_f64_result;

//@ CLCOMPAT_F64_BINARY CLCOMPAT_F64_UNARY
// Each overload holds the whole operation. Mesa would inline one that only called another.
#define CLCOMPAT_F64_OVERLOAD(head, value) \
    CLCOMPAT_F64_ROUTINE clcompat_f64_result head { return (clcompat_f64_result){value}; }
#define CLCOMPAT_F64_BINARY(name, step) \
    CLCOMPAT_F64_OVERLOAD(name(ulong a, ulong b), step(a, b)) \
    CLCOMPAT_F64_OVERLOAD(name(ulong a, clcompat_f64_result b), step(a, b.bits)) \
    CLCOMPAT_F64_OVERLOAD(name(clcompat_f64_result a, ulong b), step(a.bits, b)) \
    CLCOMPAT_F64_OVERLOAD(name(clcompat_f64_result a, clcompat_f64_result b), step(a.bits, b.bits))
#define CLCOMPAT_F64_UNARY(name, step) \
    CLCOMPAT_F64_OVERLOAD(name(ulong a), step(a)) \
    CLCOMPAT_F64_OVERLOAD(name(clcompat_f64_result a), step(a.bits))

//@ clcompat_f64_chained_add
CLCOMPAT_F64_BINARY(clcompat_f64_chained_add, clcompat_f64_general_add)

//@ clcompat_f64_chained_sub
CLCOMPAT_F64_BINARY(clcompat_f64_chained_sub, clcompat_f64_general_sub)

//@ clcompat_f64_chained_mul
CLCOMPAT_F64_BINARY(clcompat_f64_chained_mul, clcompat_f64_general_mul)

//@ clcompat_f64_chained_div
CLCOMPAT_F64_BINARY(clcompat_f64_chained_div, clcompat_f64_general_div)

//@ clcompat_f64_chained_sqrt
CLCOMPAT_F64_UNARY(clcompat_f64_chained_sqrt, clcompat_f64_general_sqrt)

//@ clcompat_f64_chained_sin
CLCOMPAT_F64_UNARY(clcompat_f64_chained_sin, clcompat_f64_general_sin)

//@ clcompat_f64_chained_cos
CLCOMPAT_F64_UNARY(clcompat_f64_chained_cos, clcompat_f64_general_cos)

//@ clcompat_f64_chained_exp
CLCOMPAT_F64_UNARY(clcompat_f64_chained_exp, clcompat_f64_general_exp)

//@ clcompat_f64_chained_log
CLCOMPAT_F64_UNARY(clcompat_f64_chained_log, clcompat_f64_general_log)

//@ clcompat_f64_nothing
// Mesa inlines any call that ends a block. After such a call, this is the one that it inlines.
CLCOMPAT_INTERNAL void clcompat_f64_nothing(void) {}
