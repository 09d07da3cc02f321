// A declaration hides the compiler's own, so those for 32 bits are repeated.
#define CLCOMPAT_ATOM_IN(SPACE, NAME, T, REST...) \
    __attribute__((__overloadable__)) T NAME(volatile SPACE T *, REST);
#define CLCOMPAT_ATOM_OF(REST...) CLCOMPAT_ATOM_IN(__global, REST) CLCOMPAT_ATOM_IN(__local, REST)
#define CLCOMPAT_ATOM(NAME) \
    CLCOMPAT_ATOM_OF(NAME, int, int) CLCOMPAT_ATOM_OF(NAME, uint, uint) \
    CLCOMPAT_ATOM_OF(NAME, long, long) CLCOMPAT_ATOM_OF(NAME, ulong, ulong)

//@ atom_cmpxchg
CLCOMPAT_ATOM_OF(atom_cmpxchg, int, int, int) CLCOMPAT_ATOM_OF(atom_cmpxchg, uint, uint, uint)
CLCOMPAT_ATOM_OF(atom_cmpxchg, long, long, long) CLCOMPAT_ATOM_OF(atom_cmpxchg, ulong, ulong, ulong)
//@ atom_xchg
CLCOMPAT_ATOM(atom_xchg)
//@ atom_add
CLCOMPAT_ATOM(atom_add)
//@ atom_sub
CLCOMPAT_ATOM(atom_sub)
//@ atom_and
CLCOMPAT_ATOM(atom_and)
//@ atom_or
CLCOMPAT_ATOM(atom_or)
//@ atom_xor
CLCOMPAT_ATOM(atom_xor)
//@ atom_min
CLCOMPAT_ATOM(atom_min)
//@ atom_max
CLCOMPAT_ATOM(atom_max)
