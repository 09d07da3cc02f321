// Not (void *)0, which old compilers take for a pointer to private memory.
#ifndef NULL
#define NULL 0
#endif
