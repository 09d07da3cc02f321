//@ nextafter\(float
$G least = as_$G((as_$U(b) & 0x80000000u) | 1u);
return (as_$U(a) << 1 == 0) & (fabs(b) > 0) ? least : nextafter(a, b);
