// Each changes the two words of a number apart. The number is right once every change has ended.
#define CLCOMPAT_WORDS(SPACE) \
    union { ulong whole; uint words[2]; } one = {1}; \
    volatile SPACE uint *low = (volatile SPACE uint *)number + one.words[1]; \
    volatile SPACE uint *high = (volatile SPACE uint *)number + one.words[0]

// Whoever makes the low word wrap carries the one.
//@ clcompat_atom_add_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number, ulong value) {
    CLCOMPAT_WORDS(__$S);
    uint carry = atomic_add(low, (uint)value) > ~(uint)value;
    uint rest = (uint)(value >> 32) + carry;
    if (rest) atomic_add(high, rest);
}

//@ clcompat_atom_sub_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number, ulong value) {
    clcompat_atom_add_$S_$T(number, 0 - value);
}

//@ clcompat_atom_inc_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number) { clcompat_atom_add_$S_$T(number, 1); }

//@ clcompat_atom_dec_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number) { clcompat_atom_sub_$S_$T(number, 1); }

//@ clcompat_atom_$O_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number, ulong value) {
    CLCOMPAT_WORDS(__$S);
    atomic_$O(low, (uint)value);
    atomic_$O(high, (uint)(value >> 32));
}
