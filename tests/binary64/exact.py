"""The operations that have one right answer, and that answer from the processor and C's library."""

import ctypes
import ctypes.util
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import samples
from .calls import Call
from .samples import EDGES, FEW_EDGES, INT_EDGES, anything, columns, grid, joined, nudged

RTE, RTZ, RTP, RTN = MODES = range(4)
_LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


@dataclass(frozen=True)
class Exact:
    call: Call
    answer: Callable  # from the columns of arguments to a column, or a tuple of them
    sample: Callable
    edges: list


def libm(name, arity=1):
    function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * arity)((name, _LIBM))
    return np.vectorize(function, [np.float64])


_fma = libm("fma", 3)


def _pairs(rng, count):
    """Unrelated operands, close ones, and those whose result is near an end of the range."""
    count //= 7
    first, gap = rng.integers(-1074, 1024, count), rng.integers(-66, 67, count)
    end = rng.choice([-1074, -1050, -1022, 1023], count) + gap // 16
    a, moderate = samples.with_exponents(rng, first), samples.octaves(-40, 40)
    return joined(
        [samples.patterns(rng, count), samples.patterns(rng, count)],
        [anything(rng, count + 6), anything(rng, count + 6)],
        [moderate(rng, count), moderate(rng, count)],
        [a, samples.with_exponents(rng, first + gap)],
        [a, nudged(rng, a) * samples.signs(rng, count)],
        [a, samples.with_exponents(rng, end - first)],
        [a, samples.with_exponents(rng, first - end)],
    )


def _quotients(rng, count):
    """Also quotients that are exact or nearly so."""
    b, q = samples.octaves(-40, 40)(rng, count // 4), samples.octaves(-4, 60)(rng, count // 4)
    return joined(_pairs(rng, count - len(b)), [nudged(rng, b * q), b])


def _triples(rng, count):
    """Addends that are unrelated to the product, overlap it, cancel it, or complete a tie."""
    a, b = _pairs(rng, count)
    product = a * b
    overlapping = samples.with_exponents(rng, np.frexp(product)[1] + rng.integers(-110, 60, len(a)))
    close = samples.with_exponents(rng, np.frexp(product)[1] + rng.integers(-5, 4, len(a)))
    tie = np.spacing(product) / 2 - _fma(a, b, -product)
    kinds = [anything(rng, len(a)), overlapping, close, nudged(rng, -product), nudged(rng, tie)]
    return [a, b, np.choose(rng.integers(0, len(kinds), len(a)), kinds)]


def _squares(rng, count):
    """Also the squares of doubles and of the midpoints between them."""
    root = samples.octaves(-500, 500)(rng, count // 3)
    midpoints = _fma(root, root, root * np.spacing(root))
    return [np.concatenate([anything(rng, count - 2 * len(root)), root * root, midpoints])]


def _operation(name, answer, arity=1, result="double", sample=None):
    sample = sample or {1: columns(anything), 2: _pairs, 3: _triples}[arity]
    edges = grid(*[EDGES if arity < 3 else FEW_EDGES] * arity)
    return Exact(Call(name, ("double",) * arity, result), answer, sample, edges)


ARITHMETIC = [
    _operation("add", np.add, 2),
    _operation("sub", np.subtract, 2),
    _operation("mul", np.multiply, 2),
    _operation("div", np.divide, 2, sample=_quotients),
    _operation("fma", _fma, 3),
    _operation("sqrt", np.sqrt, sample=_squares),
    _operation("neg", np.negative),
]

_RELATIONS = {
    ("eq", "isequal"): np.equal,
    ("ne", "isnotequal"): np.not_equal,
    ("lt", "isless"): np.less,
    ("le", "islessequal"): np.less_equal,
    ("gt", "isgreater"): np.greater,
    ("ge", "isgreaterequal"): np.greater_equal,
    ("islessgreater",): lambda a, b: (a < b) | (a > b),
    ("isordered",): lambda a, b: (a < b) | (a >= b),
    ("isunordered",): lambda a, b: np.isnan(a) | np.isnan(b),
}
_PROPERTIES = {
    "truth": lambda a: a != 0,
    "isfinite": np.isfinite,
    "isinf": np.isinf,
    "isnan": np.isnan,
    "isnormal": lambda a: np.isfinite(a) & (abs(a) >= 2.0**-1022),
    "signbit": np.signbit,
}
COMPARISONS = [
    *(_operation(name, test, 2, "int") for names, test in _RELATIONS.items() for name in names),
    *(_operation(name, test, 1, "int") for name, test in _PROPERTIES.items()),
]


def _directed(nearest, excess, mode):
    """The result in this mode, given the nearest and the sign of how far that is too high."""
    down = (excess > 0) & ((mode == RTN) | ((mode == RTZ) & (nearest > 0)))
    up = (excess < 0) & ((mode == RTP) | ((mode == RTZ) & (nearest < 0)))
    limit = np.where(down, -np.inf, np.inf).astype(nearest.dtype)
    return np.where(down | up, np.nextafter(nearest, limit), nearest)


def _from_integer(n, mode=RTE):
    nearest, low = n.astype(np.float64), n & 0xFFFF
    return _directed(nearest, nearest - (n - low).astype(np.float64) - low, mode)


def _to_format(a, dtype, mode):
    nearest = a.astype(dtype)
    return _directed(nearest, nearest.astype(np.float64) - a, mode)


def _to_integer(a, dtype, mode):
    whole, info = (np.rint, np.trunc, np.ceil, np.floor)[mode](a), np.iinfo(dtype)
    over = whole >= float(info.max + 1)
    inside = np.where(over | np.isnan(a), 0, np.maximum(whole, float(info.min))).astype(dtype)
    return np.where(over, dtype(info.max), inside)


def _conversion_from(name, dtype, mode=None):
    size = np.dtype(dtype).itemsize

    def sample(rng, count):
        bits = samples.runs(rng, count) >> rng.choice([0, 0, 1, 9, 10, 11, 32], count).astype("u8")
        return [bits.astype(f"u{size}").view(dtype)]

    if np.dtype(dtype).kind == "f":
        answer, edges = partial(np.asarray, dtype=np.float64), FEW_EDGES.clip(-6e4, 6e4)
        edges = np.array([*edges, np.inf, -np.inf], dtype)
    else:
        answer = partial(_from_integer, mode=mode or RTE)
        edges = np.array([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    return Exact(Call(f"from_{name}", (name,), mode=mode), answer, sample, [edges])


def _conversion_to(name, dtype, mode):
    if np.dtype(dtype).kind == "f":
        answer, info = _to_format, np.finfo(dtype)
        inside = samples.octaves(info.minexp - info.nmant - 3, info.maxexp + 1)
    else:
        answer, inside = _to_integer, samples.octaves(-3, np.iinfo(dtype).bits + 1)
    sample = columns(samples.mixed(anything, inside, inside))
    call = Call(f"to_{name}", ("double",), name, mode)
    return Exact(call, partial(answer, dtype=dtype, mode=mode), sample, [EDGES])


_SMALL = {"int": np.int32, "uint": np.uint32, "float": np.float32, "half": np.float16}
_LONG = {"long": np.int64, "ulong": np.uint64}
CONVERSIONS = [
    *(_conversion_from(name, dtype) for name, dtype in _SMALL.items()),
    *(_conversion_from(name, dtype, mode) for name, dtype in _LONG.items() for mode in MODES),
    *(_conversion_to(*named, mode) for named in (_SMALL | _LONG).items() for mode in MODES),
]


def _fract(a):
    fraction = np.minimum(a - np.floor(a), 1 - 2.0**-53)
    return np.where(np.isinf(a) | (a == 0), np.copysign(0, a), fraction), np.floor(a)


def _frexp(a):
    fraction, exponent = np.frexp(a)
    return fraction, np.where(np.isfinite(a), exponent, 0)


def _remainder(a, b):
    """Python's, since glibc gives some zeros the wrong sign, and breaks some ties wrongly."""
    a = np.where(np.isinf(a) | (b == 0), np.nan, a)
    return np.vectorize(math.remainder, [np.float64])(a, b)


def _remquo(a, b):
    """The last 7 bits of the quotient come from a remainder by 128 b."""
    rest, x, y = _remainder(a, b), abs(a), abs(b)
    quotient = np.rint(np.fmod(x, 128 * y) / y - rest * np.copysign(1, a) / y) % 128
    return rest, np.nan_to_num(np.copysign(quotient, np.copysign(1, a) * b)).astype(np.int64)


def _fmin(a, b):
    return np.where((b < a) | np.isnan(a), b, a)


def _fmax(a, b):
    return np.where((a < b) | np.isnan(a), b, a)


def _by_magnitude(wins, otherwise):
    return lambda a, b: np.select(
        [wins(abs(a), abs(b)), wins(abs(b), abs(a))], [a, b], otherwise(a, b)
    )


def _bitselect(*doubles):
    a, b, c = (column.view(np.uint64) for column in doubles)
    return (a & ~c | b & c).view(np.float64)


def _ordinary(rng, count):
    a = anything(rng, count)
    return [a[np.isfinite(a) & (a != 0)]]


def _with_pointer(name, answer, pointer):
    return Exact(Call(name, ("double", pointer)), answer, columns(anything), [EDGES])


BUILT_INS = [
    *(_operation(name, libm(name)) for name in ("round", "logb")),
    *(_operation(name, getattr(np, name)) for name in ("ceil", "floor", "trunc", "rint", "fabs")),
    *(_operation(name, getattr(np, name), 2) for name in ("copysign", "nextafter")),
    _operation("fmod", np.fmod, 2, sample=_quotients),
    _operation("remainder", _remainder, 2, sample=_quotients),
    Exact(Call("remquo", ("double", "double", "int*")), _remquo, _quotients, grid(EDGES, EDGES)),
    _with_pointer("modf", np.modf, "double*"),
    _with_pointer("fract", _fract, "double*"),
    _with_pointer("frexp", _frexp, "int*"),
    Exact(
        Call("ldexp", ("double", "int")),
        np.ldexp,
        columns(anything, samples.mixed(samples.integers(-60, 60), samples.integers(-2200, 2200))),
        grid(EDGES, INT_EDGES),
    ),
    Exact(Call("ilogb", ("double",), "int"), lambda a: np.frexp(a)[1] - 1, _ordinary, [np.ones(1)]),
    Exact(
        Call("nan", ("ulong",)), lambda n: n * np.nan, columns(samples.runs), [np.zeros(1, "u8")]
    ),
    _operation("fdim", libm("fdim", 2), 2),
    _operation("fmin", _fmin, 2),
    _operation("fmax", _fmax, 2),
    _operation("min", lambda a, b: np.where(b < a, b, a), 2),
    _operation("max", lambda a, b: np.where(a < b, b, a), 2),
    _operation("minmag", _by_magnitude(np.less, _fmin), 2),
    _operation("maxmag", _by_magnitude(np.greater, _fmax), 2),
    _operation("clamp", lambda a, low, high: _fmin(_fmax(a, low), high), 3),
    _operation("step", lambda edge, a: np.where(a < edge, 0.0, 1.0), 2),
    _operation("sign", lambda a: np.where(a == 0, a, np.nan_to_num(np.sign(a)))),
    _operation("mad", _fma, 3),
    _operation("mix", lambda a, b, t: _fma(b - a, t, a), 3),
    _operation("bitselect", _bitselect, 3),
    _operation("select", lambda a, b, c: np.where(c.view(np.uint64), b, a), 3),
]

GROUPS = {
    "arithmetic": ARITHMETIC,
    "comparisons": COMPARISONS,
    "conversions": CONVERSIONS,
    "built-ins": BUILT_INS,
}


def differs(got, want):
    """Bit for bit, except that one NaN is as good as another."""
    if got.dtype.kind != "f":
        return got != want
    unequal = (got != want) | (np.signbit(got) != np.signbit(want))
    return unequal & ~(np.isnan(got) & np.isnan(want))


def shown(columns, index):
    values = [column[index] for column in columns]
    return ", ".join(float(x).hex() if x.dtype.kind == "f" else str(x) for x in values)


def faults(kernel, operation, count, batch=500_000):
    """A description of the first wrong result in each batch of operands."""
    rng = samples.generator(str(operation.call))
    edges = operation.edges
    if len(edges[0]) > count:
        chosen = rng.choice(len(edges[0]), count, replace=False)
        edges = [column[chosen] for column in edges]
    for done in range(0, count, batch):
        with np.errstate(all="ignore"):
            arguments = joined(edges, operation.sample(rng, min(batch, count - done)))
            answer = operation.answer(*arguments)
            want = answer if isinstance(answer, tuple) else [answer]
            got = kernel(operation.call, *arguments)
            wrong = np.flatnonzero(
                np.any([differs(*both) for both in zip(got, want, strict=True)], 0)
            )
        if len(wrong):
            yield (
                f"{operation.call} of {shown(arguments, wrong[0])} is {shown(got, wrong[0])}, "
                f"not {shown(want, wrong[0])} ({len(wrong)} are wrong)"
            )
