#if defined(CLCOMPAT_HAS_cl_khr_fp64) || defined(CLCOMPAT_HAS_cl_amd_fp64)
#define CLCOMPAT_REAL(digits) digits
#define CLCOMPAT_NO_DOUBLES 0
#else
#define CLCOMPAT_REAL(digits) digits##f
// The driver's own is a double, of which it then warns.
#define CLCOMPAT_NO_DOUBLES 1
#endif

//@ M_E
#if !defined(M_E) || CLCOMPAT_NO_DOUBLES
#undef M_E
#define M_E CLCOMPAT_REAL(2.718281828459045235360)
#endif
//@ M_E_F
#ifndef M_E_F
#define M_E_F 2.718281828459045235360f
#endif

//@ M_LOG2E
#if !defined(M_LOG2E) || CLCOMPAT_NO_DOUBLES
#undef M_LOG2E
#define M_LOG2E CLCOMPAT_REAL(1.442695040888963407360)
#endif
//@ M_LOG2E_F
#ifndef M_LOG2E_F
#define M_LOG2E_F 1.442695040888963407360f
#endif

//@ M_LOG10E
#if !defined(M_LOG10E) || CLCOMPAT_NO_DOUBLES
#undef M_LOG10E
#define M_LOG10E CLCOMPAT_REAL(0.434294481903251827651)
#endif
//@ M_LOG10E_F
#ifndef M_LOG10E_F
#define M_LOG10E_F 0.434294481903251827651f
#endif

//@ M_LN2
#if !defined(M_LN2) || CLCOMPAT_NO_DOUBLES
#undef M_LN2
#define M_LN2 CLCOMPAT_REAL(0.693147180559945309417)
#endif
//@ M_LN2_F
#ifndef M_LN2_F
#define M_LN2_F 0.693147180559945309417f
#endif

//@ M_LN10
#if !defined(M_LN10) || CLCOMPAT_NO_DOUBLES
#undef M_LN10
#define M_LN10 CLCOMPAT_REAL(2.302585092994045684018)
#endif
//@ M_LN10_F
#ifndef M_LN10_F
#define M_LN10_F 2.302585092994045684018f
#endif

//@ M_PI
#if !defined(M_PI) || CLCOMPAT_NO_DOUBLES
#undef M_PI
#define M_PI CLCOMPAT_REAL(3.141592653589793238463)
#endif
//@ M_PI_F
#ifndef M_PI_F
#define M_PI_F 3.141592653589793238463f
#endif

//@ M_PI_2
#if !defined(M_PI_2) || CLCOMPAT_NO_DOUBLES
#undef M_PI_2
#define M_PI_2 CLCOMPAT_REAL(1.570796326794896619231)
#endif
//@ M_PI_2_F
#ifndef M_PI_2_F
#define M_PI_2_F 1.570796326794896619231f
#endif

//@ M_PI_4
#if !defined(M_PI_4) || CLCOMPAT_NO_DOUBLES
#undef M_PI_4
#define M_PI_4 CLCOMPAT_REAL(0.785398163397448309616)
#endif
//@ M_PI_4_F
#ifndef M_PI_4_F
#define M_PI_4_F 0.785398163397448309616f
#endif

//@ M_1_PI
#if !defined(M_1_PI) || CLCOMPAT_NO_DOUBLES
#undef M_1_PI
#define M_1_PI CLCOMPAT_REAL(0.318309886183790671538)
#endif
//@ M_1_PI_F
#ifndef M_1_PI_F
#define M_1_PI_F 0.318309886183790671538f
#endif

//@ M_2_PI
#if !defined(M_2_PI) || CLCOMPAT_NO_DOUBLES
#undef M_2_PI
#define M_2_PI CLCOMPAT_REAL(0.636619772367581343076)
#endif
//@ M_2_PI_F
#ifndef M_2_PI_F
#define M_2_PI_F 0.636619772367581343076f
#endif

//@ M_2_SQRTPI
#if !defined(M_2_SQRTPI) || CLCOMPAT_NO_DOUBLES
#undef M_2_SQRTPI
#define M_2_SQRTPI CLCOMPAT_REAL(1.128379167095512573896)
#endif
//@ M_2_SQRTPI_F
#ifndef M_2_SQRTPI_F
#define M_2_SQRTPI_F 1.128379167095512573896f
#endif

//@ M_SQRT2
#if !defined(M_SQRT2) || CLCOMPAT_NO_DOUBLES
#undef M_SQRT2
#define M_SQRT2 CLCOMPAT_REAL(1.414213562373095048802)
#endif
//@ M_SQRT2_F
#ifndef M_SQRT2_F
#define M_SQRT2_F 1.414213562373095048802f
#endif

//@ M_SQRT1_2
#if !defined(M_SQRT1_2) || CLCOMPAT_NO_DOUBLES
#undef M_SQRT1_2
#define M_SQRT1_2 CLCOMPAT_REAL(0.707106781186547524401)
#endif
//@ M_SQRT1_2_F
#ifndef M_SQRT1_2_F
#define M_SQRT1_2_F 0.707106781186547524401f
#endif
