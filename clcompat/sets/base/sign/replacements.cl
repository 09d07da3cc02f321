//@ sign
return fabs(a) > 0 ? copysign(($G)1, a) : a == 0 ? a : ($G)0;
