"""The error of each built-in that is not exact, against mpmath.

This prints the worst errors on the default device as a Markdown table:

    python -m tests.binary64.accuracy [ARGUMENTS_PER_FUNCTION]
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, zip_longest

import numpy as np
from mpmath import mp, mpf

import clcompat

from . import samples
from .calls import Call, Kernel
from .exact import differs, libm, shown
from .samples import (
    EDGES,
    FEW_EDGES,
    INT_EDGES,
    columns,
    everywhere,
    grid,
    integers,
    joined,
    mixed,
    near,
    octaves,
    positive,
    uniform,
)


@dataclass(frozen=True)
class Function:
    call: Call
    true: Callable  # in mpmath, for finite arguments
    special: Callable  # in numpy, for zeros, infinities and NaN, as arguments or as results
    sample: Callable
    edges: list
    allowed: str  # by the specification
    floor: Callable | None = None  # an ulp is that of this number, if the result is smaller
    bound: float = 0.7  # in ulps


def _function(name, allowed, true, special, *samplers, floor=None):
    sample = columns(mixed(everywhere, *samplers))
    return Function(Call(name, ("double",)), true, special, sample, [EDGES], allowed, floor)


def _binary(name, allowed, true, special, sample):
    return Function(Call(name, ("double",) * 2), true, special, sample, grid(_SOME, _SOME), allowed)


def _with_int(name, allowed, true, special, sample):
    call = Call(name, ("double", "int"))
    return Function(call, true, special, sample, grid(FEW_EDGES, INT_EDGES), allowed)


def _over_pi(function, pi):
    return lambda *arguments: function(*arguments) / pi


def _tame(function, limit=5000):
    """mpmath would take for ever over a result that overflows anyway."""
    return lambda x: function(max(-limit, min(x, limit)))


def _sinpi(a):
    return np.where(a % 1 == 0, np.copysign(0, a), np.sin(np.fmod(a, 2) * np.pi))


def _cospi(a):
    return np.where(abs(a) % 1 == 0.5, 0.0, np.cos(np.fmod(a, 2) * np.pi))


def _power(x, y):
    if x < 0 and y % 1:
        return mp.nan
    size = mp.exp(max(-5000, min(y * mp.log(abs(x)), 5000)))
    return -size if x < 0 and y % 2 else size


def _powr(a, b):
    return np.where(np.isnan(b * np.log(a)), np.nan, abs(a) ** b)


def _rootn(a, n):
    root = np.where(n % 2, np.copysign(abs(a) ** (1 / n), a), abs(a) ** (1 / n))
    return np.where((n == 0) | (a < 0) & (n % 2 == 0), np.nan, root)


def _powers(rng, count):
    """Results over the whole range, where the error of the logarithm is magnified most."""
    a = mixed(positive(everywhere), uniform(0.5, 2), near([1, 0.5**0.5, 2**0.5]))(rng, count)
    b = mixed(uniform(-750, 715), uniform(-3, 3))(rng, count) / np.log(a)
    whole = rng.random(count) < 0.2
    return [np.where(whole, -a, a), np.where(whole, np.rint(b), b)]


def _whole_powers(rng, count):
    a, b = _powers(rng, count)
    return [a, np.nan_to_num(b).clip(-(2**31), 2**31 - 1).astype(np.int64)]


def _points(rng, count):
    y = mixed(everywhere, octaves(-3, 3))(rng, count)
    ratio = mixed(octaves(-3, 3), octaves(-70, 70), near([1, -1, 0.5, 2]), everywhere)(rng, count)
    return [y, y * ratio]


def _right_angles(rng, count):
    return samples.nudged(rng, np.rint(octaves(0, 40)(rng, count)) * (np.pi / 2))


def _smoothstep(low, high, x, least=min, most=max):
    t = least(most((x - low) / (high - low), 0), 1)
    return t * t * (3 - 2 * t)


def _between_edges(rng, count):
    low, high = np.sort(columns(octaves(-9, 9), octaves(-9, 9))(rng, count), axis=0)
    return [low, high, low + (high - low) * rng.uniform(-0.1, 1.1, count)]


def _ulp_floor_of_lgamma(x):
    """Between -18 and -2 lie zeros, where only the absolute error is small."""
    return 1 if -18 < x < -2 else 0


_SOME = np.array([*FEW_EDGES, 1.5, -1.5, 2.0**52 + 1, -(2.0**52) - 1, 1 - 2.0**-53])
_SMALL = octaves(-60, 2)
_UNIT = (uniform(-1, 1), octaves(-60, 0), near([-1, 1, 0.5**0.5, 0.2**0.5]))
_POSITIVE = (positive(everywhere), uniform(0, 4), near([1, 0.5**0.5, 2**0.5, 2, 10]))
_GROWING = (_SMALL, uniform(-2, 2), uniform(-40, 40), uniform(-750, 750))
_ANGLES = (_SMALL, uniform(-7, 7), octaves(0, 70), _right_angles)
_TURNS = (_SMALL, uniform(-2, 2), octaves(0, 56), near(np.arange(-8, 9) / 4))
_SLOPES = (octaves(-60, 60), uniform(-3, 3), near([0.5, 1, 2]))
_GAMMA = (_SMALL, uniform(0, 9), uniform(-19, 0), uniform(-190, 180), near(np.arange(-20, 10)))
# Of all doubles, this is the nearest to a multiple of pi/2.
HARDEST_ANGLE = math.ldexp(6381956970095103, 797)

EXPONENTIALS = [
    _function("exp", "3", _tame(mp.exp), np.exp, *_GROWING),
    _function("exp2", "3", _tame(lambda x: 2**x), np.exp2, _SMALL, uniform(-1080, 1030)),
    _function("exp10", "3", _tame(lambda x: 10**x), lambda a: 10**a, _SMALL, uniform(-330, 310)),
    _function("expm1", "3", _tame(mp.expm1), np.expm1, *_GROWING),
    _function("log", "3", mp.log, np.log, *_POSITIVE),
    _function("log2", "3", lambda x: mp.log(x, 2), np.log2, *_POSITIVE),
    _function("log10", "3", mp.log10, np.log10, *_POSITIVE),
    _function("log1p", "2", mp.log1p, np.log1p, _SMALL, uniform(-1, 2), near([-1, 0.25, -0.25])),
    _binary("pow", "16", _power, libm("pow", 2), _powers),
    _binary("powr", "16", lambda x, y: _power(x, y) if x > 0 else mp.nan, _powr, _powers),
    _with_int("pown", "16", _power, libm("pow", 2), _whole_powers),
    _with_int(
        "rootn",
        "16",
        lambda x, n: mp.sign(x) * abs(x) ** (1 / n) if x > 0 or n % 2 else mp.nan,
        _rootn,
        columns(mixed(everywhere, _SMALL), mixed(integers(-9, 10), integers(-3000, 3000))),
    ),
    _function("cbrt", "2", lambda x: mp.sign(x) * mp.cbrt(abs(x)), np.cbrt, _SMALL),
    _function("rsqrt", "2", lambda x: 1 / mp.sqrt(x), lambda a: 1 / np.sqrt(a), *_POSITIVE),
    _binary("hypot", "4", mp.hypot, np.hypot, _points),
]
HYPERBOLIC = [
    _function("sinh", "4", _tame(mp.sinh), np.sinh, *_GROWING),
    _function("cosh", "4", _tame(mp.cosh), np.cosh, *_GROWING),
    _function("tanh", "5", _tame(mp.tanh), np.tanh, *_GROWING),
    _function("asinh", "4", mp.asinh, np.arcsinh, *_GROWING),
    _function("acosh", "4", mp.acosh, np.arccosh, *_POSITIVE),
    _function("atanh", "5", mp.atanh, np.arctanh, *_UNIT),
]
TRIGONOMETRY = [
    _function("sin", "4", mp.sin, np.sin, *_ANGLES),
    _function("cos", "4", mp.cos, np.cos, *_ANGLES),
    _function("tan", "5", mp.tan, np.tan, *_ANGLES),
    Function(
        Call("sincos", ("double", "double*")),
        lambda x: (mp.sin(x), mp.cos(x)),
        lambda a: (np.sin(a), np.cos(a)),
        columns(mixed(everywhere, *_ANGLES)),
        [np.array([*EDGES, HARDEST_ANGLE, 2 * HARDEST_ANGLE])],
        "4",
    ),
    _function("sinpi", "4", mp.sinpi, _sinpi, *_TURNS),
    _function("cospi", "4", mp.cospi, _cospi, *_TURNS),
    _function(
        "tanpi", "6", lambda x: mp.sinpi(x) / mp.cospi(x), lambda a: _sinpi(a) / _cospi(a), *_TURNS
    ),
    _function("degrees", "2", mp.degrees, np.degrees),
    _function("radians", "2", mp.radians, np.radians),
]
ARCS = [
    _function("asin", "4", mp.asin, np.arcsin, *_UNIT),
    _function("acos", "4", mp.acos, np.arccos, *_UNIT),
    _function("atan", "5", mp.atan, np.arctan, *_SLOPES),
    _binary("atan2", "6", mp.atan2, np.arctan2, _points),
    _function("asinpi", "5", _over_pi(mp.asin, mp.pi), _over_pi(np.arcsin, np.pi), *_UNIT),
    _function("acospi", "5", _over_pi(mp.acos, mp.pi), _over_pi(np.arccos, np.pi), *_UNIT),
    _function("atanpi", "5", _over_pi(mp.atan, mp.pi), _over_pi(np.arctan, np.pi), *_SLOPES),
    _binary("atan2pi", "6", _over_pi(mp.atan2, mp.pi), _over_pi(np.arctan2, np.pi), _points),
]
SPECIAL = [
    _function("erf", "16", _tame(mp.erf, 30), libm("erf"), _SMALL, uniform(-6, 6), near([1])),
    _function(
        "erfc", "16", _tame(mp.erfc, 30), libm("erfc"), _SMALL, uniform(-2, 3), uniform(-7, 28)
    ),
    _function("tgamma", "16", lambda x: mp.gamma(min(x, 400)), libm("tgamma"), *_GAMMA),
    _function(
        "lgamma",
        "any",
        lambda x: mp.loggamma(x).real,
        libm("lgamma"),
        *_GAMMA,
        floor=_ulp_floor_of_lgamma,
    ),
    Function(
        Call("smoothstep", ("double",) * 3),
        _smoothstep,
        lambda *arguments: _smoothstep(*arguments, np.fmin, np.fmax) + 0,
        _between_edges,
        grid([-1.0, 0.0], [1.0, 3.0], FEW_EDGES[:-1]),
        "any",
    ),
]


def _halves(lanes):
    return lanes[: len(lanes) // 2], lanes[len(lanes) // 2 :]


def _dot(*lanes):
    first, *rest = (x * y for x, y in zip(*_halves(lanes), strict=True))
    return sum(rest, first)


def _cross(*lanes):
    a, b = _halves(lanes)
    lanes = [a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return (*lanes, np.zeros_like(a[0], float))[: len(a)]


def _largest_product(*lanes):
    a, b = _halves(lanes)
    return max(map(abs, a)) * max(map(abs, b))


def _length(*lanes):
    return _dot(*lanes, *lanes) ** 0.5


def _distance(*lanes):
    return _length(*(x - y for x, y in zip(*_halves(lanes), strict=True)))


def _normalize(*lanes):
    return tuple(x / _length(*lanes) for x in lanes)


def _special_normalize(*lanes):
    a = np.array(lanes)
    a = np.where(np.isinf(a).any(0), np.where(np.isinf(a), np.sign(a), 0 * a), a)
    return tuple(np.where((a == 0).all(0), a, a / _length(*a)))


def _geometric(name, width, arity, true, special=None, floor=None, bound=0.7):
    kind = f"double{width}" if width > 1 else "double"

    def sample(rng, count):
        """The lanes of a vector are of like size, but their squares may be out of range."""
        size = mixed(integers(-1060, 1020), integers(-540, 520), integers(-3, 3))(rng, count)
        lanes = range(width * arity)
        return [samples.with_exponents(rng, size + rng.integers(-6, 3, count)) for _ in lanes]

    def extended(*lanes):
        results = _as_tuple((special or true)(*np.array(lanes, np.longdouble)))
        return tuple(result.astype(np.float64) for result in results)

    few = [0.0, -0.0, 0.0, -0.0, 1, -2, 3, np.inf, -np.inf, np.nan]
    edges = list(samples.generator(name).choice(few, (width * arity, 60)))
    call = Call(name, (kind,) * arity, kind if name in ("cross", "normalize") else "double")
    return Function(call, true, extended, sample, edges, "by width", floor, bound)


GEOMETRY = [
    *(_geometric("dot", width, 2, _dot, floor=_largest_product) for width in (1, 2, 3, 4)),
    *(_geometric("cross", width, 2, _cross, floor=_largest_product) for width in (3, 4)),
    *(_geometric("length", width, 1, _length) for width in (1, 2, 3, 4)),
    *(_geometric("distance", width, 2, _distance, bound=1.6) for width in (1, 2, 3, 4)),
    *(_geometric("normalize", width, 1, _normalize, _special_normalize) for width in (1, 2, 3, 4)),
]

GROUPS = {
    "exponentials": EXPONENTIALS,
    "hyperbolic": HYPERBOLIC,
    "trigonometry": TRIGONOMETRY,
    "arcs": ARCS,
    "special": SPECIAL,
    "geometry": GEOMETRY,
}


def _as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def _true_values(function, arguments):
    """Nothing for special arguments: mpmath cannot tell the zeros apart."""
    if not all(math.isfinite(x) and x != 0 for x in arguments):
        return ()
    try:
        return _as_tuple(function.true(*map(mpf, arguments)))
    except (ValueError, ZeroDivisionError):
        return ()


def _ulps(got, true, floor):
    """Infinity counts as the number after the largest double."""
    if math.isnan(got) or (math.copysign(1, got) * true < 0 and not floor):
        return math.inf
    top = mp.ldexp(1, 1024)
    got, true = (max(-top, min(mpf(x), top)) for x in (got, true))
    exponent = mp.frexp(max(min(abs(got), abs(true)), floor, 2.0**-1022))[1]
    return float(mp.ldexp(abs(got - true), 53 - exponent))


def _error(function, arguments, results, specials):
    """Where there is no ordinary true value, the result must be the special one to the bit."""
    errors, true_values = [], _true_values(function, arguments)
    for got, special, true in zip_longest(results, specials, true_values):
        if isinstance(true, mpf) and mp.isfinite(true) and true != 0:
            floor = function.floor(*map(mpf, arguments)) if function.floor else 0
            errors.append(_ulps(got, true, floor))
        else:
            errors.append(math.inf if differs(got, special) else 0)
    return max(errors)


def worst_error(kernel, function, count):
    """In ulps, with a description of where it is."""
    with np.errstate(all="ignore"):
        sample = function.sample(samples.generator(str(function.call)), count)
        arguments = joined(function.edges, sample)
        specials = _as_tuple(function.special(*arguments))
    results = kernel(function.call, *arguments)
    rows = (zip(*columns, strict=True) for columns in (arguments, results, specials))
    with mp.workprec(160):
        errors = [
            _error(function, [x.item() for x in given], got, special)
            for given, got, special in zip(*rows, strict=True)
        ]
    at = int(np.argmax(errors))
    return errors[at], f"{function.call} of {shown(arguments, at)} is {shown(results, at)}"


def print_table(queue, count):
    print("| Function | Worst error (ulp) | The specification allows |\n|---|---|---|")
    for functions in GROUPS.values():
        kernel = Kernel(queue, [function.call for function in functions])
        for name, widths in groupby(functions, lambda function: function.call.name):
            worst, allowed = max((worst_error(kernel, it, count)[0], it.allowed) for it in widths)
            print(f"| `{name}` | {worst:.3f} | {allowed} |", flush=True)


if __name__ == "__main__":
    context = clcompat.create_some_context(interactive=False)
    print_table(clcompat.CommandQueue(context), int(sys.argv[1]) if sys.argv[1:] else 10_000)
