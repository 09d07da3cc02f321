// A sub-group is a stretch of the work-group, and exchanges values through local memory, which has
// a slot for each work-item. The whole work-group makes each call. A routine ends with a barrier,
// so the next may write at once.
//
// The slots are volatile, as PoCL 7.1 repeats a plain read after a later barrier.
#define CLCOMPAT_TAKES volatile __local CLCOMPAT_WORD *slots, uint width
#define CLCOMPAT_GIVES slots, width
#define CLCOMPAT_MEET() barrier(CLK_LOCAL_MEM_FENCE)
// One work-item goes through this many slots alone. That takes three barriers for a fold, where a
// tree takes one or two for each level.
#define CLCOMPAT_RUN 32

// Before Mesa 25, llvmpipe ends a work-item's loops once they have made 65,535 turns in all. So it
// gets a tree, written out, which uses up none of them. That is slow to compile, so where no loop
// of the program repeats a call, the pass defines CLCOMPAT_FEW_FOLDS, and a level is a turn.
#if defined(CLCOMPAT_DRIVER_RUSTICL) && CLCOMPAT_DRIVER_VERSION_MAJOR < 25 \
    || defined(CLCOMPAT_FAILS_loop_turns)
#define CLCOMPAT_WITHOUT_LOOPS
#endif
#define CLCOMPAT_BRANCH(COMBINE, UNPACK, BY) \
    if (own - first >= BY) value = COMBINE(UNPACK(slots[own - BY]), value);
#define CLCOMPAT_LEVEL(COMBINE, PACK, UNPACK, BY) \
    if (BY < span) { \
        CLCOMPAT_BRANCH(COMBINE, UNPACK, BY) CLCOMPAT_BRANCH(COMBINE, UNPACK, 2 * BY) \
        CLCOMPAT_BRANCH(COMBINE, UNPACK, 3 * BY) \
        CLCOMPAT_MEET(); \
        slots[own] = PACK(value); \
        CLCOMPAT_MEET(); \
    }

//@ clcompat_word_from
CLCOMPAT_FUNCTION CLCOMPAT_WORD $NAME(CLCOMPAT_TAKES, CLCOMPAT_WORD word, uint lane) {
    slots[clcompat_position()] = word;
    CLCOMPAT_MEET();
    uint first = clcompat_get_sub_group_id(width) * width;
    word = slots[first + min(lane, clcompat_get_sub_group_size(width) - 1)];
    CLCOMPAT_MEET();
    return word;
}

//@ clcompat_packed_$T
CLCOMPAT_FUNCTION CLCOMPAT_WORD $NAME($T value) {
    union { CLCOMPAT_WORD word; $T value; } both = {0};
    both.value = value;
    return both.word;
}

//@ clcompat_unpacked_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_WORD word) {
    union { CLCOMPAT_WORD word; $T value; } both = {word};
    return both.value;
}

// Scans each run of the slots from `first` to `end`, which are at most `span` apart. For the tree
// they are one run.
//@ clcompat_runs_$O_$T
CLCOMPAT_FUNCTION void $NAME(CLCOMPAT_TAKES, uint span, uint first, uint end, $T value) {
    uint own = clcompat_position();
    slots[own] = clcompat_packed_$T(value);
    CLCOMPAT_MEET();
#if defined(CLCOMPAT_WITHOUT_LOOPS) && defined(CLCOMPAT_FEW_FOLDS)
    for (uint by = 1; by < 4096; by *= 2) {
        if (by >= span) break;
        CLCOMPAT_BRANCH(clcompat_combined_$O_$T, clcompat_unpacked_$T, by)
        CLCOMPAT_MEET();
        slots[own] = clcompat_packed_$T(value);
        CLCOMPAT_MEET();
    }
#elif defined(CLCOMPAT_WITHOUT_LOOPS)
#define CLCOMPAT_BY(BY) \
    CLCOMPAT_LEVEL(clcompat_combined_$O_$T, clcompat_packed_$T, clcompat_unpacked_$T, BY)
    CLCOMPAT_BY(1) CLCOMPAT_BY(4) CLCOMPAT_BY(16) CLCOMPAT_BY(64) CLCOMPAT_BY(256)
#if CLCOMPAT_MAX_GROUP_SIZE > 1024
    CLCOMPAT_BY(1024)
#endif
#undef CLCOMPAT_BY
#else
    uint stop = (own - first) % CLCOMPAT_RUN ? 0 : min(own + CLCOMPAT_RUN, end);
    for (uint at = own + 1; at < stop; at++) {
        value = clcompat_combined_$O_$T(value, clcompat_unpacked_$T(slots[at]));
        slots[at] = clcompat_packed_$T(value);
    }
    CLCOMPAT_MEET();
#endif
}

// Combines the first `count` values of this work-item's span, or all if there are fewer.
//@ clcompat_prefix_$O_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_TAKES, uint span, uint count, $T value) {
    uint start = clcompat_get_sub_group_id(width) * width;
    uint first = start + clcompat_get_sub_group_local_id(width) / span * span;
    uint end = min(first + span, start + clcompat_get_sub_group_size(width));
    clcompat_runs_$O_$T(CLCOMPAT_GIVES, span, first, end, value);
    uint last = min(first + max(count, 1u), end) - 1;
    value = clcompat_unpacked_$T(slots[last]);
#ifndef CLCOMPAT_WITHOUT_LOOPS
    for (uint at = first + CLCOMPAT_RUN - 1; at < last; at += CLCOMPAT_RUN)
        value = clcompat_combined_$O_$T(value, clcompat_unpacked_$T(slots[at]));
#endif
    CLCOMPAT_MEET();
    return count ? value : clcompat_identity_$O_$T();
}

//@ clcompat_fold_reduce_$O_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_TAKES, uint span, $T value) {
    return clcompat_prefix_$O_$T(CLCOMPAT_GIVES, span, span, value);
}

//@ clcompat_fold_inclusive_$O_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_TAKES, uint span, $T value) {
    uint lane = clcompat_get_sub_group_local_id(width);
    return clcompat_prefix_$O_$T(CLCOMPAT_GIVES, span, lane + 1, value);
}

//@ clcompat_fold_exclusive_$O_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_TAKES, uint span, $T value) {
    uint lane = clcompat_get_sub_group_local_id(width);
    return clcompat_prefix_$O_$T(CLCOMPAT_GIVES, span, lane, value);
}

// A run is as long as a word of the mask.
//@ clcompat_sub_group_ballot
CLCOMPAT_FUNCTION uint4 $NAME(CLCOMPAT_TAKES, int on, int predicate) {
    uint first = clcompat_get_sub_group_id(width) * width;
    uint size = clcompat_get_sub_group_size(width), last = first + size - 1;
    uint place = clcompat_get_sub_group_local_id(width) % 32, bit = (uint)(on && predicate) << place;
    clcompat_runs_or_uint(CLCOMPAT_GIVES, 32, clcompat_position() - place, last + 1, bit);
    uint4 votes = (uint4)(clcompat_unpacked_uint(slots[min(first + 31, last)]),
                          clcompat_unpacked_uint(slots[min(first + 63, last)]),
                          clcompat_unpacked_uint(slots[min(first + 95, last)]),
                          clcompat_unpacked_uint(slots[last]));
    CLCOMPAT_MEET();
    return votes & clcompat_mask_below(size);
}

// All who raise the flag write the same word.
//@ clcompat_flag_is_raised
CLCOMPAT_FUNCTION int $NAME(CLCOMPAT_TAKES, uint flag, int raises) {
    slots[clcompat_position()] = 0;
    CLCOMPAT_MEET();
    if (raises) slots[flag] = 1;
    CLCOMPAT_MEET();
    int is_raised = slots[flag] != 0;
    CLCOMPAT_MEET();
    return is_raised;
}

//@ clcompat_sub_group_any
CLCOMPAT_FUNCTION int $NAME(CLCOMPAT_TAKES, int on, int predicate) {
    uint first = clcompat_get_sub_group_id(width) * width;
    return clcompat_flag_is_raised(CLCOMPAT_GIVES, first, on && predicate);
}

//@ clcompat_anyone
CLCOMPAT_FUNCTION int $NAME(CLCOMPAT_TAKES, int on) {
    return clcompat_flag_is_raised(CLCOMPAT_GIVES, 0, on);
}

//@ clcompat_sub_group_barrier
CLCOMPAT_FUNCTION void $NAME(CLCOMPAT_TAKES, int on, int is_for_device) {
    if (is_for_device) CLCOMPAT_DEVICE_FENCE();
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
