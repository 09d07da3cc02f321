"""Each variant gives the values that the kernel itself gives. The kernels are in forms.toml."""

import tomllib
from pathlib import Path

import pytest

import clcompat as cl
from clcompat._runtime.fitting.variants import CannotFit

from .forcing import Subject

FORMS = tomllib.loads(Path(__file__).with_name("forms.toml").read_text(encoding="utf-8"))


def named(prefix):
    return [name for name in FORMS if name.startswith(prefix)]


def subject_and_launch(queue, name):
    form = FORMS[name]
    if "enable" in form:
        cl.configure(queue.context, {"enable": form["enable"]})
    subject = Subject(queue, form["source"], form.get("options", ""))
    launch = {"total": form.get("global", [24]), "group": form.get("local", [12])}
    return subject, launch | {"offset": form.get("offset")}


@pytest.mark.parametrize("name", named("groups-"))
def test_groups_are_folded_and_split(queue, name):
    subject, launch = subject_and_launch(queue, name)
    wanted = subject.as_asked(**launch)
    assert len(set(wanted)) > 1
    assert subject.fitted(**launch, most=5) == wanted
    assert subject.fitted(**launch, most=1, local_room=0) == wanted


@pytest.mark.parametrize("name", named("local-"))
def test_local_memory_is_spilled(queue, name):
    subject, launch = subject_and_launch(queue, name)
    assert subject.fitted(**launch, local_room=512) == subject.as_asked(**launch)
    assert subject.launcher.launching.declared_bytes >= 2400


@pytest.mark.parametrize("name", named("constant-"))
def test_constant_tables_are_spilled(queue, name):
    subject, launch = subject_and_launch(queue, name)
    assert subject.fitted(**launch, constant_room=24) == subject.as_asked(**launch)
    assert subject.launcher.launching.tables


UNEVEN = """
__kernel void k(__global uint *out) {
    __local uint s[12];
    uint t = get_local_linear_id(), n = get_local_size(0) * get_local_size(1), sum = 0;
    for (uint turn = 0; turn < n; turn++) {
        s[t] = turn * t;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += s[n - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn == get_local_size(0)) break;
    }
    out[get_global_linear_id()] = sum + 1000 * work_group_reduce_add(1u);
}
"""


@pytest.mark.parametrize("most", [12, 4])
def test_smaller_last_groups_take_their_own_ways_to_barriers(queue, most):
    def wanted(x, y):
        width, height = min(4, 5 - x // 4 * 4), min(3, 5 - y // 3 * 3)
        count = width * height
        return sum(range(min(count, width + 1))) * (count - 1) + 1000 * count

    got = Subject(queue, UNEVEN, "-cl-std=CL2.0").fitted((5, 5), (4, 3), most)
    assert got == [wanted(x, y) for y in range(5) for x in range(5)]


START = "__kernel void k(__global uint *out) { volatile __local int flag; int t = get_local_id(0);"
REFUSED = {
    "flag": ("while (!atomic_or(out, 0)) ; }", "wait for one another"),
    "lock": ("while (atomic_cmpxchg(out, 0, 1)) ; out[1]++; atomic_xchg(out, 0); }", "wait for"),
    "turns": (
        "for (int done = 0; !done;) if (atomic_add(out, 0) == t) done = atomic_inc(out) + 1; }",
        "wait for",
    ),
    "goto": ("again: mem_fence(CLK_GLOBAL_MEM_FENCE); if (!out[0]) goto again; }", "wait for"),
    "semaphore": ("while ((int)atomic_dec(out) <= 0) atomic_inc(out); }", "wait for"),
    "adding-nothing": ("while (atomic_add(out, t / 99) == 0) ; }", "wait for"),
    "either": ("int n = 0; while (!atomic_or(out, 0) || n < 3) n++; }", "wait for"),
    "time-limit": ("for (int j = 0; j < 9999 && !atomic_or(out, 0); j++) ; }", "wait for"),
    "each-in-turn": ("for (int j = 0; j < 9;) if (atomic_or(out + j, 0)) j++; }", "wait for"),
    "round": ("for (int j = 0; !atomic_or(out + j, 0); j = (j + 1) % 9) ; }", "wait for"),
    "exchange-in-turn": (
        "uint v; do v = atomic_or(out, 0); while (atomic_cmpxchg(out, v, v + (v == t)) != t); }",
        "wait for",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_fitted_is_refused_with_its_line(queue, name):
    body, reason = REFUSED[name]
    with pytest.raises(CannotFit, match=rf"<source>:2:\d+: .*{reason}"):
        Subject(queue, f"{START}\n{body}").fitted((12,), (12,), 4)


@pytest.mark.parametrize(
    "loop",
    [
        "while (atomic_inc(out) < 100) ;",
        "for (int j = 0; j < 3 && !atomic_or(out, 0); j++) out[1] = j;",
        "for (uint v = 1; (v = atomic_xchg(out, atomic_xchg(out, 0) + v)) != 0;) ;",
        "volatile __global uint *p = out; uint x = t; while (p[x] != 0) x = p[x];",
        "volatile __global uint *p = out; int n = 0; while (p[n]) n++;",
        "volatile __global uint *p = out; int a = 0, b = 9;"
        "while (a < b) { int m = (a + b) / 2; if (p[m] < t) a = m + 1; else b = m; }",
        "for (uint at = t; atomic_cmpxchg(out + at, 0, 1); at = (at + 1) % 12) ;",
        "for (int at = 0; atomic_cmpxchg(out + at, 0, 1); at++) ;",
        "uint old; do old = *out; while (atomic_cmpxchg(out, old, old + 1) != old);",
    ],
)
@pytest.mark.drivers("oclgrind")
def test_a_loop_that_ends_by_itself_is_no_wait(queue, loop):
    subject = Subject(queue, f"{START} flag = t; {loop} }}")
    assert subject.fitted((12,), (12,), 4) == subject.as_asked((12,), (12,))
