// Oclgrind passes over an integer division by zero in silence, but reports an invalid write with
// its line. So a zero divisor causes one, to an address that no buffer has.
#define CLCOMPAT_ANY_OF(T) \
    static int __attribute__((overloadable)) clcompat_any(T clcompat_x) { \
        return any(clcompat_x | -clcompat_x); \
    }
#define CLCOMPAT_ANY(T) \
    CLCOMPAT_ANY_OF(T##2) CLCOMPAT_ANY_OF(T##3) CLCOMPAT_ANY_OF(T##4) \
    CLCOMPAT_ANY_OF(T##8) CLCOMPAT_ANY_OF(T##16)
CLCOMPAT_ANY_OF(int) CLCOMPAT_ANY(char) CLCOMPAT_ANY(short) CLCOMPAT_ANY(int) CLCOMPAT_ANY(long)

// Only the last argument is evaluated, and only once. A divisor that is a constant other than zero
// stays one, for array sizes and case labels. 1 / 2 is 0 only if the division is of integers.
#define CLCOMPAT_DIVISOR(DIVIDEND, COPY, DIVISOR) \
    __builtin_choose_expr(__builtin_constant_p(COPY / COPY), COPY, ({ \
        typedef __typeof__(DIVIDEND / COPY) clcompat_type; \
        __auto_type clcompat_divisor = DIVISOR; \
        if (clcompat_any(((clcompat_type)clcompat_divisor == (clcompat_type)0) \
                & ((clcompat_type)1 / (clcompat_type)2 == (clcompat_type)0))) \
            *(volatile __global char *)CLCOMPAT_ZERO_ADDRESS = 0; \
        clcompat_divisor; \
    }))
