// IEEE 754 binary64 in a ulong. Nothing here may loop: llvmpipe silently ends every loop of a
// work-item once they have made 65535 turns in all, and those turns are the user's.

#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64) && !defined(__opencl_c_int64)
#error This device has neither doubles nor the 64-bit integers that emulate them. Use float.
#endif

// rusticl takes quadratic time to inline many calls itself, and early inlining harms only functions
// that take pointers.
#define CLCOMPAT_F64_INLINE CLCOMPAT_FUNCTION __attribute__((__always_inline__))
#define CLCOMPAT_F64_ROUTINE \
    CLCOMPAT_INTERNAL __attribute__((__overloadable__, __unused__, __noinline__))

// A shortcut is a quick path for common operands, before the code that suits all. rusticl inlines
// both, is slow to compile branches, and on llvmpipe runs both. So it gets no shortcuts, and the
// general code of the basic operations chooses between values instead of branching.
#ifndef CLCOMPAT_DRIVER_RUSTICL
#define CLCOMPAT_F64_SHORTCUTS
#endif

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
