//@ tgamma\(float
// The driver is right between 1 and 2. Each factor on the way from there is exact.
union { $G all; float each[$LANES]; } lanes = {a};
for (int n = 0; n < $LANES; n++) {
    float x = lanes.each[n], whole = floor(x), gamma = tgamma(x - whole + 1);
    // By these counts the result is infinite or zero.
    float up = fmin(whole, 40.0f), down = fmin(-whole, 50.0f);
    for (float step = 1; step < up; step++) gamma *= x - (whole - step);
    for (float step = 0; step <= down; step++) gamma /= x - (whole + step);
    if (whole < -50) gamma = as_float(((int)whole & 1) << 31);
    if (x == whole && x <= 0) gamma = x == 0 ? copysign(INFINITY, x) : NAN;
    lanes.each[n] = x > 36 ? INFINITY : gamma;
}
return lanes.all;
