// Forms that the portability cases lack. clang judges the type of every expression.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float wide __attribute__((ext_vector_type(8)));
typedef struct point { int x, y; struct point *next; } point, *points;
typedef union { uint bits; float real; struct { short low, high; }; } word;
typedef struct __attribute__((packed)) { char tag; int value; } tight;
typedef struct { char tag; int value __attribute__((aligned(16))); float3 v; } roomy;
#pragma pack(push, 2)
typedef struct { char tag; long value; } paired;
#pragma pack(pop)
enum small { ZERO, NEXT, BELOW = -4 };
enum large { HIGH = 0xFFFFFFFFu };
enum huge { TOP = 1L << 40, SIZE = sizeof(roomy) + __builtin_offsetof(word, high) + _Alignof(tight) };
enum folded { A = (uchar)300, B = -7 / 2, C = -7 % 2, D = 1 << 33, E = '\377', F = 'ab', G = (int)2.9f };
__constant point corners[] = {[2] = {.y = 1}, {3, 4}, [5 ... 6].x = 1};
__constant int flat[][2] = {1, 2, 3}, ends[] = {[3] = 1};
__constant char text[] = "a\x41\101" "é", braced[] = {"abc"};
_Static_assert(sizeof(flat) == 16, "two rows");

__attribute__((overloadable)) char pick(char c) { return c; }
__attribute__((overloadable)) int pick(int n) { return n; }
__attribute__((overloadable)) double pick(double d) { return d; }
__attribute__((overloadable)) float2 pick(float2 v) { return v; }
__attribute__((overloadable)) short pick(const int *p) { return *p; }
__attribute__((overloadable)) long pick(int *p) { return *p; }
__attribute__((overloadable)) ulong pick(__global int *p) { return *p; }
__attribute__((overloadable)) uchar pick(const volatile void *p) { return 0; }

int (*row(int (*rows)[4], int n))[4] { return rows + n; }

__kernel __attribute__((reqd_work_group_size(NEXT, 1, 1))) void k(
    __global int *out, __read_only image2d_t image, sampler_t sampler, half h, double d) {
    char c = 1; uchar4 bytes = (uchar4)(c, 2, (uchar2)(3)); bool truth = c;
    float f = 1; float4 v = (float4)(f); wide w = (wide)(v, v);
    int n = 0, grid[2][4] = {{0}}; const int fixed = 3; enum small e = NEXT;
    point p = {.x = 1}; points q = &p; word u = {.real = 2};
    __typeof(v.xy) two = v.lo; __typeof__(int *) at = &n; __auto_type copy = bytes.s01;

    n = sqrt(d) + (v < v).x + (bytes == bytes).y + !v.x + (!v).x + -c + ~bytes.x + (-bytes).x;
    n = (h + h) + (h + f) + (h * 2) + 1.0h + 0x1p3f + 1e3 + 4000000000 + 0xFFFFFFFF + 1ULL + 1lu;
    n = (c << 1L) + (bytes << 2).x + (truth + truth) + (e + 1) + (HIGH + 1) + TOP + (q - q);
    v = n ? v : 1; v = (v > 0) ? 1.f : 2.f; f = n ? c : f; at = n ? at : 0; n = n ?: 2;
    v.xy += 1; c *= f; n >>= c; q += 1; bytes <<= 1; n++, --c;
    n = w.s7 + w.hi.odd.y + v.xyz.hi.x + v[1] + 1[grid][2] + **row(grid, 1) + q->next->x + u.low;
    n = pick(c) + pick(truth) + pick((short)1) + pick(f) + pick(two).x + pick(e == e);
    n = pick(&fixed) + pick(&n) + pick(out) + pick(&f) + pick(grid[0]);
    n = ({ int inner = n; inner * 2L; }) + sizeof n + sizeof(int[3]) + vec_step(float3);
    n = (point){1, 2}.y + ((int[]){1, 2})[1] + _Generic(f, int: 1, float: 2L, default: 3u);
    n = __builtin_choose_expr(1, c, d) + __builtin_types_compatible_p(int, uint);
    v = __builtin_convertvector(bytes, float4) + __builtin_astype((int4)(1), float4);
    v = read_imagef(image, sampler, (int2)(0)) + vload4(0, &f) + fract(v, &v) + mix(v, v, 1);
    n = abs(c) + upsample(c, (uchar)c) + isnan(d) + isnan((double2)(d)).x + convert_int_sat_rte(f);
    int (^twice)(int) = ^(int x) { return 2 * x; };
    __asm__ volatile("" : "=r"(n) : "r"(n + 1));
    switch (n) { case ZERO: case 1 ... 3: n = twice(n); __attribute__((fallthrough)); default:; }
    __attribute__((opencl_unroll_hint(2))) for (int point = 0; point < 2; point++) n += point;
    again: do { if (n) goto again; else if (c) break; } while (0);
}

constant int3 splats[] = {1, 2.5f}, *constant after_splats = splats + sizeof splats / 16;

enum narrow : uchar { LOW = 1, NEXT_TO_LOW };
typedef enum : long { FAR = -1 } wide_enum;
int fixed_enums(enum narrow a, wide_enum b, __global const int (*const p)) { return a + b + LOW + *p; }

#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)
float by_pragma(float x) { return x; }
int by_pragma(int x) { return by_pragma(1.0f) + x; }
#pragma clang attribute pop
