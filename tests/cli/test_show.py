import pytest

PI = "kernel void k(global float *out) { out[0] = M_PI; }\n"

SCATTERED = """\
#include "gain.h"
const float gain = GAIN;
float first(float *p) { return p[0]; }
kernel void k(global float *out) {
    int i = get_global_id(0);
    out[i] = first(out + i) + gain * work_group_reduce_add(STEP) + ctz(8);
}
"""

PLAIN_HOST = """
import numpy as np, pyopencl as cl, pyopencl.array
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
out = cl.array.to_device(queue, np.arange(4, dtype=np.float32))
cl.Program(context, open("one.cl").read()).build().k(queue, (4,), (4,), out.data)
print(out.get().tolist())
"""


def test_a_target_needs_no_driver_and_says_that_repairs_are_left_out(without_drivers, folder):
    (folder / "pi.cl").write_text(PI)
    ran = without_drivers("show", "pi.cl", "--target", "amd-catalyst-14.9")
    assert ran.status == 0
    assert "// Repairs are not included" in ran.out
    assert "// m-pi: " in ran.out and "#define M_PI " in ran.out
    assert ran.out.endswith(PI)


def test_a_kernel_that_needs_nothing_is_left_alone(here, folder):
    (folder / "pi.cl").write_text(PI)
    shown = here("show", "pi.cl", "--target", "nvidia-580", "--options", "-w", "--json").json
    assert (shown["source"], shown["options"], shown["applied"]) == (PI, ["-w"], {})


def test_a_diff_has_the_added_lines(here, folder):
    (folder / "pi.cl").write_text(PI)
    ran = here("show", "pi.cl", "--target", "amd-catalyst-14.9", "--diff")
    assert "\n+#define M_PI " in ran.out and f"\n {PI}" in ran.out


@pytest.mark.parametrize(("target", "said"), [("nvidia-465", True), ("apple-m1", False)])
def test_a_record_without_extensions_says_so(here, target, said):
    assert (
        "lacks the device's extensions" in here("show", "bits.cl", "--target", target).out
    ) == said


def test_a_refusal_gives_status_1(here, folder):
    (folder / "k.cl").write_text('kernel void k(double x) { printf("%f", x); }')
    ran = here("show", "k.cl", "--target", "apple-m1-pro")
    assert (ran.status, ran.out) == (1, "")
    assert "double" in ran.err


@pytest.mark.drivers("oclgrind")
def test_on_an_installed_device_repairs_are_included(clcompat, folder):
    (folder / "k.cl").write_text("const int n = 1;\nkernel void k(global int *o) { *o = n; }\n")
    shown = clcompat("show", "k.cl", "--json").json
    assert shown["repairs_included"]
    assert list(shown["applied"]) == ["program-scope-constant"]
    assert "__constant" in shown["source"]


def test_plain_pyopencl_runs_a_portable_source_with_no_headers_or_options(clcompat, driver, folder):
    (folder / "k.cl").write_text(SCATTERED)
    (folder / "gain.h").write_text("#define GAIN 2.0f\n")
    ran = clcompat("show", "k.cl", "-DSTEP=5", "--portable", "-o", "one.cl")
    assert ran.status == 0, ran.err
    (folder / "gain.h").unlink()
    assert driver.output(["-c", PLAIN_HOST]).strip() == "[43.0, 44.0, 45.0, 46.0]"


@pytest.mark.drivers("pocl7")
def test_a_portable_source_that_a_driver_rejects_gives_status_1(clcompat):
    ran = clcompat("show", "bits.cl", "--portable", "--options", "-cl-std=CL2.0")
    assert ran.status == 1
    assert "does not build on 0:0 pocl 7" in ran.err and "Try without" in ran.err


def test_a_portable_source_is_refused_if_a_header_is_missing(here, folder):
    (folder / "k.cl").write_text(SCATTERED)
    ran = here("show", "k.cl", "--portable", "--target", "nvidia-580", "-o", "one.cl")
    assert ran.status == 1 and "gain.h" in ran.err
    assert not (folder / "one.cl").exists()
