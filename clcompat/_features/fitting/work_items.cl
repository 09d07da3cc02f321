// The work-item functions of the launch that was asked for. They are told:
//   play   which of its work-items a real one is playing
//   turn   which group a real one is running, if each runs several in turn
//   size   the global size
// A kernel that is not folded has one real work-item for each, in groups of another shape.
#define CLCOMPAT_ROUTINE __attribute__((__always_inline__))
#define CLCOMPAT_TAKES uint clcompat_play, ulong clcompat_turn, ulong4 clcompat_size
#define CLCOMPAT_GIVES clcompat_play, clcompat_turn, clcompat_size
#define CLCOMPAT_EACH(OF, OTHER) (d == 0 ? OF(0) : d == 1 ? OF(1) : d == 2 ? OF(2) : OTHER)

#define CLCOMPAT_ASKED(D) ((size_t)CLCOMPAT_ASKED_##D)
#define CLCOMPAT_SIZE(D) ((size_t)clcompat_size.s##D)
#define CLCOMPAT_GROUPS(D) ((CLCOMPAT_SIZE(D) + CLCOMPAT_ASKED(D) - 1) / CLCOMPAT_ASKED(D))

#if CLCOMPAT_IS_FOLDED
#define CLCOMPAT_AHEAD(D) \
    (clcompat_play / CLCOMPAT_PLAYS_BELOW_##D % CLCOMPAT_PLAYS_##D * CLCOMPAT_REAL_##D)
#define CLCOMPAT_LOCAL(D) ((CLCOMPAT_REAL_##D > 1 ? get_local_id(D) : 0) + CLCOMPAT_AHEAD(D))
#define CLCOMPAT_POSITION(D) (CLCOMPAT_GROUP(D) * CLCOMPAT_ASKED(D) + CLCOMPAT_LOCAL(D))
#if CLCOMPAT_TAKES_TURNS
#define CLCOMPAT_GLOBAL(D) (get_global_offset(D) + CLCOMPAT_POSITION(D))
#else // CPU drivers vectorise best what follows the real id
#define CLCOMPAT_GLOBAL(D) (get_global_id(D) + CLCOMPAT_AHEAD(D) \
    + get_group_id(D) * (CLCOMPAT_ASKED(D) - CLCOMPAT_REAL_##D))
#endif
#else
#define CLCOMPAT_GLOBAL(D) get_global_id(D)
#define CLCOMPAT_POSITION(D) (get_global_id(D) - get_global_offset(D))
#define CLCOMPAT_LOCAL(D) (CLCOMPAT_POSITION(D) % CLCOMPAT_ASKED(D))
#endif

#if CLCOMPAT_TAKES_TURNS
#define CLCOMPAT_GROUP(D) ((size_t)(CLCOMPAT_GROUP_##D))
#define CLCOMPAT_GROUP_0 clcompat_turn % CLCOMPAT_GROUPS(0)
#define CLCOMPAT_GROUP_1 clcompat_turn / CLCOMPAT_GROUPS(0) % CLCOMPAT_GROUPS(1)
#define CLCOMPAT_GROUP_2 clcompat_turn / CLCOMPAT_GROUPS(0) / CLCOMPAT_GROUPS(1)
#elif CLCOMPAT_IS_FOLDED
#define CLCOMPAT_GROUP(D) get_group_id(D)
#else
#define CLCOMPAT_GROUP(D) (CLCOMPAT_POSITION(D) / CLCOMPAT_ASKED(D))
#endif

#if CLCOMPAT_IS_UNEVEN
#define CLCOMPAT_LEFT(D) (CLCOMPAT_SIZE(D) - CLCOMPAT_GROUP(D) * CLCOMPAT_ASKED(D))
#define CLCOMPAT_LOCAL_SIZE(D) \
    (CLCOMPAT_ASKED(D) > 1 && CLCOMPAT_LEFT(D) < CLCOMPAT_ASKED(D) \
         ? CLCOMPAT_LEFT(D) : CLCOMPAT_ASKED(D))
#else
#define CLCOMPAT_LOCAL_SIZE(D) CLCOMPAT_ASKED(D)
#endif

//@ clcompat_asked_global_id
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_GLOBAL, 0); }

//@ clcompat_asked_local_id
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_LOCAL, 0); }

//@ clcompat_asked_group_id
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_GROUP, 0); }

//@ clcompat_asked_global_size
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_SIZE, 1); }

//@ clcompat_asked_local_size
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) {
    return CLCOMPAT_EACH(CLCOMPAT_LOCAL_SIZE, 1);
}

//@ clcompat_asked_enqueued_local_size
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_ASKED, 1); }

//@ clcompat_asked_num_groups
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES, uint d) { return CLCOMPAT_EACH(CLCOMPAT_GROUPS, 1); }

//@ clcompat_asked_global_linear_id
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES) {
    size_t row = CLCOMPAT_POSITION(2) * CLCOMPAT_SIZE(1) + CLCOMPAT_POSITION(1);
    return row * CLCOMPAT_SIZE(0) + CLCOMPAT_POSITION(0);
}

//@ clcompat_asked_local_linear_id
CLCOMPAT_ROUTINE size_t $NAME(CLCOMPAT_TAKES) {
    size_t row = CLCOMPAT_LOCAL(2) * CLCOMPAT_LOCAL_SIZE(1) + CLCOMPAT_LOCAL(1);
    return row * CLCOMPAT_LOCAL_SIZE(0) + CLCOMPAT_LOCAL(0);
}

// Whether this is a work-item that was not asked for.
//@ clcompat_is_idle
CLCOMPAT_ROUTINE int $NAME(CLCOMPAT_TAKES) {
#if CLCOMPAT_IS_FOLDED
#define CLCOMPAT_IS_BEYOND(D) (CLCOMPAT_LOCAL(D) >= CLCOMPAT_LOCAL_SIZE(D))
#else
#define CLCOMPAT_IS_BEYOND(D) (CLCOMPAT_POSITION(D) >= CLCOMPAT_SIZE(D))
#endif
    return CLCOMPAT_IS_BEYOND(0) | CLCOMPAT_IS_BEYOND(1) | CLCOMPAT_IS_BEYOND(2);
}

//@ clcompat_first_turn
CLCOMPAT_ROUTINE ulong $NAME(CLCOMPAT_TAKES) { return get_group_id(0); }

//@ clcompat_next_turn
CLCOMPAT_ROUTINE ulong $NAME(CLCOMPAT_TAKES) { return clcompat_turn + get_num_groups(0); }

//@ clcompat_is_turn_left
CLCOMPAT_ROUTINE int $NAME(CLCOMPAT_TAKES) {
    return clcompat_turn < (ulong)CLCOMPAT_GROUPS(0) * CLCOMPAT_GROUPS(1) * CLCOMPAT_GROUPS(2);
}

// The first real work-item's value. In a smaller group, others may have nobody to play.
// The slot is volatile, as PoCL 7.1 repeats a plain read after a later barrier.
//@ clcompat_of_first
CLCOMPAT_ROUTINE long $NAME(CLCOMPAT_TAKES, volatile __local long *slot, long value) {
    if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) *slot = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *slot;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
