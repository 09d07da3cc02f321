"""Computes the constants and polynomials of the binary64 library, and writes its tables.cl.

    python scripts/coefficients.py

A polynomial is a truncated Chebyshev series, which is within a fraction of a bit of the best one.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

TABLES = Path(__file__).parent.parent / "clcompat/sets/base/emulate-double/tables.cl"
PRECISION = 256
NODES = 48
# Truncating the series may cost this many units of the result's last place.
TOLERANCE = 1


@dataclass(frozen=True)
class Series:
    """A polynomial in u. The argument is in Q64, and the result in Q`point`.

    u is scaled to stay well below 1, so that each step of Horner's rule damps the errors before it.
    """

    name: str
    formula: str
    function: Callable
    low: float
    high: float
    point: int


def _atanh_tail(u):
    s = mp.sqrt(u / 16)
    return (mp.atanh(s) / s - 1) / s**2


def _sine(u):
    r = mp.sqrt(u / 2)
    return mp.sinpi(r) / r


def _atan(u):
    t = mp.sqrt(u / 2)
    return mp.atan(t) / t


def _erf(u):
    x = mp.sqrt(2 * u)
    return mp.erf(x) / x


def _erfc(u):
    t = u + 0.375
    x = 2 / t - 2
    return mp.erfc(x) * mp.exp(x * x) / t


def _lgamma(u):
    t = u + 0.5
    return mp.loggamma(1 + t) / (t * (t - 1))


def _stirling(u):
    x = mp.sqrt(32 / u)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


SERIES = [
    Series("expm1", "(exp(u) - 1) / u", lambda u: mp.expm1(u) / u, 0, 0.6932, 63),
    Series("atanh", "(atanh(s) / s - 1) / s^2, where u = 16 s^2", _atanh_tail, 0, 0.4711, 65),
    Series("sine", "sin(pi r) / r, where u = 2 r^2", _sine, 0, 0.5, 62),
    Series("atan", "atan(t) / t, where u = 2 t^2", _atan, 0, 0.5, 63),
    Series("erf", "erf(x) / x, where u = x^2 / 2", _erf, 0, 0.5, 63),
    Series("erfc", "erfc(x) exp(x^2) / t, where t = u + 3/8 = 2 / (x + 2)", _erfc, -0.31, 0.3, 63),
    Series("lgamma", "log(gamma(1 + t)) / (t (t - 1)), where t = u + 1/2", _lgamma, -0.5, 0.5, 63),
    Series(
        "stirling", "x times the remainder of Stirling's formula, where u = 32 / x^2",
        _stirling, 0, 0.5, 67,
    ),
]  # fmt: skip


def constants():
    return {
        "PI": +mp.pi,
        "1_OVER_PI": 1 / mp.pi,
        "180_OVER_PI": 180 / mp.pi,
        "PI_OVER_180": mp.pi / 180,
        "ROOT_2": mp.sqrt(2),
        "LN_2": mp.log(2),
        "LN_10": mp.log(10),
        "LOG2_E": 1 / mp.log(2),
        "LOG10_E": 1 / mp.log(10),
        "LN_ROOT_2_PI": mp.log(2 * mp.pi) / 2,
    }


def chebyshev(series):
    """The coefficients that matter, in units of the result's last place."""
    middle, radius = (mpf(series.high) + series.low) / 2, (mpf(series.high) - series.low) / 2
    angles = [mp.pi * (j + 0.5) / NODES for j in range(NODES)]
    values = [mp.ldexp(series.function(middle + radius * mp.cos(a)), series.point) for a in angles]
    terms = [2 * mp.fdot(values, [mp.cos(k * a) for a in angles]) / NODES for k in range(NODES)]
    terms[0] /= 2
    count = next(n for n in range(NODES - 8) if mp.fsum(terms[n:], absolute=True) < TOLERANCE)
    return terms[:count]


def monomials(series):
    """Integer coefficients of the powers of u, the constant first."""
    terms = chebyshev(series)
    slope = 2 / (mpf(series.high) - series.low)
    offset = -1 - slope * series.low

    def times_variable(polynomial):
        return [
            offset * c + slope * below
            for c, below in zip(polynomial, [0, *polynomial[:-1]], strict=True)
        ]

    basis = [[1] + [0] * (len(terms) - 1)]
    basis.append(times_variable(basis[0]))
    while len(basis) < len(terms):
        basis.append([2 * a - b for a, b in zip(times_variable(basis[-1]), basis[-2], strict=True)])
    return [int(mp.nint(mp.fdot(terms, column))) for column in zip(*basis, strict=True)]


def check_range(series, coefficients):
    """Every step of Horner's rule must fit its type, and an unsigned one must keep its sign."""
    for u in mp.linspace(series.low, series.high, 65):
        partial = 0
        for c in reversed(coefficients):
            partial = c + partial * u
            fits = abs(partial) < 2**63 if series.low < 0 else 0 < partial * mp.sign(c) < 2**64
            if not fits:
                raise ValueError(f"the {series.name} series leaves its type at {u}")


def signed_steps(coefficients):
    first, *rest = reversed(coefficients)
    return [f"long p = {first:#x}L;", *(f"p = {c:#x}L + mul_hi(p, u);" for c in rest)]


def unsigned_steps(coefficients):
    """p holds a magnitude, since unsigned products are the cheaper."""
    steps = [f"ulong p = {abs(coefficients[-1]):#x}UL;"]
    for k in reversed(range(len(coefficients) - 1)):
        operator = "+" if coefficients[k] * coefficients[k + 1] > 0 else "-"
        steps.append(f"p = {abs(coefficients[k]):#x}UL {operator} clcompat_f64_scale(p, u);")
    return steps


def series_section(series):
    coefficients = monomials(series)
    check_range(series, coefficients)
    kind, steps = ("long", signed_steps) if series.low < 0 else ("ulong", unsigned_steps)
    name = f"clcompat_f64_{series.name}_series"
    return [
        f"//@ {name}",
        f"// {series.formula}.",
        f"// u is in Q64, from {series.low} to {series.high}. The result is in Q{series.point}.",
        f"CLCOMPAT_F64_INLINE {kind} {name}({kind} u) {{",
        *(f"    {step}" for step in [*steps(coefficients), "return p;"]),
        "}",
    ]


def constant_section(name, value):
    """A wide number with its 31 further bits, as wide.cl describes."""
    fraction, exponent = mp.frexp(value)
    bits, further = divmod(int(mp.ldexp(fraction, 95)), 2**31)
    rest = further << 32 | (exponent - 1) % 2**32
    return [
        f"//@ CLCOMPAT_F64_{name}",
        f"#define CLCOMPAT_F64_{name} ((ulong2)({bits:#018x}UL, {rest:#018x}UL))",
    ]


def inverse_pi_section():
    zeros, words = 2, 19  # enough for the 192 bits after the exponent of the largest double
    with mp.workprec(64 * words + PRECISION):
        bits = int(mp.ldexp(1 / mp.pi, 64 * words))
    entries = [f"{(bits >> 64 * k) % 2**64:#018x}UL," for k in reversed(range(zeros + words))]
    return [
        "//@ clcompat_f64_inverse_pi_bits",
        f"// 1/pi, with {64 * zeros} bits before the point.",
        f"CLCOMPAT_F64_TABLE ulong clcompat_f64_inverse_pi_bits[{len(entries)}] = {{",
        *textwrap.wrap(" ".join(entries), 100, initial_indent="    ", subsequent_indent="    "),
        "};",
    ]


def text():
    with mp.workprec(PRECISION):
        sections = [
            ["// Written by scripts/coefficients.py. Change that, and run it."],
            *(constant_section(name, value) for name, value in constants().items()),
            inverse_pi_section(),
            *map(series_section, SERIES),
        ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


if __name__ == "__main__":
    TABLES.write_text(text())
