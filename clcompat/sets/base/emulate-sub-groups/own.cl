// A sub-group is the driver's own. It need have no more than cl_khr_subgroups.
#define CLCOMPAT_TAKES uint width
#define CLCOMPAT_GIVES width
#define CLCOMPAT_WORD uint
#ifdef CLCOMPAT_HAS_cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

//@ clcompat_get_sub_group_local_id
CLCOMPAT_FUNCTION uint $NAME(uint width) { return get_sub_group_local_id(); }

//@ clcompat_get_sub_group_size
CLCOMPAT_FUNCTION uint $NAME(uint width) { return get_sub_group_size(); }

//@ clcompat_word_from
CLCOMPAT_FUNCTION uint $NAME(uint width, uint word, uint lane) {
#if defined(CLCOMPAT_HAS_cl_khr_subgroup_shuffle)
    return sub_group_shuffle(word, min(lane, get_sub_group_size() - 1));
#elif defined(CLCOMPAT_HAS_cl_intel_subgroups)
    return intel_sub_group_shuffle(word, min(lane, get_sub_group_size() - 1));
#else
    uint found = word;
    for (uint from = 0; from < get_sub_group_size(); from++) {
        uint offered = sub_group_broadcast(word, from);
        found = from == lane ? offered : found;
    }
    return found;
#endif
}

//@ clcompat_sub_group_ballot
CLCOMPAT_FUNCTION uint4 $NAME(uint width, int on, int predicate) {
    uint4 own = on && predicate ? clcompat_get_sub_group_eq_mask(width) : (uint4)0;
    uint4 votes = (uint4)(sub_group_reduce_add(own.x), 0, 0, 0);
    if (width > 32) votes.y = sub_group_reduce_add(own.y);
    if (width > 64) votes.z = sub_group_reduce_add(own.z);
    if (width > 96) votes.w = sub_group_reduce_add(own.w);
    return votes;
}

//@ clcompat_sub_group_any
CLCOMPAT_FUNCTION int $NAME(uint width, int on, int predicate) {
    return sub_group_any(on && predicate) != 0;
}

//@ clcompat_anyone
CLCOMPAT_FUNCTION int $NAME(uint width, int on) { return sub_group_any(on); }

//@ clcompat_first_lane
CLCOMPAT_FUNCTION uint $NAME(uint width, int on) {
    return sub_group_reduce_min(on ? get_sub_group_local_id() : width);
}
