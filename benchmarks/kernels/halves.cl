#define KERNEL(name) __kernel void name(__global const half *x, __global half *y)
#ifdef BY_HAND
KERNEL(scalar) { size_t i = get_global_id(0); vstore_half(vload_half(i, x) * 1.5f, i, y); }
KERNEL(vector) { size_t i = get_global_id(0); vstore_half4(vload_half4(i, x) * 1.5f, i, y); }
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
KERNEL(scalar) { size_t i = get_global_id(0); y[i] = convert_half(convert_float(x[i]) * 1.5f); }
KERNEL(vector) {
    size_t i = get_global_id(0);
    vstore4(convert_half4(convert_float4(vload4(i, x)) * 1.5f), i, y);
}
#endif
