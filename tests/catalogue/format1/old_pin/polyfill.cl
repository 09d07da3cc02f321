#define CLCOMPAT_FUNCTION static inline
