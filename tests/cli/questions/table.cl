__constant char table = {1, 2, 3};

__kernel void look_up(__global char *out) {
    out[0] = '10';
}
