// The whole work-group makes each call. A routine ends with a barrier, so the next may write at
// once. The box is volatile, as PoCL 7.1 repeats a plain read after a later barrier.

// The value of those who are on, who all give the same. It is 0 if nobody is.
//@ clcompat_group_agreed
CLCOMPAT_FUNCTION uint $NAME(__local uint *box, int on, uint value) {
    volatile __local uint *slot = box;
    if (CLCOMPAT_LOCAL_ID == 0) *slot = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (on) *slot = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint agreed = *slot;
    barrier(CLK_LOCAL_MEM_FENCE);
    return agreed;
}

//@ clcompat_group_any
CLCOMPAT_FUNCTION int $NAME(__local uint *box, int on) {
    return clcompat_group_agreed(box, on, 1);
}

// The least number above 0 that a work-item of this warp of 32 gives. It also makes what was
// written to global memory visible, since the warps take turns around this call.
//@ clcompat_warp_least
CLCOMPAT_FUNCTION int $NAME(__local uint *boxes, int number) {
    volatile __local uint *slot = boxes + CLCOMPAT_LOCAL_ID / 32 % 128;
    if (CLCOMPAT_LOCAL_ID % 32 == 0) *slot = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (number) atomic_min(slot, (uint)number);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int least = *slot;
    barrier(CLK_LOCAL_MEM_FENCE);
    return least;
}

// A variable that outlives a pause then lives across a barrier, which tells whatever runs several
// work-items on one thread to keep a copy for each.
//@ clcompat_group_pause
CLCOMPAT_FUNCTION int $NAME(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
    return 0;
}
