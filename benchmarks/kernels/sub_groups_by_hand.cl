// For full warps only.
static inline float sub_group_reduce_add(float x) {
    for (int by = 16; by; by /= 2) {
        float other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(x), "r"(by));
        x += other;
    }
    return x;
}

static inline float sub_group_scan_inclusive_add(float x) {
    for (int by = 1; by < 32; by *= 2)
        __asm__ volatile("{ .reg .f32 lower; .reg .pred p; shfl.sync.up.b32 lower|p, %0, %1, 0, -1;"
                         "@p add.f32 %0, lower, %0; }" : "+f"(x) : "r"(by));
    return x;
}

static inline float sub_group_shuffle(float x, uint lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+f"(x) : "r"(lane));
    return x;
}
