// A sub-group is NVIDIA's warp, or an aligned part of it.
#define CLCOMPAT_TAKES uint width
#define CLCOMPAT_GIVES width
#define CLCOMPAT_WORD uint
#define CLCOMPAT_SHFL(MODE, LIMIT, MEMBERS) \
    __asm__ volatile("shfl.sync." MODE ".b32 %0, %1, %2, %3, %4;" : "=r"(word) \
        : "r"(word), "r"(lane), "r"((32 - width) << 8 | LIMIT), "r"(MEMBERS)); \
    return word

//@ clcompat_warp_lane
CLCOMPAT_FUNCTION uint $NAME(void) {
    uint lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

//@ clcompat_get_sub_group_local_id
CLCOMPAT_FUNCTION uint $NAME(uint width) { return clcompat_warp_lane() % width; }

// The lanes that a last, partial warp lacks count as having exited, so nothing waits for them.
//@ clcompat_members
CLCOMPAT_FUNCTION uint $NAME(uint width) {
    return width == 32 ? ~0u : ((1u << width) - 1) << (clcompat_warp_lane() & ~(width - 1));
}

//@ clcompat_word_from
CLCOMPAT_FUNCTION uint $NAME(uint width, uint word, uint lane) {
    CLCOMPAT_SHFL("idx", 31, clcompat_members(width));
}

//@ clcompat_word_up
CLCOMPAT_FUNCTION uint $NAME(uint width, uint word, uint lane) {
    CLCOMPAT_SHFL("up", 0, clcompat_members(width));
}

//@ clcompat_word_down
CLCOMPAT_FUNCTION uint $NAME(uint width, uint word, uint lane) {
    CLCOMPAT_SHFL("down", 31, clcompat_members(width));
}

//@ clcompat_word_xor
CLCOMPAT_FUNCTION uint $NAME(uint width, uint word, uint lane) {
    CLCOMPAT_SHFL("bfly", 31, clcompat_members(width));
}

//@ clcompat_sub_group_ballot
CLCOMPAT_FUNCTION uint4 $NAME(uint width, int on, int predicate) {
    uint votes, members = clcompat_members(width);
    __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                     : "=r"(votes) : "r"((int)(on && predicate)), "r"(members));
    return (uint4)((votes & members) >> (clcompat_warp_lane() % 32 & ~(width - 1)), 0, 0, 0);
}

//@ clcompat_sub_group_any
CLCOMPAT_FUNCTION int $NAME(uint width, int on, int predicate) {
    return clcompat_sub_group_ballot(width, on, predicate).x != 0;
}

//@ clcompat_anyone
CLCOMPAT_FUNCTION int $NAME(uint width, int on) { return clcompat_sub_group_any(width, on, 1); }

//@ clcompat_first_lane
CLCOMPAT_FUNCTION uint $NAME(uint width, int on) {
    return clcompat_sub_group_ballot_find_lsb(width, clcompat_sub_group_ballot(width, on, 1));
}

//@ clcompat_sub_group_barrier
CLCOMPAT_FUNCTION void $NAME(uint width, int on, int is_for_device) {
    if (is_for_device) __asm__ volatile("membar.gl;" ::: "memory");
    __asm__ volatile("bar.warp.sync %0;" :: "r"(clcompat_members(width)) : "memory");
}
