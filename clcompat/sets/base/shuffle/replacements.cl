//@ shuffle\((u?long|double)4
return shuffle((${T}8)(a, a), b);

//@ shuffle\(half
return as_$RESULT(shuffle(as_$U(a), b));

//@ shuffle2\(half
return as_$RESULT(shuffle2(as_$U(a), as_$U(b), c));
