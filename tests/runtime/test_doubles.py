import pytest

import clcompat

from .kernels import compute, kernel, play

pytestmark = pytest.mark.drivers("rusticl")  # the one without doubles


def test_demotion_is_opt_in_and_warns(queue):
    source = kernel("third(1)", "double third(double x) { double2 v = x; return v.y / 3.0; }\n")
    clcompat.configure(queue.context, {"disable": ["emulate-double"]})
    with pytest.raises(clcompat.RuntimeError, match=r"<source>:1:1: .*demote-double"):
        compute(queue, source)
    clcompat.configure(queue.context, {"enable": ["demote-double", "emulate-double"]})
    for _ in range(2):
        with pytest.warns(clcompat.CompilerWarning, match="less precise"):
            assert compute(queue, source) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "before",
    [
        "__kernel void f(double x) {}\n",
        "typedef double real;\n__kernel void f(__global real *x) {}\n",
        "typedef struct { int n; double2 v[2]; } S;\n__kernel void f(__constant S *x) {}\n",
        "uint f(void) { double d = 1; return ((uint *)&d)[1]; }\n",
        "float f(__global char *p) { return *(__global double *)p; }\n",
    ],
)
def test_demotion_refuses_to_change_a_layout(queue, before):
    clcompat.configure(queue.context, {"enable": ["demote-double"]})
    with pytest.raises(clcompat.RuntimeError, match="layout"):
        compute(queue, kernel("1", before))


@pytest.mark.drivers("pocl3", "oclgrind")
@pytest.mark.parametrize(("extensions", "size"), [({"cl_khr_fp64"}, 8), (set(), 4)])
def test_a_missing_m_pi_is_as_wide_as_the_device_allows(queue, extensions, size):
    play(queue, "amd-catalyst-14.9", "#undef M_PI\n", extensions=frozenset(extensions))
    assert compute(queue, kernel("sizeof(M_PI)")) == size


@pytest.mark.drivers("pocl3", "oclgrind")
def test_m_pi_and_mix_are_repaired_on_a_driver_that_no_rule_knows(queue):
    error = r'_Pragma("GCC error \"could not find __gpu_mix\"")'
    broken = f"#undef M_PI\n#undef mix\n#define mix(...) {error} 0\n"
    play(queue, "powervr-bxe", broken)
    assert compute(queue, kernel("mix(0.f, (float)M_PI, 0.5f)")) == pytest.approx(1.5707964)
