//@ lgamma\(
return fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(a);

//@ lgamma_r
$G whole = floor(a);
$G sign = (a < 0) & (rint(whole * ($T)0.5f) * 2 != whole) ? ($G)-1 : ($G)1;
// The specification asks for 0 at a pole.
*b = convert_int$N((a <= 0) & (a == whole) ? ($G)0 : sign);
return fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(a);
