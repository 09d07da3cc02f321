// `real` is float or double.
#define KERNEL(name) __kernel void name(__global const real *x, __global real *y, real a, real b)
#define EACH size_t i = get_global_id(0)
#define REPEATED(name, step) \
    KERNEL(name) { EACH; real v = x[i]; for (int n = 0; n < 32; n++) v = step; y[i] = v; }

KERNEL(axpb) { EACH; y[i] = a * x[i] + b; }

// Of degree 255, with its coefficients in the buffer.
KERNEL(polynomial) {
    EACH;
    real at = x[i], sum = x[255];
    for (int power = 254; power >= 0; power--) sum = sum * at + x[power];
    y[i] = sum;
}

// The same with nothing to load, where a float takes one instruction for each term.
KERNEL(geometric_series) {
    EACH;
    real at = x[i], sum = a;
    for (int power = 254; power >= 0; power--) sum = sum * at + b;
    y[i] = sum;
}

REPEATED(division, a / v)
REPEATED(square_root, sqrt(v))
REPEATED(exponential, exp(-v))
REPEATED(sine, sin(v))

KERNEL(n_body) {
    EACH;
    real px = x[i], py = x[i ^ 1], pz = x[i ^ 2], fx = 0, fy = 0, fz = 0;
    for (int other = 0; other < 64; other++) {
        real dx = x[3 * other] - px, dy = x[3 * other + 1] - py, dz = x[3 * other + 2] - pz;
        real near = rsqrt(dx * dx + dy * dy + dz * dz + b), pull = a * near * near * near;
        fx += pull * dx, fy += pull * dy, fz += pull * dz;
    }
    y[i] = fabs(fx) + fabs(fy) + fabs(fz);
}
