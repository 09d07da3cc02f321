// A dot product of four bytes.
__kernel void step_NUMBER(__global const uint *in, __global uint *out) {
    const size_t i = get_global_id(0);
    const uint a = in[i], b = a * 31 + NUMBER;
#ifdef BY_HAND
    out[i] = (a & 255) * (b & 255) + (a >> 8 & 255) * (b >> 8 & 255)
        + (a >> 16 & 255) * (b >> 16 & 255) + (a >> 24) * (b >> 24);
#else
    out[i] = dot_4x8packed_uu_uint(a, b);
#endif
}
