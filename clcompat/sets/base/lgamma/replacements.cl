//@ lgamma\(
$G near_zero = (a < 0) & (a > ($T)-0x1p-60f) ? -a : a;
return fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(near_zero);

//@ lgamma_r
$G whole = floor(a);
$G sign = (a < 0) & (rint(whole * ($T)0.5f) * 2 != whole) ? ($G)-1 : ($G)1;
// The specification asks for 0 at a pole.
*b = convert_int$N((a <= 0) & (a == whole) ? ($G)0 : sign);
$G near_zero = (a < 0) & (a > ($T)-0x1p-60f) ? -a : a;
return fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(near_zero);
