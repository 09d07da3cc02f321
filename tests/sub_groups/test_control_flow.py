"""Sub-group functions are right where work-items or sub-groups take different paths."""

from pathlib import Path

import numpy as np
import pyopencl
import pytest

import clcompat
from clcompat._devices.recorded import recorded_profiles

from ..effort import FULL
from ..generated import divergent
from . import jumps
from .running import ID, applied, built, emulated, required, sampled_on, width_for


@pytest.mark.parametrize("seed", range(60 if FULL else 2))
@sampled_on("oclgrind")
def test_generated_program_agrees_with_numpy(queue, seed):
    size, shape = [(8, (20,)), (0, (13, 3)), (16, (5, 2, 4))][seed % 3]
    source, expected = divergent.program(seed, size)
    given = np.random.default_rng(seed).integers(0, 1000, int(np.prod(shape)), np.uint32)
    out = emulated(queue, source).run("k", shape, shape, given * 0, given)
    np.testing.assert_array_equal(out, expected(given, width_for(queue, shape, size)), source)


FORMS = """
    typedef struct { int sum, lane; } pair;
    static pair summed(int x, __global const pair *spare) {
        if (x % 4 == 3) return spare[0];
        const pair mine = spare[1];
        pair found = {sub_group_non_uniform_reduce_add(x) + mine.sum, x};
        return found;
    }
    #define TWICE(x) ({ int once = sub_group_non_uniform_reduce_max(x); once * 2; })
    __kernel void k(__global int *out, __global int *in) {
        int i = get_global_id(0);
        __global const pair *spare = i < 14 ? (__global const pair *)in : 0;
        if (!spare) return;
        const pair got = summed(i, spare);
        int total = got.sum, more = (sub_group_barrier(CLK_LOCAL_MEM_FENCE), TWICE(total));
        #pragma unroll
        for (int turn = 0; turn < 2; turn++) more += sub_group_shuffle(i, turn);
        out[i] = total + more * 1000;
    }"""


@sampled_on("pocl3")
def test_structs_pointers_and_macros_keep_their_meaning_among_fewer_work_items(queue):
    source = FORMS.replace("__kernel", f"{required(8)} __kernel")
    given = np.array([5, 0, 100, 0], np.int32)
    out = emulated(queue, source).run("k", (16,), (16,), np.zeros(16, np.int32), given)
    want = [(5 if i % 4 == 3 else 118) + (236 + 1) * 1000 for i in range(8)]
    want += [(5 if i % 4 == 3 else 152) + (304 + 17) * 1000 for i in range(8, 14)]
    assert out.tolist() == [*want, 0, 0]


@sampled_on("oclgrind")
@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("int *p = (int[]){0}; *p = i; if (*p > 4) out[i] = SUM(1);", [0] * 5 + [3] * 3),
        ("one *p = &(one){0}; p->n = i; if (p->n > 4) out[i] = SUM(1);", [0] * 5 + [3] * 3),
        ("if (i > 4) out[i] = summed((one){8 / (i > 4)});", [0] * 5 + [24] * 3),
        ("if (0 && i) for (int at = 0; at < 8; at += 0) out[i] += SUM(1);", [0] * 8),
        ("if (0 && i) for (uint at = 0; at != 7; at += 2) out[i] += SUM(1);", [0] * 8),
    ],
)
def test_literals_and_loops_that_nobody_enters_keep_their_meaning(queue, body, want):
    source = f"""#define SUM sub_group_non_uniform_reduce_add
    typedef struct {{ int n; }} one;
    int summed(one it) {{ return SUM(it.n); }}
    __kernel void k(__global int *out) {{ int i = get_global_id(0); {body} }}"""
    out = emulated(queue, source).run("k", (8,), (8,), np.zeros(8, np.int32))
    assert out.tolist() == want


@pytest.mark.drivers("oclgrind")
@pytest.mark.parametrize(
    "count", ["16; at; at /= 2", "1; at <= 16; at <<= 1", "4; at >= 0; --at", "0; at != 5; at++"]
)
def test_a_loop_between_constants_takes_no_vote(queue, count):
    source = f"""__kernel void k(__global int *out) {{
        if (get_global_id(0)) for (int at = {count}) out[get_global_id(0)] += sub_group_elect();
    }}"""
    program = emulated(queue, source)
    assert "clcompat_anyone" not in clcompat.explain(program.program).source
    assert program.run("k", (3,), (3,), np.zeros(3, np.int32)).tolist() == [0, 5, 0]


@pytest.mark.parametrize("seed", range(40 if FULL else 1))
@sampled_on("oclgrind", "pocl7")
def test_generated_jumps_lead_each_work_item_where_they_did(queue, seed):
    source = f"{required(8)} {jumps.kernel(seed)}"
    plain = built(queue, "#define SAME(x) (x)\n" + jumps.kernel(seed))
    shuffled = "#define SAME(x) sub_group_shuffle((uint)(x), get_sub_group_local_id())\n"
    given = np.random.default_rng(seed).integers(0, 1000, 20, np.uint32)
    out = emulated(queue, shuffled + source).run("k", (20,), (20,), given)
    np.testing.assert_array_equal(out, plain.run("k", (20,), (20,), given), source)


def prepared(body):
    source = f"""{required(8)} __kernel void k(__global int *out) {{
        int i = get_global_id(0); {body}
    }}"""
    return clcompat.prepare(source, "", recorded_profiles()["nvidia-580"]).source


@pytest.mark.parametrize(
    "body",
    [
        "if (i & 1) goto on; i++; on: out[i] = sub_group_reduce_add(i);",
        "again: i *= 3; if (i % 7) goto again; out[i] = sub_group_reduce_add(i);",
        "again: i = sub_group_reduce_add(i); if (out[0]--) goto again;",
    ],
)
def test_jumps_after_which_all_meet_again_need_no_mask(body):
    assert "clcompat_on" not in prepared(body)


def test_a_loop_by_goto_that_exchanges_nothing_takes_no_vote():
    body = "if (i) { again: i *= 3; if (i % 7) goto again; out[i] = sub_group_elect(); }"
    assert "clcompat_on" in prepared(body)
    assert "clcompat_anyone" not in prepared(body)


def test_a_call_in_a_block_literal_is_refused_with_the_cure():
    with pytest.raises(pyopencl.Error, match="move the call out of this block literal"):
        prepared("if (i) out[i] = ^{ return sub_group_elect(); }();")


@pytest.mark.drivers("oclgrind", "nvidia")
def test_control_flow_that_all_follow_is_left_as_it_is(queue):
    source = f"""int ceiling(int a, int b) {{ return (a + b - 1) / b; }}
    {required(8)} __kernel void k(__global int *out, int n) {{
        if (get_group_id(0) > 3) return;
        int own = 0;
        for (int at = get_local_id(0); at < n; at += 16) own += at;
        for (int turn = 0; turn < ceiling(n, out[99]); turn++) own += sub_group_reduce_add(own);
        out[get_global_id(0)] = own;
    }}"""
    program = emulated(queue, source)
    assert ID in applied(program)
    assert "clcompat_on" not in clcompat.explain(program.program).source


UNDER_RACE_CHECKS = """
import sys
sys.path.insert(0, {root!r})
import numpy as np, clcompat
from tests.sub_groups import test_control_flow as flow, test_functions as functions, running
queue = clcompat.CommandQueue(clcompat.create_some_context(False))
for seed in range({count}):
    flow.test_generated_program_agrees_with_numpy(queue, seed)
functions.test_functions_agree_with_numpy(queue, 0, False, "float")
functions.test_ballots_cover_at_most_128_lanes(queue, 0)
source = '''__kernel void k(__global int *out) {{
    __local int cells[8];
    int i = get_local_id(0);
    cells[i] = i;
    BARRIER;
    out[i] = cells[7 - i];
}}'''
for barrier in "sub_group_barrier(CLK_LOCAL_MEM_FENCE)", "":
    program = running.built(queue, source.replace("BARRIER", barrier))
    program.run("k", (8,), (8,), np.zeros(8, np.int32))
    print("then without a barrier", file=sys.stderr, flush=True)
"""


@pytest.mark.drivers("oclgrind")
def test_oclgrind_finds_no_race_and_no_bad_access(driver, tmp_path):
    script = tmp_path / "checked.py"
    root = str(Path(__file__).parents[2])
    script.write_text(UNDER_RACE_CHECKS.format(root=root, count=30 if FULL else 1))
    checks = {"OCLGRIND_DATA_RACES": 1, "CLCOMPAT_DISABLE": "lock-step"}  # which would hide a race
    process = driver.run(["-Wignore", script], checks)
    assert process.returncode == 0, process.stderr
    ours, _, control = process.stderr.partition("then without a barrier")
    assert not ours.strip()
    assert "data race" in control


@pytest.mark.drivers("rusticl")
def test_a_reduction_uses_none_of_the_turns_that_llvmpipe_allows(queue):
    source = """__kernel void k(__global int *out) {
        int sum = 0, turns = out[64];
        for (int turn = 0; turn < turns; turn++) sum += sub_group_reduce_add(1);
        out[get_global_id(0)] = sum;
    }"""
    out = emulated(queue, source).run("k", (64,), (64,), np.full(65, 60_000, np.int32))
    assert set(out[:64]) == {64 * 60_000}


@pytest.mark.drivers("rusticl")
def test_a_block_read_uses_none_of_the_turns_that_llvmpipe_allows(queue):
    source = f"""{required(8)} __kernel void k(__global uint *out, __global uint *in) {{
        uint8 sum = 0;
        for (int turn = 0; turn < 60000 * in[0]; turn++) {{
            sum += intel_sub_group_block_read8(in + (turn & 1));
            intel_sub_group_block_write8(out, sum);
        }}
    }}"""
    given = np.ones(65, np.uint32)
    assert set(emulated(queue, source).run("k", (8,), (8,), given[:64], given)) == {60_000}


@sampled_on("oclgrind", "intel")
@pytest.mark.parametrize("options", ["-Werror -Dwidth=1 -Don=1 -cl-std=CL1.1", "-cl-opt-disable"])
def test_options_change_no_result(queue, options):
    source = f"""{required(8)} __kernel void k(__global int *out) {{
        int i = get_global_id(0);
        while (4) {{
            if (i < 3) break;
            out[i] = sub_group_ballot_bit_count(sub_group_ballot(i & 1));
            return;
        }}
    }}"""
    build = built if "-cl-opt-disable" in options else emulated
    out = build(queue, source, options.split()).run("k", (16,), (16,), np.zeros(16, np.int32))
    assert out.tolist() == [0] * 3 + [3] * 5 + [4] * 8
