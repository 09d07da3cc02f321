//@ normalize\((float|double)\d
$T square = dot(a, a);
if (__builtin_expect(!(square > 0x1p-100f && square < INFINITY), 0)) {
    if (all(a == 0)) return a;
    if (any(isinf(a))) a = isinf(a) ? copysign(($G)1, a) : a * 0;
    else if (square < 1) a *= 0x1p60f;
}
return normalize(a);

//@ normalize\((float|double)\)
return fabs(a) > 0 ? copysign(($G)1, a) : a;
