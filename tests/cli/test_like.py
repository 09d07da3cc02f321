"""`run --like` and `check --like`."""

import json
from pathlib import Path

import pytest

from clcompat import DeviceProfile, prepare
from clcompat._devices.recorded import recorded_profiles
from clcompat._tools.like.likeness import made_like, unknowns

PROGRAM = Path(__file__).with_name("like_program.py")
SMALL = {
    "device_version": "OpenCL 1.2",
    "extensions": "",
    "image_support": 0,
    "max_work_group_size": 16,
    "max_work_item_sizes": [16, 16, 2],
    "local_mem_size": 8192,
    "max_constant_buffer_size": 2048,
    "max_constant_args": 2,
}
KERNELS = """\
#define TILE 32
typedef struct { float3 place; } Body;
constant float weights[600] = {1};
constant float *constant rows[1] = {weights};
float weight(int i) { return rows[0][i]; }
__attribute__((reqd_work_group_size(TILE, 1, 1))) kernel void wide(global int *x) { *x = 1; }
__attribute__((reqd_work_group_size(1, 1, 4))) kernel void deep(global int *x) { *x = 1; }
kernel void tiled(global float *x) { local Body b[TILE][TILE]; *x = b[0][get_local_id(0)].place.x; }
kernel void weighted(global float *x) { *x = weight(get_global_id(0)); }
kernel void many(global int *x, constant int *a, constant int b[], constant int *c) { *x = *a; }
kernel void plain(global int *x, constant int *a) { local int unused[9000]; *x = *a; }
"""


@pytest.fixture(autouse=True)
def small(folder):
    (folder / "small.json").write_text(json.dumps(SMALL))
    (folder / "kernels.cl").write_text(KERNELS)


def test_the_device_reports_enforces_and_lacks_as_the_record_says(clcompat):
    ran = clcompat("run", "--like", "small.json", PROGRAM, "queries", "launches", "builds")
    assert ran.status == 0, ran.err
    assert ran.json["queries"] == {
        **{"group": 16, "by code": 16, "kernel": 16, "sizes": [16, 16, 2]},
        **{"constant": [2048, 2], "child": 8192, "left": [], "images": 0, "doubles": 0},
    }
    assert ran.json["launches"] == {
        **dict.fromkeys(["fits", "local fits", "constant fits"], "ok"),
        **dict.fromkeys(["large", "uneven"], "LogicError INVALID_WORK_GROUP_SIZE"),
        "deep": "LogicError INVALID_WORK_ITEM_SIZE",
        **dict.fromkeys(["local", "constant", "count", "table"], "RuntimeError OUT_OF_RESOURCES"),
        "chosen": 15,
    }
    builds = ran.json["builds"]
    assert builds.pop("image").startswith("<source>:2:35: error: this device has no images.")
    assert builds == {
        "applied": ["emulate-double", "emulate-half", "emulate-sub-groups"],
        **{"doubles": 2**0.5, "halves": 2048, "sums": 12, "literal": 7},
        "new image": "LogicError INVALID_OPERATION",
    }


@pytest.mark.drivers("oclgrind")
def test_builds_share_no_cache_entry_and_advertising_still_works(clcompat, folder):
    (folder / "app.py").write_text("""
import clcompat, pyopencl as cl
context = cl.create_some_context(interactive=False)
program = cl.Program(context, "kernel void k(global double *x) { *x += 1; }").build()
with clcompat.using({"advertise": ["cl_khr_fp64"]}):
    is_listed = "cl_khr_fp64" in context.devices[0].extensions
print("emulate-double" in clcompat.explain(program).applied, is_listed)
""")
    assert clcompat("run", "app.py").out == "False True\n"
    assert clcompat("run", "--like", "apple-m1", "app.py").out == "True True\n"
    assert clcompat("run", "app.py").out == "False True\n"


@pytest.mark.drivers("pocl7")  # which tells nothing of a kernel's arguments
def test_a_linked_kernel_is_held_to_the_limits_and_lacks_fail_without_emulation(clcompat, folder):
    (folder / "app.py").write_text("""
import clcompat, pyopencl as cl
context = cl.create_some_context(interactive=False)
known = clcompat._config.settings.project_settings().catalogue.known
clcompat.configure(context, {"disable": list(known.keys() & {"constant-memory", "emulate-half"})})
unit = cl.Program(context, "kernel void k(global int *x, constant int *c) { *x = *c; }").compile()
large = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
halves = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\\nkernel void k(global half *x) { *x = 1; }"
for step in (
    lambda: cl.link_program(context, [unit]).k(cl.CommandQueue(context), (1,), None, large, large),
    cl.Program(context, halves).build,
):
    try:
        step()
    except cl.Error as error:
        print(cl.status_code.to_string(error.code))
""")
    ran = clcompat("run", "--like", "small.json", "app.py")
    assert ran.out.split() == ["OUT_OF_RESOURCES", "BUILD_PROGRAM_FAILURE"], ran.err


@pytest.mark.drivers("oclgrind")
def test_a_file_from_devices_is_a_whole_record(clcompat, folder):
    listed = clcompat("devices", "--json", env={"OCLGRIND_LOCAL_MEM_SIZE": "4096"})
    (folder / "lab.json").write_text(listed.out)
    (folder / "tiled.cl").write_text(
        "kernel void tiled(global int *x) { local int t[4096]; *x = *t; }"
    )
    ran = clcompat("check", "tiled.cl", "--like", "lab.json")
    assert (ran.status, ran.err) == (0, "")
    assert "tiled would be fitted: it declares 16384 bytes" in ran.out
    assert "the device has 4096" in ran.out


@pytest.mark.drivers("oclgrind")
def test_check_builds_as_the_record_would(clcompat, folder):
    (folder / "doubles.cl").write_text("kernel void k(global double *x) { *x += 1; }")
    (folder / "image.cl").write_text("kernel void k(read_only image2d_t image) {}")
    ran = clcompat("check", "doubles.cl", "image.cl", "--like", "small.json", "--json")
    doubles, image = ran.json["builds"]
    assert "emulate-double" in doubles["workarounds"] and not doubles["builds_without"]
    assert "image.cl:1:35: error: this device has no images" in image["message"]


def test_check_names_the_kernels_that_would_be_fitted(here):
    ran = here("check", "kernels.cl", "--like", "small.json", "--lint-only", "--json")
    assert ran.status == 0
    assert [(fit["line"], fit["kernel"], fit["workaround"]) for fit in ran.json["fits"]] == [
        (6, "wide", "large-group"),
        (7, "deep", "large-group"),
        (8, "tiled", "local-memory"),
        (9, "weighted", "constant-memory"),
        (10, "many", "constant-memory"),
    ]
    ran = here("check", "kernels.cl", "--like", "apple-m1", "--lint-only")
    assert (ran.err, ran.out) == (
        "",
        "1 file: 0 lint findings, 0 kernels over the limits of apple-m1\n",
    )


def test_an_older_profile_opens_and_says_what_it_leaves_open(here, folder):
    (folder / "old.json").write_text('[{"max_work_group_size": 16, "extensions": ""}]')
    ran = here("check", "kernels.cl", "--like", "old.json", "--lint-only")
    assert "old.json does not record local_mem_size, max_constant_buffer_size" in ran.err
    assert "wide would be fitted" in ran.out and "tiled" not in ran.out


@pytest.mark.parametrize(
    ("content", "name", "complaint"),
    [
        (SMALL, "aple-m1", "Did you mean 'apple-m1'?"),
        ([SMALL, SMALL], "r.json", "has several devices"),
        ([SMALL, SMALL], "r.json#7", "no device matches '7'"),
        (SMALL | {"max_work_group_size": 0}, "r.json", "max_work_group_size: must be at least 1"),
        (SMALL | {"max_work_item_sizes": 4}, "r.json", "must be a list of numbers"),
    ],
)
def test_a_bad_record_is_a_wrong_call(here, folder, content, name, complaint):
    (folder / "r.json").write_text(json.dumps(content))
    ran = here("run", "--like", name, PROGRAM)
    assert ran.status == 2 and complaint in ran.err


def test_one_device_of_a_file_can_be_named(here, folder):
    (folder / "r.json").write_text(json.dumps([SMALL | {"max_work_group_size": 8}, SMALL]))
    ran = here("check", "kernels.cl", "--like", "r.json#1", "--lint-only")
    assert "groups of 32, and the device allows 16" in ran.out


def test_a_device_never_gains_by_a_record():
    real = DeviceProfile.from_dict(SMALL)
    assert unknowns(recorded_profiles()["apple-m1"]) == []
    assert made_like(real, recorded_profiles()["intel-neo-uhd-gen9"]).to_dict() == real.to_dict()


def test_a_drivers_cure_that_goes_with_an_extension_stays():
    mesa = {"platform_name": "rusticl", "driver_version": "26.2", "extensions": "cl_khr_fp16"}
    profile = made_like(DeviceProfile.from_dict(mesa), recorded_profiles()["apple-m1"])
    source = "kernel void k(global half *h) { vstore_half(vload_half(0, h), 1, h); }"
    assert "stored-half-rounding" in prepare(source, "", profile).applied


@pytest.mark.drivers("pocl7", "intel")
@pytest.mark.parametrize("group", [8, 32])
def test_a_table_that_is_refused_at_the_launch_is_fitted(clcompat, folder, group):
    (folder / "app.py").write_text(f"""
import numpy, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, out = cl.CommandQueue(context), numpy.zeros(32, "i")
source = '''constant int table[600] = {{[5] = 7}};
kernel void k(global int *x) {{ x[get_global_id(0)] = table[get_local_id(0)]; }}'''
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
cl.Program(context, source).build().k(queue, (32,), ({group},), buffer)
cl.enqueue_copy(queue, out, buffer)
print(out.sum())
""")
    ran = clcompat("run", "--like", "small.json", "app.py")
    assert ran.out == f"{7 * 32 // group}\n", ran.err
    ran = clcompat(
        "run", "--like", "small.json", "app.py", env={"CLCOMPAT_DISABLE": "constant-memory"}
    )
    assert "the workaround constant-memory is disabled" in ran.err


@pytest.mark.drivers("oclgrind")
def test_a_warm_start_reads_no_workaround(clcompat, folder):
    (folder / "build.py").write_text(
        "import sys, pyopencl as cl\n"
        "cl.Program(cl.create_some_context(False), 'kernel void k() {}').build()\n"
        "print('clcompat._pipeline' in sys.modules)"
    )
    said = [clcompat("run", "--like", "apple-m1", "build.py").out for _ in range(2)]
    assert said[1] == "False\n"
