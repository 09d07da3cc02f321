#define __declspec(what) CLCOMPAT_DECLSPEC_##what
#define CLCOMPAT_DECLSPEC_align(bytes) __attribute__((__aligned__(bytes)))
