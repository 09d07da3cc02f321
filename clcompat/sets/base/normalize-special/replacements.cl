//@ normalize\((float|double)\d
return normalize(any(isinf(a)) ? (isinf(a) ? copysign(($G)1, a) : a * 0) : a);

//@ normalize\((float|double)\)
return fabs(a) > 0 ? copysign(($G)1, a) : a;
