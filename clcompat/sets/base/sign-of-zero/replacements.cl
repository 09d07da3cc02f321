//@ sinpi
$G sine = sinpi(a);
return sine == 0 ? copysign(($G)0, a) : sine;

//@ cospi
return cospi(a) + ($T)0;

//@ tanpi
$G tangent = tanpi(a), whole = rint(a);
return tangent == 0 ? copysign(($G)0, rint(whole * ($T)0.5f) * 2 != whole ? -a : a) : tangent;

//@ tgamma
$G gamma = tgamma(a), whole = floor(a);
return (gamma == 0) & (rint(whole * ($T)0.5f) * 2 != whole) ? -($G)0 : gamma;
