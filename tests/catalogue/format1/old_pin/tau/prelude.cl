#define TAU 6.2831853f
