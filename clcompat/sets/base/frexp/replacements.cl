//@ frexp
int$N exponent;
$G fraction = frexp(a, &exponent);
*b = convert_int$N((a != 0) & isfinite(a)) != 0 ? exponent : 0;
return fraction;
