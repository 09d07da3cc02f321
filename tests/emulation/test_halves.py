"""Emulated halves against numpy: every value for one operand, and seeded pairs for two."""

import math
import warnings

import numpy as np
import pyopencl
import pytest

import clcompat

from ..effort import FULL
from ..runtime.kernels import kernel, result

EVERY = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
PRAGMA = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
NAMES = {np.float16: "half", np.float32: "float", np.int32: "int", np.float64: "double"}


def _or_nan(function):
    def safe(x):
        try:
            return function(x)
        except (ValueError, OverflowError):
            return math.nan

    return np.vectorize(safe, otypes=[float])


def _sinpi(x):
    return np.where(x == np.rint(x), np.copysign(x - x, x), np.sin(np.pi * np.fmod(x, 2)))


def _cospi(x):
    return np.where(np.abs(np.fmod(x, 1)) == 0.5, 0, np.cos(np.pi * np.fmod(x, 2)))


EXACT = {
    **{name: getattr(np, name) for name in ("ceil", "floor", "trunc", "rint", "fabs", "sqrt")},
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "sign": lambda x: np.where(np.isnan(x), 0, np.where(x == 0, x, np.sign(x))),
    "logb": lambda x: np.floor(np.log2(np.abs(x))),
}
SAME = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1", "log", "log2", "log10")
WITHIN_AN_ULP = {
    **{name: getattr(np, name) for name in (*SAME, "log1p", "cbrt", "degrees", "radians")},
    **{f"a{it}": getattr(np, f"arc{it}") for it in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{
        f"a{it}pi": lambda x, it=it: getattr(np, f"arc{it}")(x) / np.pi
        for it in ("sin", "cos", "tan")
    },
    **{"erf": _or_nan(math.erf), "erfc": _or_nan(math.erfc), "sinpi": _sinpi, "cospi": _cospi},
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
}
# Compared where Python has a value, which is not at the poles.
GAMMAS = {"tgamma": _or_nan(math.gamma), "lgamma": _or_nan(math.lgamma)}
TESTS = {
    **{name: getattr(np, name) for name in ("isnan", "isinf", "isfinite", "signbit")},
    "isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= 2**-14),
}


def evaluated(queue, expressions, dtype, *operands):
    """One row for each expression of a, b and c."""
    clcompat.configure(queue.context, {"enable": ["emulate-half"]})
    named = list(zip("abc", (NAMES[it.dtype.type] for it in operands), strict=False))
    source = (
        f"{PRAGMA}__kernel void k(__global {NAMES[dtype]} *out"
        + "".join(f", __global {type_} *all_{name}" for name, type_ in named)
        + ") {\n    size_t i = get_global_id(0), n = get_global_size(0);\n"
        + "".join(f"    {type_} {name} = all_{name}[i];\n" for name, type_ in named)
        + "".join(f"    out[{row} * n + i] = {it};\n" for row, it in enumerate(expressions))
        + "}"
    )
    out = np.zeros((len(expressions), len(operands[0])), dtype)
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffers = [pyopencl.Buffer(queue.context, flags, hostbuf=it) for it in (out, *operands)]
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        clcompat.Program(queue.context, source).build().k(queue, out.shape[1:], None, *buffers)
    pyopencl.enqueue_copy(queue, out, buffers[0])
    return dict(zip(expressions, out, strict=True))


def sampled(queue, values):
    """Oclgrind interprets."""
    is_slow = queue.device.platform.name == "Oclgrind" and not FULL
    return values[:: 256 if is_slow else 1].copy() if len(values) > 1 << 16 or is_slow else values


def distance(got, wanted):
    """In steps from one half to the next. A zero of the other sign is one step away."""
    one, other = (it.view(np.int16).astype(int) for it in (got, wanted))
    steps = np.abs(
        np.where(one < 0, ~(one & 0x7FFF), one) - np.where(other < 0, ~(other & 0x7FFF), other)
    )
    is_nan = np.isnan(got), np.isnan(wanted)
    return np.where(is_nan[0] | is_nan[1], 1000 * (is_nan[0] != is_nan[1]), steps)


def faults(got, wanted, operands, steps=0):
    """The first wrong value of each expression."""
    found = {}
    for name, values in wanted.items():
        ours, theirs = got[name], values.astype(got[name].dtype)
        wrong = distance(ours, theirs) > steps if ours.dtype == np.float16 else ours != theirs
        for at in np.flatnonzero(wrong)[:1]:
            found[name] = [it[at] for it in operands], ours[at], theirs[at]
    return found


def directed(exact, mode):
    near = exact.astype(np.float16)
    up = np.where(near < exact, np.nextafter(near, np.float16(np.inf)), near)
    down = np.where(near > exact, np.nextafter(near, np.float16(-np.inf)), near)
    return {"rte": near, "rtp": up, "rtn": down, "rtz": np.where(exact < 0, up, down)}[mode]


@np.errstate(all="ignore")
def test_built_ins_of_one_operand(queue):
    x = sampled(queue, EVERY)
    wide = x.astype(float)
    names = [*EXACT, *WITHIN_AN_ULP, *GAMMAS]
    got = evaluated(queue, [f"{name}(a)" for name in names], np.float16, x)
    for table, steps in ((EXACT, 0), (WITHIN_AN_ULP, 1)):
        wanted = {f"{name}(a)": function(wide) for name, function in table.items()}
        assert not faults(got, wanted, [x], steps), faults(got, wanted, [x], steps)
    for name, function in GAMMAS.items():
        values = function(wide)
        wanted = {f"{name}(a)": np.where(np.isnan(values), got[f"{name}(a)"], values)}
        assert not faults(got, wanted, [x], 1), faults(got, wanted, [x], 1)


@np.errstate(all="ignore")
def test_conversions_and_tests_of_every_half(queue):
    x = sampled(queue, EVERY)
    wide = x.astype(float)
    wanted = {f"{name}(a)": function(wide) for name, function in TESTS.items()}
    wanted["isnan(a) ? 0 : as_int((float)a)"] = np.where(
        np.isnan(x), 0, np.float32(x).view(np.int32)
    )
    for mode, whole in {"rte": np.rint, "rtz": np.trunc, "rtp": np.ceil, "rtn": np.floor}.items():
        for name, dtype in {"char": np.int8, "ushort": np.uint16, "int": np.int32}.items():
            limits = np.iinfo(dtype)
            kept = np.clip(whole(np.where(np.isnan(x), 0, wide)), limits.min, limits.max)
            wanted[f"convert_{name}_sat_{mode}(a)"] = kept
    found = faults(evaluated(queue, list(wanted), np.int32, x), wanted, [x])
    assert not found, found


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@np.errstate(all="ignore")
def test_conversions_to_half_at_every_half_and_tie(queue, dtype):
    if dtype is np.int32:
        x = np.arange(-70_000, 70_000, dtype=dtype)
    else:
        sizes = EVERY[:0x7C01].astype(dtype)
        points = np.concatenate([sizes, (sizes[:-1] + sizes[1:]) / 2, [65520, np.nan]], dtype=dtype)
        x = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, 0)])
        x = np.concatenate([x, -x])
    x = sampled(queue, x)
    modes = ("rte", "rtz", "rtp", "rtn")
    wanted = {f"convert_half_{mode}(a)": directed(x.astype(float), mode) for mode in modes}
    wanted["a"] = wanted["convert_half_rte(a)"]
    found = faults(evaluated(queue, list(wanted), np.float16, x), wanted, [x])
    assert not found, found


@np.errstate(all="ignore")
def test_operators_match_numpy_bit_for_bit(queue):
    random = np.random.default_rng(1)
    count = 1 << 20 if FULL else 1 << 16
    a, b, c = (random.choice(EVERY, count) for _ in range(3))
    b[::4] = (
        (a[::4].view(np.int16) + random.integers(-2048, 2048, count // 4))
        .astype(np.int16)
        .view(np.float16)
    )
    a, b, c = (sampled(queue, it) for it in (a, b, c))
    wanted = {"a + b": a + b, "a - b": a - b, "a * b": a * b, "a / b": a / b, "-a": -a}
    wanted |= {"a * b + c": a * b + c, "a < b": a < b, "a >= b": a >= b, "a != b": a != b}
    wanted["fma(a, b, c)"] = a.astype(float) * b + c
    wanted["fmod(a, b)"], wanted["nextafter(a, b)"] = np.fmod(a, b), np.nextafter(a, b)
    found = faults(evaluated(queue, list(wanted), np.float16, a, b, c), wanted, [a, b, c])
    assert not found, found


def test_constants_and_literals(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-half"]})
    source = kernel(
        "(float)HALF_MAX + HALF_MANT_DIG + (2049.0h - 2048) + (M_PI_H == 3.140625f)", PRAGMA
    )
    assert result(clcompat.Program(queue.context, source).build(), queue) == 65516


def test_images_of_halves(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-half"]})
    source = """__kernel void k(__read_only image2d_t from, __write_only image2d_t to) {
        const sampler_t nearest = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
        write_imageh(to, (int2)(0), read_imageh(from, nearest, (int2)(0)) * 3.0h);
    }"""
    pixel = np.float32([[[0.1, -2.5, 1000.3, 7]]])
    images = [pyopencl.image_from_array(queue.context, pixel, 4, mode) for mode in "rw"]
    clcompat.Program(queue.context, PRAGMA + source).build().k(queue, (1,), None, *images)
    pyopencl.enqueue_copy(
        queue, got := np.empty_like(pixel), images[1], origin=(0, 0), region=(1, 1)
    )
    assert got.tolist() == (np.float16(pixel) * np.float16(3)).tolist()


@pytest.mark.parametrize(
    "source",
    [
        "__kernel void k(__global half *p) { vstore_half(vload_half(0, p) * 2, 1, p); }",
        "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef half real;\n"
        "#else\ntypedef float real;\n#endif\n__kernel void k(__global real *p) { *p *= 2; }",
    ],
)
def test_a_program_that_does_without_halves_is_left_alone(queue, source):
    program = clcompat.Program(queue.context, source).build()
    assert "emulate-half" not in clcompat.explain(program).applied


@pytest.mark.parametrize("attribute", ["", "__attribute__((overloadable))"])
def test_a_unit_that_only_points_to_halves_links_with_one_that_computes(queue, attribute):
    declared = f"{attribute} float square(__global half *p)"
    sources = [
        kernel("(vstore_half(3.0f, 0, (__global half *)out), square((__global half *)out))"),
        f"{PRAGMA}{declared} {{ return *p * *p; }}",
    ]
    sources[0] = f"{declared};\n{sources[0]}"
    units = [clcompat.Program(queue.context, source).compile() for source in sources]
    assert result(clcompat.link_program(queue.context, units), queue) == 9


@pytest.mark.parametrize(
    "value",
    [
        "ldexp((half2)(*out + 1.5f), 2).y",
        "(vstore_half((half)(*out + 6), 0, (__global half *)out), *(__global half *)out)",
    ],
)
def test_calls_that_some_drivers_with_halves_reject(queue, value):
    assert result(clcompat.Program(queue.context, kernel(value, PRAGMA)).build(), queue) == 6


@pytest.mark.drivers("rusticl")
def test_clangs_name_for_a_half(queue):
    source = kernel("(__fp16)2049.0f")
    assert result(clcompat.Program(queue.context, source).build(), queue) == 2048
