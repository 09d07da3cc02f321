"""Builds by AMD's and Intel's real GPU compilers."""

import re

import pytest

from ..runtime.kernels import kernel

amd = pytest.mark.compilers("amd:gfx1030")
intel = pytest.mark.compilers("intel:tgllp")
both = pytest.mark.compilers("amd:gfx1030", "intel:tgllp")


def is_left_alone(compiler, source, options):
    built = compiler.build(source, options)
    kept = all(word in built.plan.options for word in options)
    return not built.error and built.plan.source == source and kept


@both
def test_an_error_is_at_the_users_line_behind_a_prelude(compiler):
    error = compiler.build(kernel("amd_bitalign(1u, 2u, 3u) + ctz(8) + nope", "\n")).error
    assert error.startswith("<source>:3:48: error: use of undeclared identifier 'nope'")


@both
def test_a_function_that_is_never_defined_fails_the_build(compiler):
    source = kernel("absent(*out)", "#warning less important\nfloat absent(float);\n")
    error = compiler.build(source).error.partition("\n")[0]
    assert re.search("(unresolved external symbol|undefined (hidden )?symbol:) absent", error)


@amd
def test_many_conditionals_keep_their_answers_though_the_log_ends_after_19_errors(compiler):
    names = [f"A{number}" for number in range(40)]
    before = "".join(f"#if {name} && __IMAGE_SUPPORT__\n#endif\n" for name in names)
    before += "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n"
    built = compiler.build(
        kernel("(real)clamp(*out, 0.0, 4.0)", before), [f"-D{name}" for name in names]
    )
    assert "ambiguous-overload" in built.plan.applied
    assert not built.error and "typedef double real" in built.plan.source
    assert "typedef float real" not in built.plan.source


@amd
def test_repairs_finish_though_the_log_ends_after_19_errors(compiler):
    faults = [
        "const float table# = 1;",
        "float most#(float a) { return max(a, 1.0); }",
        "float read#(float *p) { return *p; } float use#(__global float *p) { return read#(p); }",
        "void access#(read_only __global float *p) {}",
        "#pragma OPENCL EXTENSION all : enable",
        "int zeros#(int n) { return ctz(n); }",
    ]
    lines = [re.sub(r"(?<=\w)#", str(number), it) for it in faults for number in range(25)]
    source = kernel(1, "\n".join(lines) + "\n")
    assert "too many errors" in compiler.build_as_given(source).logs[0]
    assert compiler.build(source).error == ""


@amd
def test_float_atomics_are_not_left_to_the_overload_for_integers(compiler):
    source = kernel("atomic_fetch_add((volatile __global atomic_float *)out, 1)")
    built = compiler.build(source, ["-cl-std=CL2.0"])
    assert not built.error and "float-atomics" in built.plan.applied


@amd
def test_a_guard_for_sub_groups_keeps_its_branch(compiler):
    guard = "#ifdef cl_khr_subgroups\n#define LANES 64\n#else\n#define LANES 1\n#endif\n"
    assert is_left_alone(compiler, kernel("LANES", guard), [])


@intel
@pytest.mark.parametrize(
    "options",
    [["-cl-intel-reqd-eu-thread-count", "4"], ["-igc_opts", "'VISAOptions=-nocompaction'"]],
)
def test_intels_options_keep_their_values(compiler, options):
    assert is_left_alone(compiler, kernel(1), options)


@intel
def test_opencl_c_2_stays(compiler):
    check = "#if __OPENCL_C_VERSION__ != 200\n#error\n#endif\n"
    assert is_left_alone(compiler, kernel(1, check), ["-cl-std=CL2.0"])


@intel
def test_opencl_c_1_0_becomes_1_1(compiler):
    assert compiler.build_as_given(kernel(1), ["-cl-std=CL1.0"]).options_rejected
    built = compiler.build(kernel(1), ["-cl-std=CL1.0"])
    assert not built.error and "-cl-std=CL1.1" in built.plan.options


@both
def test_an_unknown_option_is_named(compiler):
    error = compiler.build(kernel(1), ["-cl-fast-relaxd-math"]).error
    assert "'-cl-fast-relaxd-math'. Did you mean '-cl-fast-relaxed-math'?" in error


WIDE = "kernel void k(global ulong *p) { ulong x = p[0]; int n = p[1]; p[0] = %s; }"


@both
def test_a_division_in_128_bits_is_narrowed_or_refused_before_it_ends_the_process(compiler):
    built = compiler.build(WIDE % "n / 5LL")
    assert not built.error and "long-long-division" in built.plan.applied
    assert "128 bits wide" in compiler.build(WIDE % "x * 0x5DEECE66DULL / 3").error


@both
def test_what_the_compiler_can_do_in_128_bits_is_left_alone(compiler):
    value = "x / 5ULL + x * 0x5DEECE66DULL % (1ULL << 48) + (x * 3ULL >> 16) + (int)(7ULL / .5f)"
    assert is_left_alone(compiler, WIDE % value, [])


@amd
def test_a_quoted_header_s_name_stays_a_string(compiler, tmp_path):
    (tmp_path / "one.h").write_text("#define ONE 1\n")
    options = ["-I", str(tmp_path), "-D", 'HEADER="one.h"', '-DHALF="0.5f"']
    built = compiler.build(kernel("ONE * HALF", "#include HEADER\n"), options)
    assert not built.error and "quoted-define" in built.plan.applied
