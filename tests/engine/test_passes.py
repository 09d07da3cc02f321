"""Each pass, before and after. Numbers in the names that we make up are left out."""

import re

import pytest

from clcompat._analysis.fit import Fit
from clcompat._analysis.target import Target
from clcompat._catalogue.replacements import Replacement
from clcompat._language.errors import Unsound
from clcompat._language.source import SourceFile
from clcompat._language.tokens import tokenize
from clcompat._pipeline import PASSES
from clcompat._tools.sanitize.guard_divisors import guard_divisors

from ..language.reading import unit_of

TRANSFORMS = {registered.name: registered.transform for registered in PASSES}
TRANSFORMS["guard-divisors"] = guard_divisors
OVERLOAD = "__attribute__((overloadable))"
FIT = Fit("k", asked=(8, 1, 1), real=(4, 1, 1), local_room=0, constant_room=0)
INT = "kernel void k(global int *o)"
FLOAT = "kernel void k(global float *o)"

# For each pass: the names that it is given, the text before, and the text after.
CHANGED = {
    "drop-unused-functions": [
        (
            "",
            "int a(); int a() { return 1; } int b() { return a(); } int c() { return 3; }"
            "kernel void k(global int *o) { *o = sizeof c(); }",
            "int a(); int c() { return 3; } kernel void k(global int *o) { *o = sizeof c(); }",
        )
    ],
    "isolate-kernel": [
        (
            "",
            "kernel void other(void) {} kernel void k(void) {}",
            "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(void) {}",
        )
    ],
    "defer-kernels": [
        (
            "clcompat_hidden_local_memory",
            f"{INT} {{ local int s[9]; *o = *s; }}",
            "kernel void k(global int *o, __global char *clcompat_hidden_local_memory) {}",
        )
    ],
    "spill-constant-memory": [
        (
            "",
            f"constant int t[] = {{1, 2}}; {INT} {{ *o = t[*o]; }}",
            "typedef __global int t[2]; kernel void k(global int *o, __global uchar *clcompat_tables)"
            "{ *o = (*(t *)(clcompat_tables + 0))[*o]; }",
        )
    ],
    "spill-local-memory": [
        (
            "",
            f"{INT} {{ local int s[9]; barrier(1); *o = *s; }}",
            "kernel void k(global int *o, __global uchar *clcompat_slice, ulong clcompat_stride) {"
            "typedef __global int s[9]; barrier(CLK_GLOBAL_MEM_FENCE | (1));"
            "*o = *(*(s *)(clcompat_slice + 0)); }",
        )
    ],
    "fit-groups": [
        (
            "",
            f"{INT} {{ int x = *o; barrier(1); *o = x; }}",
            '#pragma clang diagnostic ignored "-Weverything"'
            "__attribute__((reqd_work_group_size(4, 1, 1)))"
            "kernel void k(global int *o, ulong4 clcompat_size) {"
            "uint clcompat_play = 0; ulong clcompat_turn = 0; int clcompat_x[1];"
            "long clcompat_choice = 0; int clcompat_exit = 0; {"
            "{ #pragma unroll for (uint clcompat_play = 0; clcompat_play < 2; clcompat_play++)"
            "{ { clcompat_x[0] = (*o); } } } barrier(1);"
            "{ #pragma unroll for (uint clcompat_play = 0; clcompat_play < 2; clcompat_play++)"
            "{ *o = clcompat_x[0]; } } } }",
        )
    ],
    "hide-null-reads": [
        (
            "",
            "int f(int n) { global int *p = 0; return n ? *p : 1; }",
            "int f(int n) { global int *p = ((__global void *)(get_local_id(0) &"
            "(get_work_dim() >> 2))); return n ? *p : 1; }",
        )
    ],
    "hide-zeros": [
        (
            "",
            "float f(float x) { return x * 0.f - 0.f; }",
            "float f(float x) { return x * ((get_work_dim() >> 2) ? 2 : (0.f)) - 0.f; }",
        )
    ],
    "keep-loop-results": [
        (
            "",
            f"{INT} {{ int j = get_global_id(0), x; while ((x = o[j])) j++; *o = x; }}",
            f"{INT} {{ int j = get_global_id(0), x;"
            "while (!(get_work_dim() >> 2) && ((x = o[j]))) j++; *o = x; }",
        )
    ],
    "keep-parity-loops-scalar": [
        (
            "",
            "void f(int *a, int n) { while (n--) a[n & 1]++; }",
            "void f(int *a, int n) { #pragma clang loop vectorize(disable) while (n--) a[n & 1]++; }",
        )
    ],
    "single-entry-loops": [
        (
            "",
            "void f(int n) { if (n) goto b; a: n++; b: if (n & 7) goto a; }",
            "void f(int n) { int clcompat_entry0 = 0; clcompat_entry0: ;"
            "switch (clcompat_entry0) { case 1: goto a; } if (n) goto b; a: n++;"
            "b: if (n & 7) { clcompat_entry0 = 1; goto clcompat_entry0; } }",
        )
    ],
    "copy-local-fields": [
        (
            "",
            "struct s { long a; }; void f(local struct s *p, struct s v) { *p = v; }",
            "struct s { long a; }; void f(local struct s *p, struct s v) {"
            "({ __typeof__(((void)0, (*p))) clcompat_stored_value = v;"
            "__typeof__(&(*p)) clcompat_stored_address = &(*p);"
            "(*clcompat_stored_address).a = clcompat_stored_value.a; clcompat_stored_value; }); }",
        )
    ],
    "constant-fence-flags": [
        (
            "",
            "void f(int n) { barrier(n); mem_fence(CLK_LOCAL_MEM_FENCE); }",
            "void f(int n) { barrier(((void)(n), CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE));"
            "mem_fence(CLK_LOCAL_MEM_FENCE); }",
        )
    ],
    "drop-idle-sub-group-sizes": [
        (
            "",
            f"__attribute__((intel_reqd_sub_group_size(8))) {INT} {{ *o = 1; }}",
            f"__attribute__(()) {INT} {{ *o = 1; }}",
        )
    ],
    "hide-choices": [
        (
            "",
            "float f(int c) { return c ? -1.0f : 0; } float g(int c) { return c ? 1.0f : 0; }",
            "float f(int c) { return c ? as_float((uint)(as_uint((float)(-1.0f))"
            " + (uint)(get_work_dim() >> 2))) : 0; } float g(int c) { return c ? 1.0f : 0; }",
        )
    ],
    "hide-merges": [
        (
            "",
            "uint f(uint x, uint y) { return x & ~7 | y & 7; }",
            "uint f(uint x, uint y) { return x & ~7 |"
            "as_uint((uint)(as_uint((uint)(y & 7)) + (uint)(get_work_dim() >> 2))); }",
        )
    ],
    "hinted-do-as-for": [
        (
            "",
            "void f(int n) { __attribute__((opencl_unroll_hint)) do n--; while (n); }",
            "void f(int n) { __attribute__((opencl_unroll_hint)) for (int clcompat_first_turn = 1;"
            " clcompat_first_turn || (n); clcompat_first_turn = 0) { n--; } }",
        )
    ],
    "keep-rounding": [
        (
            "",
            "int f(int n) { return (float)n; } int g(float x) { return x + 1; }",
            "int f(int n) { { float clcompat_idle = 0; clcompat_idle = clcompat_idle + 1;"
            "(void)clcompat_idle; } return (float)n; } int g(float x) { return x + 1; }",
        )
    ],
    "address-first-fields": [
        (
            "",
            "struct s { int a, b; }; int f(struct s *p) { return ((uint *)p)[1]; }",
            "struct s { int a, b; }; int f(struct s *p) {"
            "return ((uint *)((void *)((size_t)(p) + (get_work_dim() >> 2))))[1]; }",
        )
    ],
    "hide-private-casts": [
        (
            "",
            "void g(float *); float f(int a) { g((float *)&a); return *(float *)&a; }",
            "void g(float *); float f(int a) {"
            "g((float *)((__private void *)((size_t)(&a) + (get_work_dim() >> 2))));"
            "return *(float *)&a; }",
        )
    ],
    "flatten-chains": [
        (
            "",
            "void f(int x) {" + "".join(f"if (x == {n}) return;" for n in range(81)) + "}",
            "void f(int x) { { int clcompat_untaken_7 = 0;"
            + "".join(
                ("if (clcompat_untaken_7) { clcompat_untaken_7 = 0;" if start else "")
                + "".join(f"if (x == {n}) {{ return; }} else " for n in range(81)[start:][:10])
                + ("{ clcompat_untaken_7 = 1; }" if start < 80 else "{ }")
                + ("}" if start else "")
                for start in range(0, 81, 10)
            )
            + "} }",
        )
    ],
    "index-from-fields": [
        (
            "",
            "struct s { int a, b; }; int f(struct s v, int i) { return (&v.a)[i] + *&v.b; }",
            "struct s { int a, b; };"
            "int f(struct s v, int i) { return (((void)0, &v.a))[i] + *&v.b; }",
        )
    ],
    "repeat-loop-bodies": [
        (
            "",
            "kernel void k(global int *o) { for (; *o; o++) *o = 2; }",
            "kernel void k(global int *o) { for (; *o; o++) { { *o = 2; } o++; if (!(*o)) break; { *o = 2; } } }",
        )
    ],
    "check-loop-turns": [
        (
            "",
            "kernel void k(global int *o) { while (*o) if (--*o == 9) return; }",
            "kernel void k(global int *o, __global volatile unsigned int *clcompat_hidden_turns) {"
            "if (clcompat_hidden_turns && !clcompat_hidden_turns[0]) return;"
            "while (*o) if (--*o == 9) { goto clcompat_end_of_kernel; } clcompat_end_of_kernel: ;"
            "if (clcompat_hidden_turns) { unsigned int clcompat_turns = 0;"
            "do { clcompat_turns++; } while (clcompat_turns < clcompat_hidden_turns[0]);"
            "if (clcompat_turns < clcompat_hidden_turns[0]) clcompat_hidden_turns[1] = 1; } }",
        )
    ],
    "emulate-dot-product": [
        (
            "",
            "int f(char4 a, uchar4 b, float x) { return dot(a, b) + dot(x, x); }",
            "int f(char4 a, uchar4 b, float x) { return clcompat_dot_char_uchar_int(a, b) + dot(x, x); }",
        )
    ],
    "emulate-64-bit-atomics": [
        (
            "cl_khr_int64_base_atomics",
            "kernel void k(global long *o) { atom_inc(o); }",
            "kernel void k(global long *o) { clcompat_atom_inc_global_long(o); }",
        )
    ],
    "emulate-sub-groups": [
        (
            "",
            f"__attribute__((intel_reqd_sub_group_size(8))) {INT} {{"
            "if (get_sub_group_id()) return; *o = sub_group_reduce_add(1); }",
            f"typedef uint clcompat_word_t; __attribute__(()) {INT} {{"
            "__local clcompat_word_t clcompat_slots[1024]; int clcompat_on = 1;"
            "int clcompat_target = 0; { if (clcompat_get_sub_group_id(8u))"
            "{ clcompat_target = 0; clcompat_on = 0; goto clcompat_after2; } clcompat_after2: ; }"
            "int clcompat_value6 ="
            "clcompat_sub_group_reduce_add_int(clcompat_slots, 8u, clcompat_on, 1);"
            "if (clcompat_on) (void)(*o = clcompat_value6); }",
        )
    ],
    "complete-labels": [
        ("", "void f(int n) { a: int m; b: n++; c: }", "void f(int n) { a: ; int m; b: n++; c: ; }")
    ],
    "declare-functions": [
        (
            "",
            "int f() { return g(1) + h(2); } int g(float x) { return x; } float h(int n) { return n; }",
            "int g(float x); int f() { return g(1) + h(2); } int g(float x) { return x; }"
            "float h(int n) { return n; }",
        )
    ],
    "drop-const-members": [
        (
            "",
            "struct A { const int n, *p; int *const q; }; struct B { struct A a; };"
            "struct C { const int n; }; void f(struct B x, struct B y) { x = y; }",
            "struct A { int n; const int *p; int *q; }; struct B { struct A a; };"
            "struct C { const int n; }; void f(struct B x, struct B y) { x = y; }",
        )
    ],
    "drop-empty-arrays": [
        (
            "",
            "struct A { char c; long t[0]; }; long f(global struct A *a) { int u[0];"
            "return a->t[1] + sizeof u; }",
            "struct __attribute__((__aligned__(8))) A { char c; ; }; long f(global struct A *a) {"
            "int u[1]; return ((__global long *)((__global char *)(a) + 8))[1] + ((size_t)0); }",
        )
    ],
    "drop-empty-assembly": [
        (
            "",
            'void f(int n) { asm("" : "+r"(n)); asm("" : "=r"(n) : "0"(n)); asm("nop"); }',
            'void f(int n) { ; asm("" : "=r"(n) : "0"(n)); asm("nop"); }',
        )
    ],
    "drop-forced-inlining": [
        (
            "",
            "void flatten() __attribute__((__always_inline__, unused)); __attribute__((flatten)) void f();",
            "void flatten() __attribute__((, unused)); __attribute__(()) void f();",
        )
    ],
    "inline-odd-calls": [
        (
            "",
            "struct s { int3 v; }; void f(struct s *p) __attribute__((noinline)); void f(struct s *p) {} void g(int4 v) { f(0); }",
            "struct s { int3 v; }; void f(struct s *p) __attribute__(()); __attribute__((__always_inline__)) void f(struct s *p) {} void g(int4 v) { f(0); }",
        )
    ],
    "move-null-pointers": [
        (
            "",
            "int f(private int *p) { return p ? 1 : p == 0; }",
            "int f(private int *p) { return ((p) != clcompat_null_private()) ? 1 : p == clcompat_null_private(); }",
        )
    ],
    "split-local-accesses": [
        (
            "",
            "struct __attribute__((packed)) s { char c; int n; }; int f(local struct s *p, global struct s *q) { return p->n + p->c + q->n; }",
            "__attribute__((__internal_linkage__)) int clcompat_load_int_local(const volatile __local void *a) { return as_int(vload4(0, clcompat_bytes_local(a))); } struct __attribute__((packed)) s { char c; int n; }; int f(local struct s *p, global struct s *q) { return (clcompat_load_int_local(&p->n)) + p->c + q->n; }",
        )
    ],
    "split-accesses": [
        (
            "",
            "struct s { char a, b; }; void f(local struct s *p, global struct s *q) { *p = *q; q[1] = *q; }",
            "__attribute__((__internal_linkage__)) __local void *clcompat_copy_2_local_global(const volatile __local void *a, const volatile __global void *b) { __local uchar *to = clcompat_bytes_local(a); __global uchar *from = clcompat_bytes_global(b); vstore2(vload2(0, from + 0), 0, to + 0); return to; } struct s { char a, b; }; void f(local struct s *p, global struct s *q) { clcompat_copy_2_local_global(&(*p), &(*q)); q[1] = *q; }",
        )
    ],
    "replace-sync-built-ins": [
        (
            "",
            "int f(local int *p) { __sync_synchronize(); return __sync_add_and_fetch(p, 2); }",
            "int f(local int *p) { clcompat_sync_fence(); return clcompat_sync_new_add_own_local_int((volatile __local int *)(p), 2); }",
        )
    ],
    "round-longs-once": [
        (
            "",
            "float f(long n, int m) { return (float)n + (float)(long)m; }",
            "float f(long n, int m) { return (float)clcompat_exact_in_double((n)) + (float)(long)m; }",
        )
    ],
    "keep-in-step": [
        (
            "",
            "kernel void k(local int *s, global int *o) { s[get_local_id(0)] = 1; *o = s[40]; }",
            "kernel void k(local int *s, global int *o) { s[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *o = s[40]; }",
        )
    ],
    "gather-at-barriers": [
        (
            "",
            "kernel void k() { if (get_local_id(0)) return; barrier(1); }",
            "kernel void k() { int clcompat_item_on = 1; int clcompat_item_target = 0; { if (get_local_id(0)) { clcompat_item_target = 0; clcompat_item_on = 0; goto clcompat_item_after2; } clcompat_item_after2: ; } barrier(1); if (clcompat_item_on) (void)(((void)0)); }",
        )
    ],
    "hide-negations": [
        (
            "",
            "kernel void k(global float *o, float c) { barrier(1); *o = c - o[get_local_id(0)] * c - -c; }",
            "kernel void k(global float *o, float c) { barrier(1); *o = c + clcompat_negated_float_uint_32(o[get_local_id(0)]) * c - -c; }",
        )
    ],
    "choose-by-table": [
        (
            "",
            "global int t[2]; int f(int n) { return _Generic(&t[0], global int *: 1, default: 2) + _Generic(n, default: 3) + _Generic(-n, default: 4); }",
            "global int t[2]; int f(int n) { return (1) + (3) + _Generic(-n, default: 4); }",
        )
    ],
    "narrow-constants": [
        (
            "",
            "float f(float x) { return x * 1.0; }",
            "float f(float x) { return x * ((float)1.0); }",
        )
    ],
    "offsets-from-null": [
        (
            "",
            "struct s { int x, *p; }; int f() { return (int)&((struct s *)0)->p + (int)(struct s *)0; }",
            "struct s { int x, *p; }; int f() { return (int)((size_t)(&((struct s *)4096)->p) - 4096) + (int)(struct s *)0; }",
        )
    ],
    "drop-kernel-inline": [
        (
            "",
            "inline void f() {} inline kernel void k() {}",
            "inline void f() {} kernel void k() {}",
        )
    ],
    "copy-struct-arguments": [
        (
            "",
            "struct A { int n; }; int f(struct A a, struct A b) { return a.n += b.n; }"
            "int g(struct A a) { return f(a, a); }",
            "struct A { int n; }; int f(struct A clcompat_a, struct A b) {"
            "__typeof__(clcompat_a) a = clcompat_a; return a.n += b.n; }"
            "int g(struct A a) { return f(a, a); }",
        )
    ],
    "fence-struct-copies": [
        (
            "",
            "struct A { int n; }; void f() { struct A a = {1}, b = a, c = b; a.n = 2; }",
            "struct A { int n; }; void f() { struct A a = {1}, b = ((get_work_dim() ? (void)0 :"
            "(void)(*(volatile __global int *)0 = 0)), a), c = b; a.n = 2; }",
        )
    ],
    "inline-image-helpers": [
        (
            "",
            "void f(image2d_t m) {} kernel void k(image2d_t a, image2d_t b) { f(b); }",
            "__attribute__((__always_inline__)) void f(image2d_t m) {}"
            "kernel void k(image2d_t a, image2d_t b) { f(b); }",
        ),
    ],
    "nearest-samplers": [
        (
            "",
            "kernel void k(image2d_t m, sampler_t s) { read_imagei(m, s, (int2)0); }",
            "kernel void k(image2d_t m, sampler_t s, sampler_t clcompat_nearest_sampler_1_1_k)"
            "{ read_imagei(m, clcompat_nearest_sampler_1_1_k, (int2)0); }",
        ),
    ],
    "complete-samplers": [
        (
            "",
            "const sampler_t s = CLK_ADDRESS_CLAMP, t = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;",
            "const sampler_t s = ((CLK_ADDRESS_CLAMP) | CLK_FILTER_NEAREST),"
            "t = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;",
        ),
        (
            "",
            "enum { E = CLK_ADDRESS_CLAMP }; const sampler_t s = 0, t = E | (0 ? CLK_FILTER_LINEAR : 0);",
            "enum { E = CLK_ADDRESS_CLAMP }; const sampler_t s = ((0) | CLK_FILTER_NEAREST),"
            "t = ((E | (0 ? CLK_FILTER_LINEAR : 0)) | CLK_FILTER_NEAREST);",
        ),
    ],
    "replace-built-ins": [
        (
            "",
            "int2 f(int2 v) { return max(v, 1) + max(v, v); }",
            '#pragma clang diagnostic push #pragma clang diagnostic ignored "-Weverything"'
            "static __inline__ int2 clcompat_right_max_int2_int(int2 a, int b) { return max(a, (int2)b); }"
            "#pragma clang diagnostic pop int2 f(int2 v) { return clcompat_right_max_int2_int(v, 1) + max(v, v); }",
        ),
        (
            "",
            "int f(int4 v) { return max(v.xyz, 1).x; }",
            '#pragma clang diagnostic push #pragma clang diagnostic ignored "-Weverything"'
            "static __inline__ __attribute__((__always_inline__))"
            "int3 clcompat_right_max_int3_int(int3 a, int b) { return max(a, (int3)b); }"
            "#pragma clang diagnostic pop int f(int4 v) { return clcompat_right_max_int3_int(v.xyz, 1).x; }",
        ),
    ],
    "drop-pragmas": [
        (
            "cl_a",
            "#pragma OPENCL EXTENSION cl_a : enable\n#pragma OPENCL EXTENSION cl_b : enable\nint f();",
            "#pragma OPENCL EXTENSION cl_b : enable\nint f();",
        )
    ],
    "drop-access-qualifiers": [
        (
            "",
            "typedef image2d_t I; void f(read_only I i, write_only int *read_only p);",
            "typedef image2d_t I; void f(read_only I i, int *p);",
        )
    ],
    "plain-size-arguments": [
        (
            "",
            "typedef size_t N; void f(size_t n); kernel void k(N n, global size_t *p) {}",
            "typedef size_t N; void f(size_t n); kernel void k(__SIZE_TYPE__ n, global size_t *p) {}",
        )
    ],
    "pointer-parameters": [
        (
            "",
            "void f(int p[2], constant int t[4][8], local int r[static restrict 2], global int [3],"
            " global int *q[2]);",
            "void f(int p[2], constant int (*t)[8], local int (*restrict r), global int (*),"
            " global int *q[2]);",
        ),
        (
            "",
            "typedef int A[2][3] __attribute__((aligned(16))); typedef const A B;"
            " void f(A a, constant B b, local A);",
            "typedef int A[2][3] __attribute__((aligned(16))); typedef int clcompat_A[3];"
            " typedef const A B; typedef const clcompat_A clcompat_B;"
            " void f(A a, constant clcompat_B *b, local clcompat_A *);",
        ),
        (
            "",
            "typedef local struct { int n; } S[2]; void f(S s);",
            "typedef local struct clcompat_ { int n; } S[2];"
            " typedef local struct clcompat_ clcompat_S; void f(clcompat_S *s);",
        ),
    ],
    "pad-three-vectors": [
        (
            "",
            "constant int3 t[] = {1, 2}; int f(int i) { return t[i].x; }",
            "constant int3 t[] = {[1] = {}}; "
            "__constant int4 clcompat_t[2] = {(int4)((int3)(1), 0), (int4)((int3)(2), 0),}; "
            "int f(int i) { return (*(__typeof__(t) *)&clcompat_t)[i].x; }",
        ),
        (
            "",
            "void f() { int3 zeros[2] = {0}, t[] = {1, 2}; }",
            "void f() { int3 zeros[2] = {0}, "
            "t[] = {((void)get_work_dim(), 1), ((void)get_work_dim(), 2)}; }",
        ),
    ],
    "compare-unsigned": [
        (
            "",
            "int f(int n, global long *p) { long x = n; return (x < 3) + (*p < 3) + (x < *p); }",
            "int f(int n, global long *p) { long x = n; return ((as_ulong((long)(x)) ^ "
            "0x8000000000000000UL) < (as_ulong((long)(3)) ^ 0x8000000000000000UL)) "
            "+ (*p < 3) + (x < *p); }",
        ),
        (
            "",
            "int f(int n) { return any((long)n); }",
            "int f(int n) { return any((((long)n) ^ (long)(get_work_dim() >> 2))); }",
        ),
    ],
    "fill-packed-structs": [
        (
            "",
            "struct __attribute__((packed)) P { char c; int n; }; void f() { struct P p = {1}, z = {0}; }",
            "struct __attribute__((packed)) P { char c; int n; }; "
            "void f() { struct P p = {((void)get_work_dim(), 1)}, z = {0}; }",
        )
    ],
    "zero-unset-offers": [
        (
            "",
            "int g(int n) { int a; if (n) a = 1; return a; } int h(int x) { return "
            "sub_group_shuffle(x, 0); } int f(int n) { int b[2], c, set, other; "
            "if (n) set = 1; else { set = 2; } "
            "if (n) b[0] = other = 1; while (n--) c = 2; int d = c; return h(g(n) + b[0] + d + set); }",
            "int g(int n) { int a = 0; if (n) a = 1; return a; } int h(int x) { return "
            "sub_group_shuffle(x, 0); } int f(int n) { int b[2] = {0}, c = 0, set, other = 0; "
            "if (n) set = 1; else { set = 2; } "
            "if (n) b[0] = other = 1; while (n--) c = 2; int d = c; return h(g(n) + b[0] + d + set); }",
        )
    ],
    "store-before-as": [
        (
            "",
            "char4 f(int n) { return as_char4(n) + as_char4(7); }",
            "char4 f(int n) { return as_char4(n) + as_char4(({ int clcompat_bits = 7; clcompat_bits; })); }",
        )
    ],
    "type-space-casts": [
        (
            "",
            "int f(int *p) { return to_local(p) ? to_local(p)[1] : 0; }",
            "int f(int *p) { return to_local(p) ? "
            "((__typeof__(((void)0, *(p))) __local *)to_local(p))[1] : 0; }",
        )
    ],
    "demote-double": [
        (
            "",
            "float f(int n) { double2 d = convert_double2((int2)n); return d.x * DBL_EPSILON; }",
            "float f(int n) { float2 d = convert_float2((int2)n); return d.x * FLT_EPSILON; }",
        )
    ],
    "resolve-overloads": [
        (
            "",
            "float f(float x) { return fmax(x, 1.0); }",
            "float f(float x) { return fmax(x, 1.0f); }",
        ),
        (
            "",
            "double f(int n) { return sqrt(n); }",
            "double f(int n) { return sqrt((double)(n)); }",
        ),
        (
            "",
            "float2 f(float2 v, float x) { return v * (pow(fmin(x, M_PI), 2.0) / 3.0); }",
            "float2 f(float2 v, float x) { return v * (float)((pow(fmin(x, (float)(M_PI)), 2.0f) / 3.0)); }",
        ),
        (
            "",
            "int f(int n, uint u) { return mul24(n, u); }",
            "int f(int n, uint u) { return ((uint)(n) * (uint)(u)); }",
        ),
    ],
    "plain-calls": [
        ("", "float f(float x) { return ((sin))(x); }", "float f(float x) { return sin(x); }")
    ],
    "own-names": [
        (
            "any",
            f"{OVERLOAD} int any(bool b); {OVERLOAD} int any(bool b) {{ return b; }}"
            "int f(char c, bool b) { return any(c) + any(b); }",
            f"{OVERLOAD} int clcompat_own_any(bool b); {OVERLOAD} int clcompat_own_any(bool b) {{ return b; }}"
            "int f(char c, bool b) { return any(c) + clcompat_own_any(b); }",
        ),
        (
            "M_PI step",
            "float f(float M_PI, float step) { return M_PI * step; } float g() { return M_PI; }",
            "float f(float clcompat_own_M_PI, float step) { return clcompat_own_M_PI * step; }"
            "float g() { return M_PI; }",
        ),
    ],
    "narrow-long-long": [
        (
            "",
            "ulong f(ulong x) { return x * 3ULL; }",
            "ulong f(ulong x) { return (ulong)(x) * (ulong)(3ULL); }",
        ),
        (
            "",
            "int f(int n) { long long s = n; return s < 0; }",
            "int f(int n) { ulong s = (ulong)(n); return (long)(s) < (long)(0); }",
        ),
    ],
    "fill-byte-arrays": [
        (
            "",
            'void f(int get_work_dim) { struct { char s[2]; int n; } t[] = {"", 0}; }',
            "void f(int clcompat_get_work_dim) { struct { char s[2]; int n; } t[] ="
            "{((void)get_work_dim(), '\\0'), '\\0', 0}; }",
        ),
        (
            "",
            'void f() { char t[] = "a"; uchar u[2] = {0, 1}, z[2] = {0}; int n[1] = {1}; }',
            "void f() { char t[] = {((void)get_work_dim(), '\\141'), '\\0'};"
            "uchar u[2] = {((void)get_work_dim(), 0), 1}, z[2] = {0}; int n[1] = {1}; }",
        ),
    ],
    "whole-masks": [
        (
            "",
            "int2 f(int abs) { return (int2)abs > 1; }",
            "int2 f(int clcompat_abs) { return (-as_int2(abs((int2)clcompat_abs > 1))); }",
        ),
        (
            "",
            "void f(global int2 *p, int n) { int2 v = n; p[0] = v > 1; p[1] = p[0] > v; }",
            "void f(global int2 *p, int n) { int2 v = n; p[0] = (-as_int2(abs(v > 1))); p[1] = p[0] > v; }",
        ),
    ],
    "hoist-locals": [
        (
            "",
            f"{INT} {{ if (*o) {{ const int n = 2; local int t[n], u; t[0] = u; }} }}",
            f"{INT} {{ local int clcompat_t[((int)2UL)]; local int clcompat_u;"
            "if (*o) { const int n = 2; ; clcompat_t[0] = clcompat_u; } }",
        ),
        (
            "",
            f"int f() {{ local int t[2]; return t[1]; }} {INT} {{ *o = f(); }}",
            "typedef local int clcompat_t[2];"
            "int f(__local void *clcompat_t) { ; return (*(clcompat_t *)clcompat_t)[1]; }"
            f"{INT} {{ clcompat_t clcompat_t; __local void *clcompat_t = (__local void *)&clcompat_t;"
            "*o = f(clcompat_t); }",
        ),
    ],
    "constant-globals": [
        (
            "",
            "const int a = 1; int b = 2, c = 3; int f() { return a + b + c++; }",
            "__constant const int a = 1; __constant int b = 2; int c = 3; int f() { return a + b + c++; }",
        ),
        (
            "",
            "int f(int n) { enum { A = 3 }; static const int t[] = {A}; return t[n] + A; }",
            "enum clcompat_ { clcompat_A = 3 }; __constant const int clcompat_t[] = {clcompat_A};"
            "int f(int n) { ; ; return clcompat_t[n] + clcompat_A; }",
        ),
        (
            "",
            f"global const int t[] = {{1}}; int at(global const int *p) {{ return *p; }} {INT} {{ *o = at(t); }}",
            "__constant const int t[] = {1}; int clcompat_at(__constant const int *p) { return *p; }"
            f"{INT} {{ *o = clcompat_at(t); }}",
        ),
    ],
    "specialise-pointers": [
        (
            "",
            "struct R { int n; } unused(int *p) {} kernel void k() { struct R r; }",
            "struct R { int n; }; kernel void k() { struct R r; }",
        ),
        (
            "",
            f"int at(int *p) {{ return *p; }} {INT} {{ int n = at(o); *o = at(&n); }}",
            "int clcompat_at(__global int *p) { return *p; } int at(__private int *p) { return *p; }"
            f"{INT} {{ int n = clcompat_at(o); *o = at(&n); }}",
        ),
        (
            "",
            f"typedef struct {{ int n; }} (*R)[2]; {INT} {{ R r = (R)o; }}",
            "typedef struct clcompat_ { int n; } (*R)[2]; __global typedef struct clcompat_ (*clcompat_R)[2];"
            f"{INT} {{ clcompat_R r = (clcompat_R)o; }}",
        ),
        (
            "",
            f"{INT} {{\n#pragma unroll\nfor (int *p = o, n = 0; n < 2; n++) p[n] = p == &n; }}",
            f"{INT} {{ {{ __global int *p = o; int n = 0;\n#pragma unroll\n"
            "for (; n < 2; n++) p[n] = ((!(p) & !(&n))); } }",
        ),
    ],
    "pass-scratch": [
        (
            "work_group_any",
            f"int f(void) {{ return work_group_any(1); }} {INT} {{ *o = f(); }}",
            "int f(__local clcompat_scratch_t *clcompat_scratch) { return work_group_any(1); }"
            f"{INT} {{ __local clcompat_scratch_t clcompat_scratch[CLCOMPAT_SCRATCH_SLOTS];"
            "*o = f(clcompat_scratch); }",
        )
    ],
    "static-inline": [
        (
            "",
            "extern inline int f() { return 1; } int g(); inline int g() { return 2; }",
            "static inline int f() { return 1; } int g(); inline int g() { return 2; }",
        )
    ],
    "spell-opaque-arguments": [
        (
            "",
            "typedef write_only image2d_t W; typedef image3d_t I; typedef sampler_t S;"
            "void f(S s); kernel void k(W a, read_only I b, const S c, __typeof__(c) d, sampler_t e) {}",
            "typedef write_only image2d_t W; typedef image3d_t I; typedef sampler_t S;"
            "void f(S s); kernel void k(__write_only image2d_t a, read_only image3d_t b,"
            "const sampler_t c, sampler_t d, sampler_t e) {}",
        )
    ],
    "static-sampler-helpers": [
        (
            "",
            "void f(sampler_t s) {} kernel void k(sampler_t s) {}",
            "static void f(sampler_t s) {} kernel void k(sampler_t s) {}",
        )
    ],
    "inline-group-calls": [
        (
            "",
            "void f() { barrier(1); } void g() { f(); } kernel void k() { g(); }",
            "void f() { barrier(1); } __attribute__((__always_inline__)) void g() { f(); } kernel void k() { g(); }",
        )
    ],
    "lift-barriers": [
        (
            "",
            "kernel void k(int n) { if (n) { barrier(1); if (get_local_id(0)) return; } }",
            "kernel void k(int n) { if (((void)get_local_id(0), (n))) { barrier(1); if (get_local_id(0)) return; } }",
        )
    ],
    "widen-atomics": [
        (
            "",
            "void f(global long *p, global int *q) { atomic_add(p, 1); atomic_inc(q); }",
            "void f(global long *p, global int *q) { atom_add(p, 1); atomic_inc(q); }",
        )
    ],
    "keep-private-memory": [
        (
            "",
            "int f() { return 1; } kernel void j() { barrier(1); int a = f(); a++; } kernel void k() { barrier(1); int a = f(); }",
            "int f() { return 1; } kernel void j() { barrier(1); int a = f(); a++; } kernel void k() { if (get_work_dim() > 3) { int clcompat_kept[2]; barrier(CLK_LOCAL_MEM_FENCE); clcompat_kept[get_local_id(0) & 1] = 0; if (clcompat_kept[get_local_id(1) & 1]) mem_fence(CLK_GLOBAL_MEM_FENCE); } barrier(1); int a = f(); }",
        )
    ],
    "start-every-work-item": [
        (
            "",
            "kernel void k(global int *o) { if (get_local_id(0)) *o = get_sub_group_id(); }",
            "kernel void k(global int *o) { volatile int clcompat_started = 0; if (get_local_id(0)) *o = get_sub_group_id(); }",
        )
    ],
    "keep-kernel-names": [
        (
            "step",
            "kernel void step() {}",
            'kernel void\n#pragma push_macro("step")\n#undef step\nstep\n#pragma pop_macro("step")\n() {}',
        )
    ],
    "guard-divisors": [
        (
            "",
            "int f(int a, char b) { return a / b + a / 2 + 1.f / b; }",
            "int f(int a, char b) { return a / ({ int clcompat_divisor = (b);"
            "if (clcompat_divisor == (int)0) CLCOMPAT_ZERO_DIVISOR; clcompat_divisor; })"
            "+ a / 2 + 1.f / b; }",
        )
    ],
}

REFUSED = [
    (
        "single-entry-loops",
        "void f(int n) { if (n) goto in; while (n--) { barrier(0); in: ; } }",
        "Enter each loop at its start",
    ),
    (
        "drop-const-members",
        "struct A { const int n; }; void f(struct A a, struct A b) { a = b; a.n = 1; }",
        "n is const",
    ),
    ("drop-empty-arrays", "struct A { char c; long t[0]; char d; };", "cannot be taken out"),
    ("demote-double", "kernel void k(global double *p) {}", "layout"),
    ("demote-double", "ulong f(double d) { return as_ulong(d); }", "bytes of a double"),
    ("narrow-long-long", "ulong f(ulong x) { return x * x * 1ULL * x >> 64; }", "128 bits"),
    (
        "narrow-long-long",
        "typedef struct { long long n; } S; int f(S s) { return s.n; }",
        "128 bits",
    ),
    ("hoist-locals", "kernel void k() { { local int n = 1; } }", "initialiser"),
    ("hoist-locals", "kernel void k(int n) { { local int t[n]; } }", "moved away from 'n'"),
    (
        "own-names",
        f"{OVERLOAD} int abs(bool b) {{ return b; }} int f() {{ return abs(WHAT); }}",
        "cannot tell",
    ),
    ("specialise-pointers", f"{INT} {{ int n, *p = *o ? o : &n; }}", "__global memory at times"),
    (
        "specialise-pointers",
        'kernel void k(ulong a) { __asm__(""); *(int *)a = 1; }',
        "give this pointer",
    ),
    ("specialise-pointers", f"{INT} {{ int *p; *(long *)&p = 4; *p = *o; }}", "own bytes"),
    (
        "specialise-pointers",
        f"int f(int *p) {{ static int n; return *p = n++; }} {INT} {{ int m; f(o); f(&m); }}",
        "cannot share",
    ),
    (
        "constant-globals",
        "const int t[1] = {1}; kernel void k(local int *l) { async_work_group_copy(l, t, 1, 0); }",
        "needs __global",
    ),
]

LEFT_ALONE = [
    (
        "single-entry-loops",
        "void f(int n) { while (n--) { if (n & 1) goto a; b: barrier(0); } return; a: goto b; }",
    ),
    ("hide-null-reads", "int f(global int *p) { return p ? *p : 1; } int g() { return f(0); }"),
    ("hide-merges", "uint f(uint x, uint y, uint z) { return x & y | ~x & z; }"),
    ("hide-merges", "uint f(uint x, uint y) { return x & 255 | y << 8 & 0xff00; }"),
    ("hide-merges", "int f(int i, int j) { return i / 16 * 17 + j % 16; }"),
    ("hide-zeros", "float f(float *a) { float s = 0; for (int j = 0; j < 4; j++) s += j * a[j]; }"),
    ("keep-parity-loops-scalar", "void f(int *a, int n, int i) { while (n--) a[i & 1] += n & 1; }"),
    ("keep-parity-loops-scalar", "void f(int *a, int n) { while (n--) a[n & 3]++; }"),
    ("single-entry-loops", "void f(int n) { a: if (n & 1) goto b; if (n--) goto a; b: ; }"),
    (
        "move-null-pointers",
        "struct s { global int *p; }; int f() { struct s v = {0}; return !v.p; }",
    ),
    (
        "split-accesses",
        "struct s { int a; char b; }; int f(local struct s *p) { struct s v = *p; return v.b; }",
    ),
    ("split-accesses", "uint f(float x) { uint n; __builtin_memcpy(&n, &x, 4); return n; }"),
    ("hide-negations", "kernel void k(global float *o) { o[0] = -o[get_local_id(0)]; }"),
    ("complete-samplers", "enum { E = CLK_FILTER_LINEAR }; const sampler_t s = E, t = 0x12;"),
    ("drop-empty-assembly", 'void f(int n) { if (n) goto a; if (0) { a: asm("nop"); } }'),
    ("drop-empty-assembly", 'void f(int n) { if (n) return; asm("nop"); asm("" :: "r"(n++)); }'),
    ("resolve-overloads", "uchar4 f(uchar4 v, int n) { return v / n; }"),
    (
        "copy-struct-arguments",
        "struct A { int n; }; void f(struct A a, int *p) { *p = a.n; } void g(struct A a) { int n; f(a, &n); }",
    ),
    ("resolve-overloads", "double f(double d, float x) { return fmax(d, 1.0) + fmax(x, 1); }"),
    ("narrow-long-long", "ulong f(ulong x) { return x + (ulong)((1ULL << 100) >> 90); }"),
    (
        "constant-globals",
        "int n[1]; void f() { *(global int *)(size_t)n = 1; } kernel void k() { f(); }",
    ),
    ("constant-globals", "int n[4]; kernel void k() { vstore4((int4)1, 0, n); }"),
    ("specialise-pointers", f"{INT} {{ global int *p = o; *p = 1; }}"),
    ("hoist-locals", "kernel void k() { local int t[2]; { local int *p = t; } }"),
]


def run(name, source, names="work_group_any abs"):
    unit = unit_of(source, single_constants=name == "narrow-constants")
    assert not unit.problems
    replacement = Replacement(re.compile(r"max\(\w+\d, int\)"), "return $name(a, ($G)b);")
    target = Target(frozenset(names.split()), repairing=True, replacements=(replacement,), fit=FIT)
    return unit, TRANSFORMS[name](unit, target)


def texts(text):
    return [token.text for token in tokenize(SourceFile("", text))]


@pytest.mark.parametrize(
    ("name", "names", "before", "after"),
    [(name, *case) for name, cases in CHANGED.items() for case in cases],
)
def test_rewrites(name, names, before, after):
    result = run(name, before, names)[1]
    printed = re.sub(r"clcompat_(\d+_)+", "clcompat_", " ".join(it.text for it in result.tokens))
    assert " ".join(texts(printed)) == " ".join(texts(after))
    assert not result.problems


@pytest.mark.parametrize(("name", "source", "reason"), REFUSED)
def test_refuses_with_place_and_reason(name, source, reason):
    with pytest.raises(Unsound, match=rf"^k\.cl:1:\d+: .*{reason}"):
        run(name, source)


@pytest.mark.parametrize(("name", "source"), LEFT_ALONE)
def test_leaves_alone(name, source):
    unit, result = run(name, source)
    assert result is unit


def test_every_pass_is_registered_and_shown_here():
    assert set(CHANGED) == set(TRANSFORMS)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "constant-globals",
            "constant int n = 1; static constant int *p; static constant int *p = &n;",
        ),
        (
            "drop-kernel-inline",
            "inline kernel void a(), b(); kernel void a() {} kernel void b() {}",
        ),
        ("guard-divisors", "int f(int n, int any) { return n / any; }"),
        (
            "hoist-locals",
            "kernel void k(int x) { const int n = sizeof x; { local __typeof__(int[n]) a, b; } }",
        ),
        (
            "inline-odd-calls",
            "__attribute__((noinline)) int3 f(), g(); int3 f() { return 1; } int3 g() { return f(); } kernel void k() { g(); }",
        ),
        (
            "narrow-long-long",
            "typedef long long wide; kernel void k(global int *o) { wide a = *o, b = 2; *o = a + b; }",
        ),
    ],
)
def test_what_two_declarations_share_is_changed_once(name, source):
    unit, result = run(name, source)
    assert result is not unit
    assert not result.problems


def test_a_local_variable_is_not_moved_away_from_one_that_gives_its_type():
    source = "int f() { local int a[4]; local __typeof__(a) c; return a[0] + c[0]; }"
    with pytest.raises(Unsound, match="'c' cannot be moved away from 'a'"):
        run("hoist-locals", source)


def test_an_offset_that_is_cast_twice_is_corrected_once():
    source = (
        "struct s { int a, b; }; size_t f() { return (size_t)(char *)(size_t)&((struct s *)0)->b; }"
    )
    assert [token.text for token in run("offsets-from-null", source)[1].tokens].count("4096") == 2
