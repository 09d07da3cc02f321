// Written by scripts/coefficients.py. Change that, and run it.

//@ CLCOMPAT_F64_PI
#define CLCOMPAT_F64_PI ((ulong2)(0xc90fdaa22168c234UL, 0x6263314500000001UL))

//@ CLCOMPAT_F64_1_OVER_PI
#define CLCOMPAT_F64_1_OVER_PI ((ulong2)(0xa2f9836e4e441529UL, 0x7e13abe8fffffffeUL))

//@ CLCOMPAT_F64_180_OVER_PI
#define CLCOMPAT_F64_180_OVER_PI ((ulong2)(0xe52ee0d31e0fbdc3UL, 0x054ba9bf00000005UL))

//@ CLCOMPAT_F64_PI_OVER_180
#define CLCOMPAT_F64_PI_OVER_180 ((ulong2)(0x8efa351294e9c8aeUL, 0x0762fb37fffffffaUL))

//@ CLCOMPAT_F64_ROOT_2
#define CLCOMPAT_F64_ROOT_2 ((ulong2)(0xb504f333f9de6484UL, 0x2cbec4d900000000UL))

//@ CLCOMPAT_F64_LN_2
#define CLCOMPAT_F64_LN_2 ((ulong2)(0xb17217f7d1cf79abUL, 0x64f1d9ccffffffffUL))

//@ CLCOMPAT_F64_LN_10
#define CLCOMPAT_F64_LN_10 ((ulong2)(0x935d8dddaaa8ac16UL, 0x752b6b1500000001UL))

//@ CLCOMPAT_F64_LOG2_E
#define CLCOMPAT_F64_LOG2_E ((ulong2)(0xb8aa3b295c17f0bbUL, 0x5f43ff6800000000UL))

//@ CLCOMPAT_F64_LOG10_E
#define CLCOMPAT_F64_LOG10_E ((ulong2)(0xde5bd8a937287195UL, 0x1aadd557fffffffeUL))

//@ CLCOMPAT_F64_LN_ROOT_2_PI
#define CLCOMPAT_F64_LN_ROOT_2_PI ((ulong2)(0xeb3f8e4325f5a534UL, 0x4a5e4800ffffffffUL))

//@ clcompat_f64_inverse_pi_bits
// 1/pi, with 128 bits before the point.
CLCOMPAT_F64_TABLE ulong clcompat_f64_inverse_pi_bits[21] = {
    0x0000000000000000UL, 0x0000000000000000UL, 0x517cc1b727220a94UL, 0xfe13abe8fa9a6ee0UL,
    0x6db14acc9e21c820UL, 0xff28b1d5ef5de2b0UL, 0xdb92371d2126e970UL, 0x0324977504e8c90eUL,
    0x7f0ef58e5894d39fUL, 0x74411afa975da242UL, 0x74ce38135a2fbf20UL, 0x9cc8eb1cc1a99cfaUL,
    0x4e422fc5defc941dUL, 0x8ffc4bffef02cc07UL, 0xf79788c5ad05368fUL, 0xb69b3f6793e584dbUL,
    0xa7a31fb34f2ff516UL, 0xba93dd63f5f2f8bdUL, 0x9e839cfbc5294975UL, 0x35fdafd88fc6ae84UL,
    0x2b0198237e3db5d5UL,
};

//@ clcompat_f64_expm1_series
// (exp(u) - 1) / u.
// u is in Q64, from 0 to 0.6932. The result is in Q63.
CLCOMPAT_F64_INLINE ulong clcompat_f64_expm1_series(ulong u) {
    ulong p = 0x7a14e2deUL;
    p = 0x43491a3eeUL + clcompat_f64_scale(p, u);
    p = 0x36215e6fd5UL + clcompat_f64_scale(p, u);
    p = 0x24f89709fdfUL + clcompat_f64_scale(p, u);
    p = 0x171e04976efaUL + clcompat_f64_scale(p, u);
    p = 0xd00cf54dd66eUL + clcompat_f64_scale(p, u);
    p = 0x68068093f371aUL + clcompat_f64_scale(p, u);
    p = 0x2d82d82d12af25UL + clcompat_f64_scale(p, u);
    p = 0x1111111111c8ae4UL + clcompat_f64_scale(p, u);
    p = 0x55555555554a29aUL + clcompat_f64_scale(p, u);
    p = 0x1555555555555afbUL + clcompat_f64_scale(p, u);
    p = 0x3fffffffffffffeeUL + clcompat_f64_scale(p, u);
    p = 0x8000000000000000UL + clcompat_f64_scale(p, u);
    return p;
}

//@ clcompat_f64_atanh_series
// (atanh(s) / s - 1) / s^2, where u = 16 s^2.
// u is in Q64, from 0 to 0.4711. The result is in Q65.
CLCOMPAT_F64_INLINE ulong clcompat_f64_atanh_series(ulong u) {
    ulong p = 0x1e6b8e21UL;
    p = 0x1debdcfbeUL + clcompat_f64_scale(p, u);
    p = 0x2223a5affaUL + clcompat_f64_scale(p, u);
    p = 0x27626f61b18UL + clcompat_f64_scale(p, u);
    p = 0x2e8ba2fa7b29UL + clcompat_f64_scale(p, u);
    p = 0x38e38e38c9724UL + clcompat_f64_scale(p, u);
    p = 0x4924924924a581UL + clcompat_f64_scale(p, u);
    p = 0x66666666666660fUL + clcompat_f64_scale(p, u);
    p = 0xaaaaaaaaaaaaaaabUL + clcompat_f64_scale(p, u);
    return p;
}

//@ clcompat_f64_sine_series
// sin(pi r) / r, where u = 2 r^2.
// u is in Q64, from 0 to 0.5. The result is in Q62.
CLCOMPAT_F64_INLINE ulong clcompat_f64_sine_series(ulong u) {
    ulong p = 0xbf6a7d5UL;
    p = 0x35577ca2fUL - clcompat_f64_scale(p, u);
    p = 0xb7d6a44723UL - clcompat_f64_scale(p, u);
    p = 0x1e8f4338e1bcUL - clcompat_f64_scale(p, u);
    p = 0x3c60e9fb8a48fUL - clcompat_f64_scale(p, u);
    p = 0x541e0d21fb067aUL - clcompat_f64_scale(p, u);
    p = 0x4cb4b3398af55c9UL - clcompat_f64_scale(p, u);
    p = 0x28cd78ceeb55c330UL - clcompat_f64_scale(p, u);
    p = 0xa55de7312df295f4UL - clcompat_f64_scale(p, u);
    p = 0xc90fdaa22168c235UL - clcompat_f64_scale(p, u);
    return p;
}

//@ clcompat_f64_atan_series
// atan(t) / t, where u = 2 t^2.
// u is in Q64, from 0 to 0.5. The result is in Q63.
CLCOMPAT_F64_INLINE ulong clcompat_f64_atan_series(ulong u) {
    ulong p = 0x38808c7b0c2UL;
    p = 0x14dd8a23343aUL - clcompat_f64_scale(p, u);
    p = 0x438db9fb514dUL - clcompat_f64_scale(p, u);
    p = 0xa980900b05b9UL - clcompat_f64_scale(p, u);
    p = 0x18264646e3a67UL - clcompat_f64_scale(p, u);
    p = 0x35d26d532a759UL - clcompat_f64_scale(p, u);
    p = 0x78743326909b7UL - clcompat_f64_scale(p, u);
    p = 0x111105bb33177eUL - clcompat_f64_scale(p, u);
    p = 0x276274d17e63b5UL - clcompat_f64_scale(p, u);
    p = 0x5d1745b5bbabc0UL - clcompat_f64_scale(p, u);
    p = 0xe38e38e215a46dUL - clcompat_f64_scale(p, u);
    p = 0x249249249188343UL - clcompat_f64_scale(p, u);
    p = 0x66666666666328dUL - clcompat_f64_scale(p, u);
    p = 0x15555555555554fdUL - clcompat_f64_scale(p, u);
    p = 0x8000000000000000UL - clcompat_f64_scale(p, u);
    return p;
}

//@ clcompat_f64_erf_series
// erf(x) / x, where u = x^2 / 2.
// u is in Q64, from 0 to 0.5. The result is in Q63.
CLCOMPAT_F64_INLINE ulong clcompat_f64_erf_series(ulong u) {
    ulong p = 0x4a73673edbUL;
    p = 0x2fe1e408a01UL - clcompat_f64_scale(p, u);
    p = 0x14e61eb4124fUL - clcompat_f64_scale(p, u);
    p = 0x7f10e8d5a81aUL - clcompat_f64_scale(p, u);
    p = 0x2bedb2f1bcee6UL - clcompat_f64_scale(p, u);
    p = 0xdcf3288a7e643UL - clcompat_f64_scale(p, u);
    p = 0x3e9a4ac4505fe4UL - clcompat_f64_scale(p, u);
    p = 0xfcd193614325a1UL - clcompat_f64_scale(p, u);
    p = 0x3805b67fddb74f2UL - clcompat_f64_scale(p, u);
    p = 0xab2de6873287054UL - clcompat_f64_scale(p, u);
    p = 0x1b82ce312889be21UL - clcompat_f64_scale(p, u);
    p = 0x39c5e4340857bb94UL - clcompat_f64_scale(p, u);
    p = 0x6049d1ac0de79afaUL - clcompat_f64_scale(p, u);
    p = 0x906eba8214db688dUL - clcompat_f64_scale(p, u);
    return p;
}

//@ clcompat_f64_erfc_series
// erfc(x) exp(x^2) / t, where t = u + 3/8 = 2 / (x + 2).
// u is in Q64, from -0.31 to 0.3. The result is in Q63.
CLCOMPAT_F64_INLINE long clcompat_f64_erfc_series(long u) {
    long p = -0x2b303c67acc4d07eL;
    p = -0x20544aca5086c572L + mul_hi(p, u);
    p = 0x3f602814f11221d7L + mul_hi(p, u);
    p = 0xc52e871fdb3b8e0L + mul_hi(p, u);
    p = -0x3167b7f6ab18564cL + mul_hi(p, u);
    p = 0xf4412921b2727a4L + mul_hi(p, u);
    p = 0x173930b33885b213L + mul_hi(p, u);
    p = -0x177e235599dc43adL + mul_hi(p, u);
    p = -0x2ccf93c70cfec20L + mul_hi(p, u);
    p = 0x12eb858032680cddL + mul_hi(p, u);
    p = -0x7cba1554920d6f1L + mul_hi(p, u);
    p = -0xb7a5aa72c493357L + mul_hi(p, u);
    p = 0xbb7a7909b25c020L + mul_hi(p, u);
    p = 0x5ac3a2e04aa328aL + mul_hi(p, u);
    p = -0xd00ff2c71ad20deL + mul_hi(p, u);
    p = -0x2801f06b48772e0L + mul_hi(p, u);
    p = 0xeb3699b04a6267dL + mul_hi(p, u);
    p = 0x29c690928f3eeb7L + mul_hi(p, u);
    p = -0x136ffa30dfec4610L + mul_hi(p, u);
    p = -0xb68a15f75493342L + mul_hi(p, u);
    p = 0x1b2e2737fc9b302cL + mul_hi(p, u);
    p = 0x3ec86ec58b88509fL + mul_hi(p, u);
    p = 0x4719485399110914L + mul_hi(p, u);
    p = 0x377696e57f0e1665L + mul_hi(p, u);
    return p;
}

//@ clcompat_f64_lgamma_series
// log(gamma(1 + t)) / (t (t - 1)), where t = u + 1/2.
// u is in Q64, from -0.5 to 0.5. The result is in Q63.
CLCOMPAT_F64_INLINE long clcompat_f64_lgamma_series(long u) {
    long p = -0x1d0152422fefL;
    p = 0x2c0460f96007L + mul_hi(p, u);
    p = -0x193812eed62aL + mul_hi(p, u);
    p = 0x296397666013L + mul_hi(p, u);
    p = -0x5dc54224a7faL + mul_hi(p, u);
    p = 0x9274704cc93fL + mul_hi(p, u);
    p = -0xdc3c392bb70cL + mul_hi(p, u);
    p = 0x15cef37f89e56L + mul_hi(p, u);
    p = -0x22c7db4767de0L + mul_hi(p, u);
    p = 0x37647bf9af970L + mul_hi(p, u);
    p = -0x588c36cad285bL + mul_hi(p, u);
    p = 0x8e39c6ba445ebL + mul_hi(p, u);
    p = -0xe5a2bdc2d7afbL + mul_hi(p, u);
    p = 0x1750aee2c28438L + mul_hi(p, u);
    p = -0x2627d10460e650L + mul_hi(p, u);
    p = 0x3f0296f2643b1aL + mul_hi(p, u);
    p = -0x6940d48ec84744L + mul_hi(p, u);
    p = 0xb27833294704e4L + mul_hi(p, u);
    p = -0x134dbda148e4f94L + mul_hi(p, u);
    p = 0x2266846a4f17a07L + mul_hi(p, u);
    p = -0x401eaa0f3b879a8L + mul_hi(p, u);
    p = 0x80d7b151494f47dL + mul_hi(p, u);
    p = -0x12aed059bd608a06L + mul_hi(p, u);
    p = 0x3dd72b612983229aL + mul_hi(p, u);
    return p;
}

//@ clcompat_f64_stirling_series
// x times the remainder of Stirling's formula, where u = 32 / x^2.
// u is in Q64, from 0 to 0.5. The result is in Q67.
CLCOMPAT_F64_INLINE ulong clcompat_f64_stirling_series(ulong u) {
    ulong p = 0xe17ceaUL;
    p = 0x71a8055UL - clcompat_f64_scale(p, u);
    p = 0x344b158dUL - clcompat_f64_scale(p, u);
    p = 0x1f69b140cUL - clcompat_f64_scale(p, u);
    p = 0x1b951b77c0UL - clcompat_f64_scale(p, u);
    p = 0x27027022e0bUL - clcompat_f64_scale(p, u);
    p = 0x680680680352UL - clcompat_f64_scale(p, u);
    p = 0x2d82d82d82d81eUL - clcompat_f64_scale(p, u);
    p = 0xaaaaaaaaaaaaaaabUL - clcompat_f64_scale(p, u);
    return p;
}
