// The driver's fence only holds its compiler back, and so do writes that it cannot rule out.
CLCOMPAT_FUNCTION void clcompat_keep_order(uint clcompat_flags) {
    if (!get_work_dim()) *(volatile __global int *)0 = 0, *(volatile __local int *)0 = 0;
}
#undef mem_fence
#undef read_mem_fence
#undef write_mem_fence
#define mem_fence(REST...) clcompat_keep_order(REST)
#define read_mem_fence(REST...) clcompat_keep_order(REST)
#define write_mem_fence(REST...) clcompat_keep_order(REST)

// The polyfill of C11 atomics calls this one too.
#if __OPENCL_C_VERSION__ >= 200
CLCOMPAT_FUNCTION void clcompat_keep_order(
    uint clcompat_flags, int clcompat_order, int clcompat_scope) {
    clcompat_keep_order(clcompat_flags);
}
#undef atomic_work_item_fence
#define atomic_work_item_fence(REST...) clcompat_keep_order(REST)
#endif
