// The routines that a call becomes. In a name, $W is the way in which it is made, $O the operation,
// $S the address space and $T the type. Only cmpxchg reads `expected`, and only the ways of
// locks.cl read `locks`. Each returns the number as it was.
#define CLCOMPAT_NEXT_load(T) old
#define CLCOMPAT_NEXT_xchg(T) value
#define CLCOMPAT_NEXT_cmpxchg(T) as_ulong(old) == as_ulong(expected) ? value : old
#define CLCOMPAT_NEXT_add(T) as_##T(as_ulong(old) + as_ulong(value))
#define CLCOMPAT_NEXT_sub(T) as_##T(as_ulong(old) - as_ulong(value))
#define CLCOMPAT_NEXT_and(T) old & value
#define CLCOMPAT_NEXT_or(T) old | value
#define CLCOMPAT_NEXT_xor(T) old ^ value
#define CLCOMPAT_NEXT_min(T) value < old ? value : old
#define CLCOMPAT_NEXT_max(T) value > old ? value : old
#define CLCOMPAT_NEXT_fadd(T) old + value
#define CLCOMPAT_NEXT_fsub(T) old - value
#define CLCOMPAT_NEXT_fmin(T) fmin(old, value)
#define CLCOMPAT_NEXT_fmax(T) fmax(old, value)

#define CLCOMPAT_SPACE_global __global
#define CLCOMPAT_SPACE_local __local
#define CLCOMPAT_SPACE_private __private
#define CLCOMPAT_SPACE_open

#define CLCOMPAT_OPERANDS(SPACE, T) \
    volatile SPACE T *number, T expected, T value, volatile __global uint *locks

//@ clcompat_next_$O_$T
CLCOMPAT_FUNCTION ulong $NAME(ulong bits, $T expected, $T value) {
    $T old = as_$T(bits);
    $T next = CLCOMPAT_NEXT_$O($T);
    return as_ulong(next);
}

// It stands for a call in a function that no kernel reaches.
//@ clcompat_unreached_$T
CLCOMPAT_FUNCTION $T $NAME(void) { return 0; }

// The way `words` is that of atomics.cl. Nothing reads its result.
//@ clcompat_relaxed_words_$O_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    clcompat_atom_$O_$S_$T(number, value);
    return 0;
}

// The way `own` is the driver's function.
//@ clcompat_relaxed_own_load_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    return clcompat_relaxed_own_cmpxchg_$S_$T(number, value, value, locks);
}

//@ clcompat_relaxed_own_cmpxchg_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    return as_$T(atom_cmpxchg((volatile __$S ulong *)number, as_ulong(expected), as_ulong(value)));
}

//@ clcompat_relaxed_own_xchg_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    return as_$T(atom_xchg((volatile __$S ulong *)number, as_ulong(value)));
}

//@ clcompat_relaxed_own_$O_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) { return atom_$O(number, value); }

// The way `retried` needs only the driver's atom_cmpxchg. The first read is a guess.
//@ clcompat_relaxed_retried_$O_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    volatile __$S ulong *bits = (volatile __$S ulong *)number;
    ulong old, seen = *bits;
    do {
        old = seen;
        seen = atom_cmpxchg(bits, old, clcompat_next_$O_$T(old, expected, value));
    } while (seen != old);
    return as_$T(old);
}

//@ clcompat_ordered_$W_$O_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    CLCOMPAT_DEVICE_FENCE();
    $T old = clcompat_relaxed_$W_$O_$S_$T(number, expected, value, locks);
    CLCOMPAT_DEVICE_FENCE();
    return old;
}

// C11's compare-exchange. $E is the address space of the expected value, and $F the order.
//@ clcompat_exchanged_$E_$F_$W_cmpxchg_$S_$T
CLCOMPAT_FUNCTION bool $NAME(
    volatile __$S $T *number, CLCOMPAT_SPACE_$E $T *expected, $T value,
    volatile __global uint *locks
) {
    $T hoped = *expected;
    $T old = clcompat_$F_$W_cmpxchg_$S_$T(number, hoped, value, locks);
    bool is_exchanged = as_ulong(old) == as_ulong(hoped);
    if (!is_exchanged) *expected = old;
    return is_exchanged;
}
