// Arithmetic on halves. By hand, each result is rounded by a store.
#ifdef BY_HAND
float rounded_NUMBER(float value) {
    ushort bits;
    vstore_half(value, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

__kernel void step_NUMBER(__global const uint *in, __global uint *out) {
    const size_t i = get_global_id(0);
#ifdef BY_HAND
    const float x = rounded_NUMBER(in[i] & 63);
    out[i] = rounded_NUMBER(rounded_NUMBER(x * x) + NUMBER);
#else
    const half x = in[i] & 63, square = x * x;
    out[i] = square + (half)NUMBER;
#endif
}
