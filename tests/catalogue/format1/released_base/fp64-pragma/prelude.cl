#if defined(CLCOMPAT_HAS_cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(CLCOMPAT_HAS_cl_amd_fp64)
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
