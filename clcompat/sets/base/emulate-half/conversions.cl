// IEEE 754 binary16 in a ushort. A mode is 0 for rte, 1 for rtz, 2 for rtp and 3 for rtn.

// rusticl is slow to inline many calls itself.
#define CLCOMPAT_F16_INLINE CLCOMPAT_FUNCTION __attribute__((__always_inline__))
typedef ushort clcompat_f16_cell __attribute__((__may_alias__));

//@ clcompat_f16_to_float
CLCOMPAT_F16_INLINE float clcompat_f16_to_float(ushort a) {
#ifdef __NV_CL_C_VERSION
    float x;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(a));
    return x;
#elif defined(CLCOMPAT_DRIVER_RUSTICL) && CLCOMPAT_DRIVER_VERSION >= 25001
    // Its vload_half may undo the rounding, and stored-half-rounding cures that only with halves.
    uint size = a & 0x7fff;
    uint bits = (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
    if (size < 0x400) bits = as_uint((float)size * 0x1p-24f);
    return as_float(bits | (uint)(a & 0x8000) << 16);
#else
    clcompat_f16_cell cell = a;
    return vload_half(0, (const __private half *)&cell);
#endif
}

//@ clcompat_f16_to_number
// For a conversion that saturates, where several drivers do not take NaN for 0.
CLCOMPAT_F16_INLINE float clcompat_f16_to_number(ushort a) {
    return clcompat_f16_to_float((a & 0x7fff) > 0x7c00 ? (ushort)0 : a);
}

//@ clcompat_f16_nearest
CLCOMPAT_F16_INLINE ushort clcompat_f16_nearest(float x) {
    clcompat_f16_cell cell;
#ifdef __NV_CL_C_VERSION
    __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(cell) : "f"(x));
#else
    vstore_half_rte(x, 0, (__private half *)&cell);
#endif
    return cell;
}

//@ clcompat_f16_from_float
CLCOMPAT_F16_INLINE ushort clcompat_f16_from_float(float x, int mode) {
    ushort nearest = clcompat_f16_nearest(x);
    if (mode == 0) return nearest;
    // As integers, so that a device that flushes subnormal floats still sees them.
    uint size = as_uint(x) & 0x7fffffff, kept = as_uint(clcompat_f16_to_float(nearest)) & 0x7fffffff;
    if (size == kept || size > 0x7f800000) return nearest;
    return nearest + (mode == (as_int(x) < 0 ? 3 : 2)) - (kept > size);
}

//@ clcompat_f16_odd
// x is next to the true value, which is larger in size, or smaller, or the same. A last bit of 1
// then keeps a second rounding from taking an inexact value for a tie.
CLCOMPAT_F16_INLINE float clcompat_f16_odd(float x, int is_larger, int is_smaller) {
    uint bits = as_uint(x);
    return as_float(bits & 1 ? bits : bits + is_larger - is_smaller);
}

//@ clcompat_f16_from_double
CLCOMPAT_F16_INLINE ushort clcompat_f16_from_double(double x, int mode) {
    float near = (float)x;
    double size = fabs(x), kept = fabs((double)near);
    return clcompat_f16_from_float(clcompat_f16_odd(near, size > kept, size < kept), mode);
}
