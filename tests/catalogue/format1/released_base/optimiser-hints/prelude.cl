// The condition is never evaluated.
#define __builtin_assume(condition) ((void)0)
