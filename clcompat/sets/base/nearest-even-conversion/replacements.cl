//@ convert_u?(char|short|int|long)\d*_rte\(float
return convert_$RESULT(rint(a));
