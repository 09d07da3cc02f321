"""When doubles are emulated, and what the host sees of it."""

import warnings

import numpy as np
import pyopencl
import pytest

import clcompat
from clcompat._runtime import contexts
from clcompat.characterize import has_double_support

from ..runtime.kernels import compute, kernel, play, result

pytestmark = pytest.mark.drivers("rusticl")  # the one without doubles

PRECISE = kernel("(x + 1) - x", "__constant double x = 1e15;\n")
FALLS_BACK = kernel(
    "sizeof(real)",
    "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n",
)


def built(queue, source, options=""):
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        return clcompat.Program(queue.context, source).build(options)


def test_warns_once_in_a_process(queue, monkeypatch):
    monkeypatch.setattr(contexts.state, "warned_of_emulation", False)
    with pytest.warns(clcompat.EmulationWarning, match="slow.*CPU driver") as caught:
        assert compute(queue, PRECISE) == compute(queue, PRECISE + "\n") == 1
    assert len(caught) == 1
    assert caught[0].filename.endswith("kernels.py")


@pytest.mark.parametrize(("source", "value"), [(FALLS_BACK, 4), (kernel("sizeof(1.0)"), 4)])
def test_a_program_that_does_without_doubles_is_left_alone(queue, source, value):
    program = built(queue, source)
    assert "emulate-double" not in clcompat.explain(program).applied
    assert result(program, queue) == value


@pytest.mark.parametrize(
    "before",
    [
        "double twice(double x) { return 2 * x; }\n",
        "#ifndef cl_khr_fp64\n#error Doubles are needed\n#endif\n__constant double unused = 1;\n",
    ],
)
def test_literals_of_an_emulated_program_are_doubles(queue, before):
    assert result(built(queue, kernel("(1e15 + 1) - 1e15 + sizeof(M_PI)", before)), queue) == 9


@pytest.mark.parametrize("declaration", ["typedef double real;", "#define real double"])
def test_a_program_that_is_incomplete_without_the_macro_gets_it(queue, declaration):
    before = f"#ifdef cl_khr_fp64\n{declaration}\n#endif\n__constant real x = 1e15;\n"
    assert result(built(queue, kernel("(x + 1) - x", before)), queue) == 1


def test_a_mistake_in_a_fallback_is_reported(queue):
    with pytest.raises(clcompat.RuntimeError, match="flaot"):
        built(queue, FALLS_BACK.replace("typedef float", "typedef flaot"))


def test_demotion_wins_over_advertising(queue):
    settings = {"enable": ["demote-double"], "advertise": ["cl_khr_fp64"]}
    clcompat.configure(queue.context, settings)
    try:
        with pytest.warns(clcompat.CompilerWarning, match="demote-double"):
            assert compute(queue, FALLS_BACK.replace("(real)", "(real) + sizeof(1.0)")) == 8
    finally:
        clcompat.configure(queue.context, {"advertise": []})


@pytest.mark.drivers("pocl7")
def test_single_precision_constants_are_rounded_where_the_compiler_rounds_them(queue):
    forms = ["x * 0.1", "x * (0.1)", "x * M_PI", "((double2)x * 0.1).y", "x * DBL_MAX", "x * -0.1"]
    bits = " + ".join(f"(as_ulong({form}) % 251 << {at})" for at, form in enumerate(forms))
    source, option = kernel(bits, "__constant double x = 0.7;\n"), "-cl-single-precision-constant"
    wanted = compute(queue, source, option)
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    assert result(built(queue, source, option), queue) == wanted


def test_the_lowering_draws_no_warning(queue):
    count = "float f() { double x = 0, y = 9; for (; x < 2; x++, y--) {} return y && 1.0 < 2; }\n"
    assert result(built(queue, kernel("f()", count), "-Werror"), queue) == 1


@pytest.mark.drivers("oclgrind")
def test_a_sum_may_have_more_terms_than_brackets_may_nest(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    total = "(0.5 + 1.5 - x" + " + x * 2 - x" * 150 + ") / x"
    source = kernel("f(*out + 2)", f"float f(double x) {{ return {total}; }}\n")
    assert result(built(queue, source, "-cl-opt-disable"), queue) == 150


def test_advertising_makes_the_device_and_the_macros_say_yes(queue):
    device = queue.device
    assert not has_double_support(device)
    clcompat.configure(queue.context, {"advertise": ["cl_khr_fp64"]})
    try:
        assert has_double_support(device)
        assert device.get_info(pyopencl.device_info.EXTENSIONS) == device.extensions
        assert device.double_fp_config & pyopencl.device_fp_config.FMA
        assert "cl_khr_fp64" in [it.name for it in device.extensions_with_version]
        assert "cl_khr_fp16" not in device.extensions
        assert "cl_khr_fp64" not in clcompat.DeviceProfile.from_device(device).extensions
        assert result(built(queue, FALLS_BACK), queue) == 8
    finally:
        clcompat.configure(queue.context, {"advertise": []})
    assert not has_double_support(device)


def test_the_environment_advertises_before_there_is_a_context(driver):
    ask = "import clcompat as cl; print(cl.get_platforms()[0].get_devices()[0].extensions)"
    advertised = {"CLCOMPAT_ADVERTISE": "cl_khr_fp64"}
    assert "cl_khr_fp64" in driver.output(["-c", ask], env=advertised)
    disabled = {**advertised, "CLCOMPAT_DISABLE": "emulate-double"}
    assert "cl_khr_fp64" not in driver.output(["-c", ask], env=disabled)


@pytest.mark.drivers("pocl7")
def test_an_argument_keeps_its_type_name(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    source = "__kernel void k(__global double2 *p, double x) { *p *= x; }"
    program = built(queue, source, "-cl-kernel-arg-info")
    assert "clcompat_double" in clcompat.explain(program).source
    found = program.k
    names = [found.get_arg_info(at, pyopencl.kernel_arg_info.TYPE_NAME) for at in (0, 1)]
    assert names == ["double2*", "double"]


def test_separately_compiled_units_agree(queue):
    declared = "__attribute__((overloadable)) double third(double x)"
    sources = [kernel("(third(1) * 3 == 1)", declared + ";\n"), declared + " { return x / 3; }"]
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        units = [clcompat.Program(queue.context, source).compile() for source in sources]
    assert result(clcompat.link_program(queue.context, units), queue) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('printf("%f", x)', r"<source>:2:\d+: .*printf cannot print an emulated double"),
        ("x % 2", r"<source>:2:\d+: .*cannot take double and"),
        ("native_exp(x) + undeclared(x)", "undeclared"),
    ],
)
def test_what_cannot_be_emulated_is_refused_at_its_line(queue, body, message):
    with pytest.raises(clcompat.RuntimeError, match=message):
        built(queue, kernel(body, "__constant double x = 1; "))


@pytest.mark.drivers("pocl3")
def test_a_device_without_64_bit_integers_is_refused(queue):
    embedded = "#define __EMBEDDED_PROFILE__ 1\n#undef cles_khr_int64\n#undef __opencl_c_int64\n"
    play(queue, "powervr-bxe", embedded, extensions=frozenset())
    with pytest.raises(clcompat.RuntimeError, match="64-bit integers"):
        built(queue, PRECISE)


@pytest.mark.drivers("rusticl", "pocl3", "nvidia")
def test_collectives_take_doubles(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    source = """__kernel void k(__global double *x) {
        int i = get_global_id(0);
        double own = x[i];
        x[i] = work_group_reduce_add(own) + work_group_scan_inclusive_min(own)
            + work_group_broadcast(own, 1) + work_group_scan_exclusive_max(own);
    }"""
    given = np.array([3, -1 - 2.0**-40, 2.0**-45, 7])
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=given)
    built(queue, source).k(queue, (4,), (4,), buffer)
    pyopencl.enqueue_copy(queue, got := np.empty(4), buffer)
    before = [-np.inf, 3, 3, 3]
    assert got.tolist() == (given.sum() + np.minimum.accumulate(given) + given[1] + before).tolist()


@pytest.mark.drivers("pocl7", "nvidia")
def test_atomics_take_doubles(queue):
    clcompat.configure(queue.context, {"enable": ["emulate-double"]})
    source = """__kernel void k(__global atomic_double *x) {
        atomic_fetch_add(x, 0x1p-40);
        atomic_fetch_min(x + 1, -0.1 * get_global_id(0));
        double expected = 3;
        atomic_compare_exchange_strong(x + 2, &expected, 0.1);
    }"""
    given = np.array([1.0, 2, 3])
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=given)
    built(queue, source, "-cl-std=CL3.0").k(queue, (4,), (4,), buffer)
    pyopencl.enqueue_copy(queue, got := np.empty(3), buffer)
    assert got.tolist() == [1 + 2.0**-38, -0.1 * 3, 0.1]


def test_an_overload_of_a_built_in_may_have_its_attribute_before_its_name(queue):
    before = """typedef struct { double x; } point;
        double __attribute__((overloadable)) length(point p) { return p.x; }
    """
    assert result(built(queue, kernel("length((point){3}) + length(-2.0)", before)), queue) == 5
