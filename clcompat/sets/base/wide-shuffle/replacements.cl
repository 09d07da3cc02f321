//@ shuffle\(.*, (uint16|ulong8)\)
return ($RESULT)(shuffle(a, b.lo), shuffle(a, b.hi));

//@ shuffle2\(.*, (uint16|ulong8)\)
return ($RESULT)(shuffle2(a, b, c.lo), shuffle2(a, b, c.hi));
