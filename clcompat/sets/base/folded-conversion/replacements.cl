//@ convert_u?(int|long)\d*_sat(_rtz)?\((float|double)
// No lane that is converted is out of range. The limit is the top, or the power of two above it.
$RESULT top = ($RESULT)-1 > 0 ? ($RESULT)-1 : ~(($RESULT)1 << 63);  // for an int, 63 means 31
$G limit = convert_$G(top);
$RESULT within = convert_$RESULT(a < limit ? fmax(a, convert_$G(~top)) : ($G)0);
return select(within, top, convert_$RESULT(a >= limit));

//@ convert_(float\d*_rtn\(u?(int|long)|double\d*_rtn\(u?long)
// `lost` has the bits that the result has no room for. Without them, any conversion is exact.
$G lost = as_$G(($U)(($U)-1 >> clz(abs(a)) >> (sizeof($RESULT) == 4 * vec_step(a) ? 24 : 53)));
return convert_$RESULT(a & ~lost);

//@ convert_(float\d*_rtz\(u?(int|long)|double\d*_rtz\(u?long)
$G lost = as_$G(($U)(($U)-1 >> clz(abs(a)) >> (sizeof($RESULT) == 4 * vec_step(a) ? 24 : 53)));
return convert_$RESULT((a + (a > 0 ? ($G)0 : lost)) & ~lost);

//@ convert_(float\d*_rtp\(u?(int|long)|double\d*_rtp\(u?long)
$G lost = as_$G(($U)(($U)-1 >> clz(abs(a)) >> (sizeof($RESULT) == 4 * vec_step(a) ? 24 : 53)));
return convert_$RESULT(a & ~lost) + convert_$RESULT((a & lost) != 0 ? lost + 1 : ($G)0);
