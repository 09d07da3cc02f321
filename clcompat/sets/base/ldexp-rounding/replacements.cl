//@ ldexp\((float|double)\d
int$N powers = (int$N)b;
$G scaled = ldexp(a, powers);
if (any(!isnormal(scaled) & (a != 0))) {
    for (int n = 0; n < $LANES; n++) scaled[n] = ldexp(a[n], powers[n]);
}
return scaled;
