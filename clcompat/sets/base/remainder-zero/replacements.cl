//@ remainder\(float
$G left = remainder(a, b);
return left == 0 ? copysign(left, a) : left;

//@ remquo\(float
$G left = remquo(a, b, c);
return left == 0 ? copysign(left, a) : left;
