"""A large kernel gets the bits that a small one does."""

import warnings

import numpy as np
import pytest

import clcompat
from clcompat._devices.recorded import recorded_profiles

from ..binary64.samples import FULL, generator
from .sizes import every_kernel_large

# Each operation with each mix of plain operands and results. numpy reads these too.
EXACT = [
    *(
        f"{left} {mark} {right}"
        for mark in "+-*/"
        for left in ("a", "(a * one)")
        for right in ("b", "(b * one)")
    ),
    "sqrt(a)",
    "sqrt(a * b)",
    "a" + " + b - a * b" * 20,  # which is cut into statements
]
OTHERS = [
    f"{name}({operand})" for name in ("sin", "cos", "exp", "log") for operand in ("a", "a * b")
]
FILLER = f"void filler(int x) {{ {'x; ' * 10_000} }}"  # which makes a program long
WITHOUT_DOUBLES = recorded_profiles()["apple-m1"]
SPECIAL = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**-1022, 1.7e308, 3.0, 0.1]


def operands(count):
    random = generator("large kernels")
    bits = random.integers(0, 2**64, (2, count), np.uint64).view(np.float64)
    pairs = np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))
    return np.hstack([pairs, bits, random.normal(size=(2, count))])


def run(queue, source, out, *given):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        program = clcompat.Program(queue.context, source).build()
    flags = clcompat.mem_flags.COPY_HOST_PTR
    buffers = [clcompat.Buffer(queue.context, flags, hostbuf=array) for array in (out, *given)]
    program.k(queue, out.shape[-1:], None, *buffers)
    clcompat.enqueue_copy(queue, out, buffers[0])
    return out


def computed(queue, expressions, given, comment):
    lines = "".join(f"out[{row} * n + i] = {text};\n" for row, text in enumerate(expressions))
    source = f"""// {comment}
    __kernel void k(__global double *out, __global double *in, __global double *ones) {{
        size_t i = get_global_id(0), n = get_global_size(0);
        double a = in[i], b = in[n + i], one = *ones;
        {lines}
    }}"""
    return run(queue, source, np.zeros((len(expressions), given.shape[1])), given, np.ones(1))


def bits_of(numbers):
    return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)


@pytest.mark.drivers("pocl7", "intel", "mesa25", "mesa26", "nvidia")
def test_arithmetic_gives_the_processors_bits(queue):
    given = operands(1_000_000 if FULL else 10_000)
    with every_kernel_large():
        got = computed(queue, EXACT, given, "large")
    names = {"a": given[0], "b": given[1], "one": 1.0, "sqrt": np.sqrt}
    with np.errstate(all="ignore"):
        wanted = np.array([eval(text, names) for text in EXACT])
    assert np.array_equal(bits_of(got), bits_of(wanted))


@pytest.mark.drivers("mesa25", "mesa26")
def test_built_ins_give_the_bits_of_a_small_kernel(queue):
    given = operands(10_000)
    with every_kernel_large():
        got = computed(queue, OTHERS, given, "large")
    assert np.array_equal(bits_of(got), bits_of(computed(queue, OTHERS, given, "small")))


@pytest.mark.drivers("mesa25", "mesa26")
def test_helpers_whose_calls_end_blocks_do_not_multiply(queue):
    """Mesa would inline 3**7 copies of the first."""
    steps = "*x = *x * 0.5 + 1; " * 60
    helpers = [f"void f0(double *x, int way) {{ {steps} }}"]
    for level in range(7):
        calls = [f"f{level}(x, way / 3 + {index});" for index in range(3)]
        choice = "if (way % 3 == 0) {} else if (way % 3 == 1) {} else {}".format(*calls)
        helpers.append(f"void f{level + 1}(double *x, int way) {{ {choice} }}")
    kernel = "__kernel void k(__global double *o) { double x = *o; f7(&x, (int)x); *o = x; }"
    assert run(queue, "\n".join([*helpers, kernel]), np.full(1, 7.0)).tolist() == [2.0]


def test_a_long_program_is_spared_its_unused_functions(queue):
    unused = f"double unused(double x) {{ return __builtin_fabs(x); {'x; ' * 10_000} }}"
    used = "double twice(double x) { return 2 * x; }"
    kernel = "__kernel void k(__global double *o) { *o = twice(*o); }"
    assert run(queue, unused + used + kernel, np.full(1, 0.1)).tolist() == [0.2]


@pytest.mark.parametrize("macro", ["hook(x)", "ho##ok(x)"])
def test_a_function_that_only_a_prelude_calls_is_kept(tmp_path, macro):
    folder = tmp_path / "apply"
    folder.mkdir()
    (folder / "prelude.cl").write_text(f"#define APPLY(x) {macro}\n")
    (folder / "workaround.toml").write_text(
        'id = "apply"\nsymptom = "APPLY is undefined."\naction = { prelude = "prelude.cl" }\n'
    )
    source = f"""{FILLER} float hook(float x) {{ return 2 * x; }}
    __kernel void k(__global double *o, __global float *f) {{ *o += 1; *f = APPLY(*f); }}"""
    with clcompat.using({"workarounds": str(tmp_path)}):
        assert "float hook(" in clcompat.prepare(source, "", WITHOUT_DOUBLES).source


def test_contraction_in_an_unused_function_does_not_reach_the_others():
    source = f"""#pragma OPENCL FP_CONTRACT OFF
    {FILLER} float fused(float x) {{
        #pragma OPENCL FP_CONTRACT ON
        return x * x + x;
    }}
    __kernel void k(__global double *o, __global float *f) {{ *o += 1; *f = *f * f[1] + f[2]; }}"""
    built = clcompat.prepare(source, "", WITHOUT_DOUBLES).source
    assert "FP_CONTRACT OFF" in built
    assert "FP_CONTRACT ON" not in built
