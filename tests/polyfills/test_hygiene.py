"""What every polyfill owes the program around it."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import clcompat

from .kernels import polyfilled

IDS = [
    "mix",
    "ctz",
    "linear-ids",
    "work-group-barrier",
    "work-group-collectives",
    "c11-atomics",
    "float-atomics",
    "amd-media-ops",
]

# Each call counts its argument's evaluations in n.
EVERYTHING = """
float eight(void) {
    int ctz = 8, amd_bfe = 0, work_group_reduce_add = 0, atomic_fetch_add = 0;
    float mix = 0;
    return ctz + amd_bfe + work_group_reduce_add + atomic_fetch_add + mix;
}
__kernel void k(__global float *out) {
    int n = 0;
    __global float *own = out + 6 * get_global_linear_id();
    own[0] = mix((float2)(n++, 0), (float2){4, 4}, 0.5f).s0;
    own[1] = ctz((int)eight() * n++);
    own[2] = amd_bfe(0xF0, 2 + n++, 5);
    own[3] = work_group_reduce_add(n++);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add((volatile __global atomic_float *)own + n++, 2);
    own[5] = n;
}
"""


@pytest.mark.parametrize("option", ["-cl-std=CL1.1", "-cl-opt-disable"])
def test_arguments_are_evaluated_once_and_variables_keep_their_names(queue, option):
    built = polyfilled(queue, IDS, EVERYTHING, [option, "-Werror"])
    out = built.run("k", (2,), (2,), np.zeros((2, 6), np.float32))
    assert out.tolist() == [[2, 3, 15, 6, 2, 5]] * 2


@pytest.mark.parametrize("options", [[], ["-cl-std=CL1.1"]])
def test_two_units_with_the_same_polyfills_link(queue, options):
    context = clcompat.Context([queue.device])
    clcompat.configure(context, {"enable": ["ctz", "mix"]})
    sources = [
        "float other(int i) { return mix(0.f, ctz(i), 0.5f); }",
        "float other(int i);\n"
        "__kernel void k(__global float *out) { *out = mix(other(16), ctz(64), 0.5f); }",
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Pre-build attribute access")  # from pyopencl's compile
        units = [clcompat.Program(context, source).compile(options) for source in sources]
    program = clcompat.link_program(context, units)

    out = np.zeros(1, np.float32)
    own_queue = clcompat.CommandQueue(context)
    buffer = clcompat.Buffer(context, clcompat.mem_flags.WRITE_ONLY, out.nbytes)
    clcompat.Kernel(program, "k")(own_queue, (1,), None, buffer)
    clcompat.enqueue_copy(own_queue, out, buffer)
    assert out[0] == 4


def test_no_prelude_has_the_kind_of_variadic_macro_that_nvidia_rejects():
    preludes = list(Path(clcompat.__file__).parent.glob("sets/base/**/*.cl"))
    unnamed = re.compile(r"#define \w+\(([\w, ]*, *)?\.\.\.\)")
    assert preludes
    assert [path for path in preludes if unnamed.search(path.read_text())] == []


UNDER_OCLGRIND = """
import sys

sys.path.insert(0, {folder!r})
import numpy as np

import clcompat
from polyfills import kernels, test_atomics, test_collectives, test_work_items

queue = clcompat.CommandQueue(clcompat.create_some_context(interactive=False))
test_collectives.test_any_group_size_up_to_the_largest(queue)
test_collectives.test_in_a_loop_in_a_helper_and_twice_in_an_expression(queue)
test_atomics.test_no_update_is_lost_under_contention(queue)
test_work_items.test_ids_and_barriers_hold_in_any_dimension_and_at_any_offset(queue)

print("now a race", file=sys.stderr, flush=True)
racy = kernels.native(queue, "__kernel void k(__global int *out) {{ *out = get_local_id(0); }}")
racy.run("k", (2,), (2,), np.zeros(1, np.int32))
"""


@pytest.mark.drivers("oclgrind")
def test_oclgrind_finds_no_race_and_no_bad_access(driver, tmp_path):
    script = tmp_path / "checked.py"
    script.write_text(UNDER_OCLGRIND.format(folder=str(Path(__file__).parents[1])))
    process = driver.run(["-Wignore:pytools.persistent_dict", script], {"OCLGRIND_DATA_RACES": 1})
    assert process.returncode == 0, process.stderr
    ours, _, control = process.stderr.partition("now a race")
    assert not ours.strip()
    assert "data race" in control
