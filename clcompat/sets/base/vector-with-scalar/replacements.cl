//@ (min|max)\(\w+\d, [a-z]+\)
return $name(a, ($G)b);

//@ clamp\(\w+\d, [a-z]+,
return clamp(a, ($G)b, ($G)c);

//@ ldexp\(\w+\d, int\)
return ldexp(a, (int$N)b);
