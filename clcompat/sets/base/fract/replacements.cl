//@ fract
$G whole = floor(a), part = a - whole;
*b = whole;
// The difference rounds to 1 for a tiny negative number.
part = part == 1 ? as_$G(($U)(as_$U(($G)1) - ($U)1)) : part;
return (a == 0) | (fabs(a) == ($T)INFINITY) ? copysign(($G)0, a) : part;
