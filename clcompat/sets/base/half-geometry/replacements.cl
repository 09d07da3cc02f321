//@ dot\(half,
return a * b;

//@ length\(half
return length(convert_float$N(a));

//@ distance\(half
return length(convert_float$N(a) - convert_float$N(b));

//@ normalize\(half\)
return fabs(a) > 0 ? copysign(($G)1, a) : a;

//@ normalize\(half\d
if (all(a == ($T)0)) return a;
a = any(isinf(a)) ? (isinf(a) ? copysign(($G)1, a) : a * ($T)0) : a;
return convert_$G(normalize(convert_float$N(a)));
