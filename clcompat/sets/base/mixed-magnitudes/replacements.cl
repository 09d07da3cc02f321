//@ (half_)?(sin|cos|tan)\(float\d
int$N is_huge = fabs(a) >= 0x1p23f;
$G small = $name(is_huge ? ($G)0 : a);
return any(is_huge) ? (is_huge ? $name(a) : small) : small;

//@ sincos\(float\d
int$N is_huge = fabs(a) >= 0x1p23f;
$G cosine, sine = sincos(is_huge ? ($G)0 : a, &cosine);
*b = any(is_huge) ? (is_huge ? cos(a) : cosine) : cosine;
return any(is_huge) ? (is_huge ? sin(a) : sine) : sine;
