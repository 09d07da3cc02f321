/* One stage of a filter. The benchmarks repeat it, numbered, until a source has its size. */
#define RADIUS_NUMBER 3
#define CLAMPED_NUMBER(index, size) min(max((index), 0), (size) - 1)

typedef struct {
    float total;
    float weight;
} sum_NUMBER;

// A neighbour counts for less the further away it is, and the more its value differs.
float weight_NUMBER(int distance, float difference) {
    const float spread = 1.5f + NUMBER * 0.001f;
    return 1.0f / (1.0f + distance * distance / spread + difference * difference);
}

__kernel void smooth_NUMBER(__global const float *in, __global float *out, const int size) {
    const int i = get_global_id(0);
    if (i >= size)
        return;
    sum_NUMBER sum = {0.0f, 0.0f};
    for (int step = -RADIUS_NUMBER; step <= RADIUS_NUMBER; ++step) {
        const float value = in[CLAMPED_NUMBER(i + step, size)];
        const float weight = weight_NUMBER(step, value - in[i]);
        sum.total += weight * value;
        sum.weight += weight;
    }
    out[i] = sum.total / sum.weight;
}
