//@ (fmod|pow|pown|powr|remainder|rootn)\(double8
return ($G)($name(a.lo, b.lo), $name(a.hi, b.hi));

//@ (fmod|pow|pown|powr|remainder|rootn)\(double16
return ($G)($name(a.s0123, b.s0123), $name(a.s4567, b.s4567),
            $name(a.s89ab, b.s89ab), $name(a.scdef, b.scdef));

//@ frexp\(double8
int4 e, f;
$G fraction = ($G)(frexp(a.lo, &e), frexp(a.hi, &f));
*b = (int8)(e, f);
return fraction;

//@ frexp\(double16
int4 e, f, g, h;
$G fraction = ($G)(frexp(a.s0123, &e), frexp(a.s4567, &f), frexp(a.s89ab, &g), frexp(a.scdef, &h));
*b = (int16)(e, f, g, h);
return fraction;

//@ remquo\(double8
int4 e, f;
$G left = ($G)(remquo(a.lo, b.lo, &e), remquo(a.hi, b.hi, &f));
*c = (int8)(e, f);
return left;

//@ remquo\(double16
int4 e, f, g, h;
$G left = ($G)(remquo(a.s0123, b.s0123, &e), remquo(a.s4567, b.s4567, &f),
               remquo(a.s89ab, b.s89ab, &g), remquo(a.scdef, b.scdef, &h));
*c = (int16)(e, f, g, h);
return left;
