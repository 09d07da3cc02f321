// On rusticl 22 the error yields to nothing milder.
#ifdef CLCOMPAT_DRIVER_RUSTICL
#pragma clang diagnostic ignored "-Wint-conversion"
#else
#pragma clang diagnostic warning "-Wint-conversion"
#endif
