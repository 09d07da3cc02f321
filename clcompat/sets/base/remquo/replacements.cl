//@ remquo
$G left = remainder(a, b), size = fabs(b);
$G count = rint(fmod(fabs(a), size * 128) / size - (a < 0 ? -left : left) / size);
count = left != left ? ($G)0 : count == 128 ? ($G)0 : count;
*c = convert_int$N((a < 0) != (b < 0) ? -count : count);
return left;
