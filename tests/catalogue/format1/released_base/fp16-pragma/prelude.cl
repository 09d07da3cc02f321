#ifdef CLCOMPAT_HAS_cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
