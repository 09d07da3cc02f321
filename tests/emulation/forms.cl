// Each KEEP is one result. `real` is double or half, and `bits` and `bytes` have its size.
#pragma OPENCL FP_CONTRACT OFF
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(real, 2) real2;
typedef JOIN(real, 3) real3;
typedef JOIN(real, 4) real4;
typedef JOIN(real, 8) real8;
typedef JOIN(real, 16) real16;
#define OVERLOAD __attribute__((overloadable))
#define KEEP(x) { real kept = (x); *out++ = __LINE__; *out++ = JOIN(as_, bits)(kept); }
#define KEEP_WHOLE(x) { long kept = (x); *out++ = __LINE__; *out++ = kept; }
#define FORMS(name) __kernel void name(__global long *out, __global real *in, real given)
#define OPERANDS real a = in[0], b = in[1], c = in[2]; int n = in[3]

FORMS(operators) {
    OPERANDS;
    KEEP(a + b) KEEP(a - b) KEEP(a * given) KEEP(a / b) KEEP(-a) KEEP(+a) KEEP((a, b))
    KEEP_WHOLE(a < b) KEEP_WHOLE(a >= b) KEEP_WHOLE(a == a) KEEP_WHOLE(a != c) KEEP_WHOLE(!a)
    real zero = -(a - a), undefined = zero / zero;
    KEEP(zero) KEEP_WHOLE(!zero) KEEP_WHOLE(zero == 0) KEEP_WHOLE(zero || 0) KEEP_WHOLE((bool)zero)
    KEEP_WHOLE(undefined == undefined) KEEP_WHOLE(undefined && a) KEEP_WHOLE(undefined < a)
    if (zero) KEEP(1)
    for (real left = 2; left; left--) KEEP(left)
    KEEP_WHOLE(zero && n++) KEEP_WHOLE(a || n++) KEEP_WHOLE(n)
    KEEP(n > 2 ? a : n) KEEP(n > 9 ? a : 0.25f)
}

FORMS(conversions) {
    OPERANDS;
    KEEP(n) KEEP((uchar)(n - 4)) KEEP((char)(n - 4)) KEEP(n * 683UL) KEEP(-683L * n) KEEP(n > 1)
    KEEP_WHOLE(b) KEEP_WHOLE((short)b) KEEP_WHOLE((uint)c) KEEP_WHOLE(as_int((float)a))
    KEEP_WHOLE(convert_int_rtn(b)) KEEP_WHOLE(convert_uchar_sat(b)) KEEP_WHOLE(convert_long_rtp(a))
    KEEP(JOIN(JOIN(convert_, real), _rtz)(n * 0.3f))
    KEEP_WHOLE(convert_int3_rte((real3)(a, b, c)).y)
    int whole = n; whole *= c; KEEP_WHOLE(whole)
    float narrow = n; narrow += c; KEEP(narrow)
    KEEP((n ? n++, 7 : a)) n--; KEEP(n > 9 ? 100000 : a) KEEP_WHOLE(isinf((real)100000))
    real table[] = {1, 2.5f, n, 'a'}; KEEP(table[n]) KEEP(table[2])
}

real counted(int *count, real x) { return x * (real)++*count; }

FORMS(updates) {
    OPERANDS;
    real cells[4] = {a, b, c}, *next = cells;
    int count = 0, at = 0;
    KEEP(cells[at++] += counted(&count, b)) KEEP_WHOLE(at + 10 * count)
    KEEP((*next++)++) KEEP(--*next++) KEEP_WHOLE(next - cells) KEEP(cells[0]) KEEP(cells[1])
    KEEP(a *= b -= c) KEEP(a /= n) KEEP(b)
    volatile real shaky = a; shaky += c; KEEP(shaky)
    struct { char tag; real2 pair[2]; } record = {1, {a, b}}, *to = &record;
    (to++)->pair[--at].y *= c; KEEP(record.pair[0].y) KEEP(record.pair[1].x) KEEP_WHOLE(to - &record)
    in[4 + at++] -= given; KEEP(in[4]) KEEP_WHOLE(at)
}

FORMS(vectors) {
    OPERANDS;
    real4 v = (real4)(a, (real2)(b, c), n), w = v.wzyx * given;
    v.xy = v.yx; v.odd += w.lo; v.z--;
    KEEP(v.x) KEEP(v.y) KEEP(v.z) KEEP(v.w) KEEP((-v).y) KEEP((1 - v).w)
    KEEP_WHOLE((v < w).x) KEEP_WHOLE((v < w).y) KEEP_WHOLE(sizeof((v < w).y)) KEEP_WHOLE((!v).x)
    KEEP_WHOLE((v && w).z) KEEP_WHOLE(any(v > w)) KEEP_WHOLE(all(v > w)) KEEP_WHOLE(isnan(v).x)
    KEEP(select(v, w, v < w).x) KEEP(select(v, w, v < w).y) KEEP((v < w ? v : w).y)
    KEEP(select(a, b, (bits)n)) KEEP(bitselect(v, w, w).z) KEEP(fmax(v, c).x) KEEP(clamp(v, b, c).y)
    KEEP(shuffle(v, (JOIN(bits, 2))(n, 1)).x) KEEP(shuffle2(v, w, (JOIN(bits, 2))(n + 2)).y)
    real16 wide = (real16)(v, w, (real8)(c)); KEEP(wide.s5) KEEP(wide.hi.even.s3)
    vstore3(v.xyz, 2, in); KEEP(vload2(3, in).y) KEEP_WHOLE(vec_step(v.xyz))
}

typedef struct { char tag; real value; real3 three; } mixed;
typedef union { real value; bits pattern; uchar byte[sizeof(real)]; } pun;
__constant real third = 1.0f / 3, listed[] = {1, -0.0f, 3 * (real)0.1f, (real)7 / 2};
__constant mixed records[] = {{1, 2, (real3)(3, 4.5f, -5)}, {.value = 6.25f}};
enum { ROUNDED = (int)(real)3.75f };

FORMS(memory) {
    OPERANDS;
    KEEP_WHOLE(sizeof(mixed)) KEEP_WHOLE(__alignof__(real3)) KEEP_WHOLE(sizeof(a + n))
    KEEP(third) KEEP(listed[n - 2]) KEEP(listed[n - 1]) KEEP(listed[n]) KEEP_WHOLE(ROUNDED)
    KEEP(records[n - 3].three.y) KEEP(records[n - 2].value) KEEP(records[n - 2].three.z)
    pun both = {b}; KEEP_WHOLE(both.pattern) both.byte[sizeof(real) - 1] ^= 0x80; KEEP(both.value)
    KEEP_WHOLE(((__global uchar *)in)[1]) KEEP(JOIN(as_, real)((bits)(JOIN(as_, bits)(a) + 1)))
    KEEP_WHOLE(JOIN(as_, bytes)((real)1.1f).s1)
    __local real shared[4];
    event_t copied = async_work_group_copy(shared, in, 4, 0);
    wait_group_events(1, &copied);
    shared[1] += c; KEEP(shared[1])
}

OVERLOAD int kind(real x) { return 1; }
OVERLOAD int kind(bits x) { return 2; }
OVERLOAD int kind(float x) { return 3; }
OVERLOAD int kind(__global real2 *x) { return 4; }
OVERLOAD int kind(__global JOIN(bits, 2) *x) { return 5; }
real widened(int x) { return x; }
int narrowed(real x) { return x; }

FORMS(calls) {
    OPERANDS;
    KEEP_WHOLE(kind(a)) KEEP_WHOLE(kind((bits)n)) KEEP_WHOLE(kind(1.0f))
    KEEP_WHOLE(kind((__global real2 *)in)) KEEP_WHOLE(kind((__global JOIN(bits, 2) *)in))
    KEEP(widened(b)) KEEP_WHOLE(narrowed(n)) KEEP(({ real inner = a; inner * b; }))
    __typeof__(a * b) product = a * b; KEEP(product)
    real whole; int exponent;
    KEEP(modf(b, &whole)) KEEP(whole) KEEP(frexp(c, &exponent)) KEEP_WHOLE(exponent)
    KEEP(fract(b, in + 5)) KEEP(in[5]) KEEP(ldexp((real2)(a, b), n).y) KEEP(fma(a, b, c))
    KEEP(floor(b)) KEEP(copysign(a, b)) KEEP(nextafter(a, b)) KEEP(min(a, b)) KEEP(step(a, c))
    KEEP_WHOLE(signbit(b)) KEEP_WHOLE(signbit((real2)(b)).x) KEEP_WHOLE(ilogb(c)) KEEP(sign(b))
}
