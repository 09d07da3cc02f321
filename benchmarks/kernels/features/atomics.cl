// A histogram of 64-bit sums. By hand, the carry is added to the upper word.
#ifndef BY_HAND
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

__kernel void step_NUMBER(__global const uint *in, __global ulong *out) {
    const uint value = in[get_global_id(0)] + NUMBER;
#ifdef BY_HAND
    __global uint *words = (__global uint *)(out + (value & 255));
    if (atomic_add(words, value) > UINT_MAX - value) atomic_inc(words + 1);
#else
    atom_add(out + (value & 255), (ulong)value);
#endif
}
