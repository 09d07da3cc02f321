// The names of the scopes come from c11-atomics. rusticl crashes unless the flags are constant.
CLCOMPAT_FUNCTION void clcompat_work_group_barrier(uint clcompat_flags) {
    if (clcompat_flags == CLK_LOCAL_MEM_FENCE) barrier(CLK_LOCAL_MEM_FENCE);
    else barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
CLCOMPAT_FUNCTION void clcompat_work_group_barrier(uint clcompat_flags, int clcompat_scope) {
    bool clcompat_wide = clcompat_scope != CLCOMPAT_GROUP_SCOPE;
    if (clcompat_wide) CLCOMPAT_DEVICE_FENCE();
    clcompat_work_group_barrier(clcompat_flags);
    if (clcompat_wide) CLCOMPAT_DEVICE_FENCE();
}
#undef work_group_barrier
#define work_group_barrier(REST...) clcompat_work_group_barrier(REST)

//@ CLK_IMAGE_MEM_FENCE
#ifndef CLK_IMAGE_MEM_FENCE
#define CLK_IMAGE_MEM_FENCE CLK_GLOBAL_MEM_FENCE
#endif
