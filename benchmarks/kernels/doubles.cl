__kernel void decay(__global const double *given, __global double *out, int size) {
    int i = get_global_id(0);
    if (i < size)
        out[i] = exp(-given[i]) * sqrt(given[i] + 1.0) / 3.0;
}
