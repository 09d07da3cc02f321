//@ rootn\(float
return b == 1 ? a : b == -1 ? 1 / a : rootn(a, b);
