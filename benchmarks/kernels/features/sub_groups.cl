// The sum over a group of 256, from the sums over its sub-groups. By hand, it is a tree.
__kernel void step_NUMBER(__global const uint *in, __global uint *out) {
    __local uint sums[256];
    const uint t = get_local_id(0), own = in[get_global_id(0)] + NUMBER;
#ifdef BY_HAND
    sums[t] = own;
    for (uint distance = 128; distance; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < distance) sums[t] += sums[t + distance];
    }
    if (t == 0) out[get_group_id(0)] = sums[0];
#else
    const uint sum = sub_group_reduce_add(own);
    if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t == 0) {
        uint total = 0;
        for (uint n = 0; n < get_num_sub_groups(); n++) total += sums[n];
        out[get_group_id(0)] = total;
    }
#endif
}
