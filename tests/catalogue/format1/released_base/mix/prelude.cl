#define CLCOMPAT_MIX_BY(T, WEIGHT) \
    CLCOMPAT_FUNCTION T clcompat_mix(T clcompat_x, T clcompat_y, WEIGHT clcompat_a) { \
        return clcompat_x + (clcompat_y - clcompat_x) * clcompat_a; \
    }
#define CLCOMPAT_MIX_VECTOR(N, T) CLCOMPAT_MIX_BY(T##N, T##N) CLCOMPAT_MIX_BY(T##N, T)
#define CLCOMPAT_MIX(T) CLCOMPAT_MIX_BY(T, T) CLCOMPAT_VECTORS(CLCOMPAT_MIX_VECTOR, T)
CLCOMPAT_MIX(float)
#undef mix
#define mix(REST...) clcompat_mix(REST)

//@ double double[0-9]*
// Only on use: with an old compiler the pragma turns the program's literals into doubles.
#ifdef CLCOMPAT_HAS_cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CLCOMPAT_MIX(double)
#endif

//@ half half[0-9]*
#ifdef CLCOMPAT_HAS_cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CLCOMPAT_MIX(half)
#endif
