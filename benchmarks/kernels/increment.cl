__kernel void increment(__global float *values) {
    values[get_global_id(0)] += 1.0f;
}
