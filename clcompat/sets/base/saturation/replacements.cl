//@ mad_sat\(long
$U low = as_$U(a) * as_$U(b) + as_$U(c);
$G high = mul_hi(a, b) + (c >> 63) + (low < as_$U(c) ? ($G)1 : ($G)0);
// The 128 bits fit if the high word only repeats the sign of the low one.
return high == as_$G(low) >> 63 ? as_$G(low) : (high >> 63) ^ LONG_MAX;

//@ mad_sat\(ulong
$G low = a * b + c;
return (mul_hi(a, b) != 0) | (low < c) ? ($G)ULONG_MAX : low;

//@ mad_sat\(u?(char|short|int)
return convert_${G}_sat(($W)(convert_$W(a) * convert_$W(b) + convert_$W(c)));

//@ add_sat\(long
$G sum = as_$G(as_$U(a) + as_$U(b));
return ((a ^ sum) & (b ^ sum)) < 0 ? (a >> 63) ^ LONG_MAX : sum;

//@ sub_sat\(long
$G difference = as_$G(as_$U(a) - as_$U(b));
return ((a ^ b) & (a ^ difference)) < 0 ? (a >> 63) ^ LONG_MAX : difference;

//@ add_sat\((u?char|u?short|int)
return convert_${G}_sat(($W)(convert_$W(a) + convert_$W(b)));

//@ sub_sat\((char|short|int)
return convert_${G}_sat(($W)(convert_$W(a) - convert_$W(b)));
