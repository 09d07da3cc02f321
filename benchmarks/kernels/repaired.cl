// Every driver rejects some of this, and no rule foresees it.
void put(uint *target, uint value) {
    *target = amd_bfe(value, 1u, 4u);
}

__kernel void reverse(__global uint *out) {
    const int i = get_local_id(0);
    if (get_local_size(0) == 8) {
        __local uint shared[8];
        shared[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        put(out + i, shared[7 - i]);
    }
}
