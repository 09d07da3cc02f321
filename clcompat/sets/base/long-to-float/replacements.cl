//@ convert_float\d*(_rte)?\(long
// One bit stands for all those that a double would drop, so that rounding to a double is exact.
$G sticky = (a & ~0x7ffL) | (((a & 0x7ff) + 0x7ff) & 0x800);
return $name(abs(a) >> 53 == 0 ? a : sticky);
