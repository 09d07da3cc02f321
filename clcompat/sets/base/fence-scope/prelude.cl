CLCOMPAT_FUNCTION void clcompat_wide_fence(uint clcompat_flags) {
    if (clcompat_flags & ~CLK_LOCAL_MEM_FENCE) CLCOMPAT_DEVICE_FENCE();
    else mem_fence(CLK_LOCAL_MEM_FENCE);
}
#undef mem_fence
#define mem_fence clcompat_wide_fence
