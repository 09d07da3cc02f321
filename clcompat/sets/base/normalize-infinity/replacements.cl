//@ normalize\((float|double)\d
$G unit = normalize(a);
if (!any(isinf(a))) return unit;
return normalize(isinf(a) ? copysign(($G)1, a) : a * 0);
