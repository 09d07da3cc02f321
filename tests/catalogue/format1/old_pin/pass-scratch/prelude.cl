typedef int clcompat_scratch_t;
#define CLCOMPAT_SCRATCH_SLOTS CLCOMPAT_MAX_GROUP_SIZE
#define work_group_any(x) (clcompat_scratch[0] = (x))
