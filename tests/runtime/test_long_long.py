"""rusticl crashes on 128-bit arithmetic. What we narrow must equal what 128 bits give."""

import warnings

import numpy as np
import pytest

import clcompat
import clcompat.array

INPUTS = [0, 5, 0x123456789ABCDEF0, 2**64 - 1]


def build(queue, body, before=""):
    source = f"""{before}__kernel void k(__global ulong *p) {{
    ulong x = p[get_global_id(0)], r = x; int n = x & 63;
    {body};
    p[get_global_id(0)] = r; }}"""
    with warnings.catch_warnings(action="ignore"):  # of the type itself
        return clcompat.Program(queue.context, source).build()


NARROWED = {
    "r = x & 0xFFULL": lambda x: x & 0xFF,
    "r &= ~0xFFull": lambda x: x & ~0xFF,
    "r *= 6364136223846793005LLU": lambda x: x * 6364136223846793005,
    "ulong y = x * 5ULL + 11ULL; r = y": lambda x: x * 5 + 11,
    "r = ((x * 0x5DEECE66DULL + 11) & ((1ULL << 48) - 1)) >> 16": lambda x: (
        (x * 0x5DEECE66D + 11) % 2**48 >> 16
    ),
    "r = x % (1ULL << 32)": lambda x: x % 2**32,
    "r = (uint)(x * 3ULL) / 2": lambda x: x * 3 % 2**32 // 2,
    "if (x > 5ULL) r = 1": lambda x: 1 if x > 5 else x,
    "r = (x ^ 0x8000000000000000ULL) >> 4": lambda x: (x ^ 2**63) >> 4,
    "unsigned long long y = x; y *= y; r = y": lambda x: x * x,
    "r = (long long)x * 3": lambda x: x * 3,
    "r = 1ULL << (x & 63)": lambda x: 1 << (x & 63),
    "r = (x + 1ULL << (n * 3)) - 1": lambda x: (x + 1 << (x & 63) * 3 % 128) - 1,
    "r = (n - 40LL) >> 1": lambda x: ((x & 63) - 40) >> 1,
    "r = -1LL * n": lambda x: -(x & 63),
}


@pytest.mark.drivers("rusticl", "oclgrind", "intel")  # Intel computes with all 128 bits
@pytest.mark.parametrize("body", NARROWED)
def test_a_constant_is_narrowed_where_the_result_stays(queue, body):
    values = clcompat.array.to_device(queue, np.array(INPUTS, np.uint64))
    build(queue, body).k(queue, values.shape, None, values.data)
    assert values.get().tolist() == [NARROWED[body](x) % 2**64 for x in INPUTS]


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize(
    "body",
    [
        "r = (x * 0x5DEECE66DULL) >> 16",
        "r = (x + 1ULL) % 7",
        "r = x + 1ULL > x",
        "float f = x * 3ULL; r = f",
        "r = (1ULL << n) >> 1",
        "r = n / 5ULL",
        "r = (x ? 1ULL : 2ULL) * x >> 1",
        "unsigned long long y = x; y *= y; r = y >> 1",
        "atom_add((__global unsigned long long *)p, 1)",
    ],
)
def test_arithmetic_whose_width_matters_is_refused(queue, body):
    with pytest.raises(clcompat.RuntimeError, match=r"<source>:3:\d+: error: .* 128 bits wide"):
        build(queue, body)


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("r = 0x123ULL; r = (1ULL << 100) >> 90; r = x << 3ULL; r = x * 2.f * 3ULL", ""),
        ("r = table[0]", "__constant ulong table[] = {1ULL << 40};"),
        ("", "typedef long long big; static inline int f(big x) { return x * 3ULL >> 70; }"),
    ],
)
def test_what_the_compiler_works_out_or_drops_is_left_alone(queue, body, before):
    assert clcompat.explain(build(queue, body, before)).applied == ()
