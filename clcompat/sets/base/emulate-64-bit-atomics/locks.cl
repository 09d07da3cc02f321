// The table has this many locks, and then a word that stays zero. _runtime/atomic_locks.py makes it.
#define CLCOMPAT_LOCK_COUNT 65536u
#define CLCOMPAT_LONGEST_PAUSE 65536u

// Only the low bits of the address count. Some drivers keep an argument's index in the high ones.
//@ clcompat_lock_of_global
CLCOMPAT_FUNCTION uint $NAME(volatile __global void *number) {
    return (uint)(size_t)number / 8 % CLCOMPAT_LOCK_COUNT;
}

// Work-groups have the same local addresses, and would wait for each other.
//@ clcompat_lock_of_local
CLCOMPAT_FUNCTION uint $NAME(volatile __local void *number) {
    uint group = (get_group_id(2) * 251 + get_group_id(1)) * 251 + get_group_id(0);
    return ((uint)(size_t)number / 8 + group * 40503u) % CLCOMPAT_LOCK_COUNT;
}

// The way `locked` changes the words as atomics.cl does. So a kernel of another program that needs
// no locks can add to the same number meanwhile.
//@ clcompat_write_locked_$O_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number, $T value, ulong next) {
    clcompat_atom_$O_$S_$T(number, value);
}

// The way `stored` writes both words at once, for those who read without an atomic. The exchanges
// then take them past any cache that other work-groups do not see.
//@ clcompat_write_stored_$O_$S_$T
CLCOMPAT_FUNCTION void $NAME(volatile __$S $T *number, $T value, ulong next) {
    CLCOMPAT_WORDS(__$S);
    *(volatile __$S ulong *)number = next;
    atomic_xchg(low, (uint)next);
    atomic_xchg(high, (uint)(next >> 32));
}

// A lock counts up, and is odd while it is held. A turn reads the count and the number, works out
// the next number, and takes the lock only if the count is still the same. An operation that
// changes nothing, such as a failed compare-exchange, needs only that check.
//
// Work-items in lock-step leave a loop together, so one that left with the lock would never release
// it. A compiler moves the write out of the loop if it can tell which paths end it. So the test is
// against a zero that it does not know.
//@ clcompat_relaxed_$W_$O_$S_$T
CLCOMPAT_FUNCTION $T $NAME(CLCOMPAT_OPERANDS(__$S, $T)) {
    CLCOMPAT_WORDS(__$S);
    volatile __global uint *lock = locks + clcompat_lock_of_$S(number);
    uint zero = ((__global uint *)locks)[CLCOMPAT_LOCK_COUNT];
    uint pause = 0, failure = 1;
    ulong old = 0;
    while (failure != zero) {
        // Without a pause that grows, the attempts of a whole GPU would hold up each release.
        uint noise = pause;
        for (uint step = 0; step < pause; step++) noise = noise * noise + step;
        zero &= noise;
        pause = min(pause + pause / 8 + 8, CLCOMPAT_LONGEST_PAUSE);

        uint count = atomic_or(lock, 0u) & ~1u;
        CLCOMPAT_DEVICE_FENCE();
        old = (ulong)atomic_or(high, 0u) << 32 | atomic_or(low, 0u);
        ulong next = clcompat_next_$O_$T(old, expected, value);
        CLCOMPAT_DEVICE_FENCE();
        failure = atomic_cmpxchg(lock, count, count + (next != old)) ^ count;
        if (!failure && next != old) {
            clcompat_write_$W_$O_$S_$T(number, value, next);
            CLCOMPAT_DEVICE_FENCE();
            failure = atomic_xchg(lock, count + 2) ^ (count + 1);
        }
    }
    return as_$T(old);
}
