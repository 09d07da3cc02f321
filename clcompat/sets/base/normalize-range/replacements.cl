//@ normalize\(double\d
$T most = 0;
for (int n = 0; n < $LANES; n++) most = fmax(most, fabs(a[n]));
if (most == 0) return a;
$G scaled = isinf(most) ? (isinf(a) ? copysign(($G)1, a) : a * 0) : ldexp(a, (int$N)-ilogb(most));
return scaled / sqrt(dot(scaled, scaled));
