// The driver's fence only holds its compiler back, and so do writes that it cannot rule out.
#define clcompat_keep_order(REST...) ((void)(REST), get_work_dim() ? (void)0 \
    : (void)(*(volatile __global int *)0 = 0, *(volatile __local int *)0 = 0))
#undef mem_fence
#undef read_mem_fence
#undef write_mem_fence
#define mem_fence(REST...) clcompat_keep_order(REST)
#define read_mem_fence(REST...) clcompat_keep_order(REST)
#define write_mem_fence(REST...) clcompat_keep_order(REST)
