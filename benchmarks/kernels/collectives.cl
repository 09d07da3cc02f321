// Each kernel does nothing but its collective, which is the worst case for a polyfill.
#ifndef SCRATCH
#define SCRATCH
#define BEFORE_REUSE
#endif

__kernel void use_work_group_reduce_add(__global const uint *in, __global uint *out) {
    SCRATCH
    out[get_global_id(0)] = work_group_reduce_add(in[get_global_id(0)]);
}

__kernel void use_work_group_reduce_max(__global const uint *in, __global uint *out) {
    SCRATCH
    out[get_global_id(0)] = work_group_reduce_max(in[get_global_id(0)]);
}

__kernel void use_work_group_scan_inclusive_add(__global const uint *in, __global uint *out) {
    SCRATCH
    out[get_global_id(0)] = work_group_scan_inclusive_add(in[get_global_id(0)]);
}

__kernel void use_work_group_broadcast(__global const uint *in, __global uint *out) {
    SCRATCH
    out[get_global_id(0)] = work_group_broadcast(in[get_global_id(0)], 5);
}

__kernel void use_work_group_any(__global const uint *in, __global uint *out) {
    SCRATCH
    out[get_global_id(0)] = work_group_any(in[get_global_id(0)] % 512 == 0) != 0;
}

// A polyfill always ends with a barrier. By hand, only a kernel that reuses its scratch needs one.
__kernel void use_work_group_broadcast_in_a_loop(__global const uint *in, __global uint *out) {
    SCRATCH
    uint value = in[get_global_id(0)];
    for (uint from = 0; from < 4; ++from) {
        value += work_group_broadcast(value, from);
        BEFORE_REUSE
    }
    out[get_global_id(0)] = value;
}
