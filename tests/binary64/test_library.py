"""What the library owes the program around it."""

import re
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest

import clcompat

from . import accuracy, exact
from .calls import build, run_once
from .library import FILES, FOLDER, identifiers, sections, with_library

ROOT = Path(__file__).parents[2]
BUILT_INS = """
    acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh
    cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb
    ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown
    powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma
    trunc clamp degrees max min mix radians step smoothstep sign cross dot distance length normalize
    isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf
    isnan isnormal isordered isunordered signbit bitselect select
"""


def code(text):
    return re.sub(r"//.*", "", text)


def defined(text):
    heads = r"^(?:#define |CLCOMPAT_\w+ \w+ |CLCOMPAT_\w+\(|typedef .*\} )(\w+)"
    return set(re.findall(heads, text, flags=re.MULTILINE))


def test_every_built_in_is_tested():
    groups = [*exact.GROUPS.values(), *accuracy.GROUPS.values()]
    tested = {case.call.name for group in groups for case in group}
    assert set(BUILT_INS.split()) - tested == {"lgamma_r"}  # which has a test of its own


def test_the_order_lists_every_file():
    assert sorted(FILES) == sorted(FOLDER.glob("*.cl"))


def test_a_section_uses_only_its_own_names_and_those_that_earlier_ones_export():
    known = defined(sections()[0][1])
    for names, text in sections():
        assert names <= defined(text)
        assert all(name.lower().startswith("clcompat_f64_") for name in defined(text))
        used = {name for name in identifiers(text) if name.lower().startswith("clcompat_f64_")}
        assert used <= known | defined(text)
        known |= names


def test_there_is_no_double_and_no_loop():
    text = code("".join(text for _, text in sections()))
    assert not identifiers(text) & {"double", "for", "while", "goto"}
    assert not re.search(r"\d\.|\.\d|LL\b|long long", re.sub(r"\.[a-z]\w*", "", text))


def test_the_tables_are_what_the_script_writes():
    script = runpy.run_path(str(ROOT / "scripts/coefficients.py"))
    assert script["text"]() == (FOLDER / "tables.cl").read_text()


@pytest.mark.parametrize("options", [[], ["-cl-std=CL1.1"]])
def test_two_units_with_the_same_routines_and_tables_link(queue, driver, options):
    sources = [
        "ulong other(ulong a) { return clcompat_f64_sin(a); }",
        "ulong other(ulong a);\n"
        "__kernel void k(__global ulong *a) { a[0] = other(a[0]), a[1] = clcompat_f64_sin(a[1]); }",
    ]
    if driver.name == "oclgrind":  # which cannot run what its optimiser makes
        options = [*options, "-cl-opt-disable"]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Pre-build attribute access")  # from pyopencl's compile
        programs = [clcompat.Program(queue.context, with_library(source)) for source in sources]
        units = [program.compile(options) for program in programs]
    program = clcompat.link_program(queue.context, units)
    assert run_once(queue, program, np.full(2, 1e22)).tolist() == [-0.8522008497671888] * 2


@pytest.mark.drivers("rusticl")
def test_a_long_loop_of_calls_makes_all_its_turns(queue):
    source = """
    __kernel void k(__global ulong *a) {
        ulong x = a[0], turns = 0;
        for (; turns < a[1]; turns++) x = clcompat_f64_fmod(clcompat_f64_sin(x), a[2]);
        a[0] = x, a[1] = turns;
    }"""
    cells = np.array([0x3FF << 52, 60_000, 0x3F0 << 52], np.uint64)
    assert run_once(queue, build(queue, source), cells)[1] == 60_000


BUILD_TIMES = """
import time

import numpy as np

import clcompat
from tests.binary64.calls import build, run_once

queue = clcompat.CommandQueue(clcompat.create_some_context(interactive=False))
for source in 2 * [
    "__kernel void k(__global float *a) { *a = exp(*a) + log(*a) + sin(*a); }",
    "__kernel void k(__global ulong *a) { *a = clcompat_f64_add("
    "clcompat_f64_add(clcompat_f64_exp(*a), clcompat_f64_log(*a)), clcompat_f64_sin(*a)); }",
]:
    start = time.process_time()
    run_once(queue, build(queue, f"{source} // {start}"), np.ones(1))
    print(time.process_time() - start)
"""


@pytest.mark.drivers("rusticl")
def test_exp_log_and_sin_build_in_five_times_the_time_of_their_float_twin(driver):
    env = {"MESA_SHADER_CACHE_DISABLE": "true"}
    printed = driver.output(["-c", BUILD_TIMES], env=env, cwd=ROOT)
    *_, twin, emulated = map(float, printed.split())
    assert emulated < 5 * twin
