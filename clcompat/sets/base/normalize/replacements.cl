//@ normalize\(double\d
$G size = fabs(a);
$G scaled = any(size > 0x1p500) ? a * 0x1p-600 : all(size < 0x1p-500) ? a * 0x1p600 : a;
scaled = any(isinf(a)) ? (isinf(a) ? copysign(($G)1, a) : a * 0) : scaled;
return all(a == 0) ? a : scaled / sqrt(dot(scaled, scaled));
