// $A and $B are the types of the lanes of the two vectors, and $T is that of the result.

//@ clcompat_dot_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME($A4 a, $B4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// NVIDIA's add_sat wraps when it is given this signed product.
//@ clcompat_dot_acc_sat_$A_$B_int
CLCOMPAT_FUNCTION int $NAME($A4 a, $B4 b, int sum) {
    int product = clcompat_dot_$A_$B_int(a, b);
    return min(max(sum, INT_MIN - min(product, 0)), INT_MAX - max(product, 0)) + product;
}

//@ clcompat_dot_acc_sat_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME($A4 a, $B4 b, $T sum) { return add_sat(clcompat_dot_$A_$B_$T(a, b), sum); }

//@ clcompat_dot_4x8packed_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME(uint a, uint b) { return clcompat_dot_$A_$B_$T(as_$A4(a), as_$B4(b)); }

//@ clcompat_dot_acc_sat_4x8packed_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME(uint a, uint b, $T sum) {
    return clcompat_dot_acc_sat_$A_$B_$T(as_$A4(a), as_$B4(b), sum);
}
