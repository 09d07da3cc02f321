//@ isnormal\(float
return (fabs(a) >= FLT_MIN) & (fabs(a) <= FLT_MAX);
