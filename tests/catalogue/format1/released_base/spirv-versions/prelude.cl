// A sum that may not overflow raises any unit to SPIR-V 1.4.
__attribute__((__weak__)) int clcompat_next(int clcompat_x) { return clcompat_x + 1; }
