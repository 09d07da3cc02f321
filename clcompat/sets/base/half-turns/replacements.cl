// The driver's sinpi is right up to a quarter of a turn, and taking whole numbers away is exact.

//@ sinpi
$G whole = rint(a), part = a - whole;
$G sign = rint(whole * ($T)0.5f) * 2 == whole ? ($G)1 : ($G)-1;
return part == 0 ? copysign(($G)0, a) : sign * sinpi(part);

//@ cospi
$G whole = rint(a), part = a - whole;
$G sign = rint(whole * ($T)0.5f) * 2 == whole ? ($G)1 : ($G)-1;
return sign * sinpi(($T)0.5f - fabs(part)) + ($T)0;

//@ tanpi
$G whole = rint(a), part = a - whole;
$G sign = rint(whole * ($T)0.5f) * 2 == whole ? ($G)1 : ($G)-1;
$G sine = part == 0 ? copysign(($G)0, a) : sign * sinpi(part);
return sine / (sign * sinpi(($T)0.5f - fabs(part)) + ($T)0);
