// $A and $B are the types of the lanes of the two vectors, and $T is that of the result.

//@ clcompat_dot_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME($A4 a, $B4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// NVIDIA's add_sat wraps when it is given this signed product.
//@ clcompat_accumulated_int
CLCOMPAT_FUNCTION int $NAME(int product, int sum) {
    return min(max(sum, INT_MIN - min(product, 0)), INT_MAX - max(product, 0)) + product;
}

//@ clcompat_accumulated_$T
CLCOMPAT_FUNCTION $T $NAME($T product, $T sum) { return add_sat(product, sum); }

//@ clcompat_dot_acc_sat_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME($A4 a, $B4 b, $T sum) {
    return clcompat_accumulated_$T(clcompat_dot_$A_$B_$T(a, b), sum);
}

// With a vector in its body, PoCL would not run several work-items at once.
//@ clcompat_dot_4x8packed_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME(uint a, uint b) {
    return ($A)a * ($B)b + ($A)(a >> 8) * ($B)(b >> 8) + ($A)(a >> 16) * ($B)(b >> 16)
        + ($A)(a >> 24) * ($B)(b >> 24);
}

//@ clcompat_dot_acc_sat_4x8packed_$A_$B_$T
CLCOMPAT_FUNCTION $T $NAME(uint a, uint b, $T sum) {
    return clcompat_accumulated_$T(clcompat_dot_4x8packed_$A_$B_$T(a, b), sum);
}
