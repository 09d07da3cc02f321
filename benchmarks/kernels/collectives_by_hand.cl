// The textbook forms, for one dimension and a power-of-two GROUP that the compiler knows.
#define SCRATCH __local uint slots[GROUP];
#define BEFORE_REUSE barrier(CLK_LOCAL_MEM_FENCE);
#define BY_HAND __attribute__((always_inline)) uint

#define TREE(NAME, COMBINE) \
    BY_HAND NAME(__local uint *slots, uint value) { \
        const uint id = get_local_id(0); \
        slots[id] = value; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        for (uint step = GROUP / 2; step > 0; step /= 2) { \
            if (id < step) \
                slots[id] = COMBINE(slots[id], slots[id + step]); \
            barrier(CLK_LOCAL_MEM_FENCE); \
        } \
        return slots[0]; \
    }
#define PLUS(a, b) ((a) + (b))
TREE(tree_add, PLUS)
TREE(tree_max, max)

BY_HAND scan(__local uint *slots, uint value) {
    const uint id = get_local_id(0);
    slots[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 1; step < GROUP; step *= 2) {
        value += id >= step ? slots[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        slots[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

BY_HAND spread(__local uint *slots, uint value, uint from) {
    if (get_local_id(0) == from)
        slots[0] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return slots[0];
}

BY_HAND vote(__local uint *slots, int predicate) {
    if (get_local_id(0) == 0)
        slots[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (predicate)
        atomic_or(slots, 1u);
    barrier(CLK_LOCAL_MEM_FENCE);
    return slots[0];
}

#undef work_group_reduce_add
#undef work_group_reduce_max
#undef work_group_scan_inclusive_add
#undef work_group_broadcast
#undef work_group_any
#define work_group_reduce_add(value) tree_add(slots, value)
#define work_group_reduce_max(value) tree_max(slots, value)
#define work_group_scan_inclusive_add(value) scan(slots, value)
#define work_group_broadcast(value, from) spread(slots, value, from)
#define work_group_any(predicate) vote(slots, predicate)
