// Shows whether the driver can link FUNCTION, which may also be empty.
kernel void link_test(global float *x) {
    x[0] = FUNCTION(x[0]);
    x[1] = UNIQUE;
}
