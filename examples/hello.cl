const float gain = 2.0f;

__kernel void total(__global float *x) {
    int i = get_global_id(0);
    x[i] = work_group_reduce_add(clamp(x[i], 0.0, 4.0) * gain);
}
