#if defined(CLCOMPAT_DRIVER_ACME) && CLCOMPAT_DRIVER_VERSION >= 2005
#define CLCOMPAT_QUICK 1
#endif
//@ twice
CLCOMPAT_FUNCTION float twice(float clcompat_x) { return CLCOMPAT_FACTOR * clcompat_x; }
//@ thrice triple*
CLCOMPAT_FUNCTION float thrice(float clcompat_x) { return 3 * clcompat_x; }
