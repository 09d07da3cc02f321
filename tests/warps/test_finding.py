"""Which programs are taken to lean on the habits of warps, and what the user is told."""

import re

import pytest

import clcompat
from clcompat._devices.recorded import recorded_profiles
from clcompat._language.source import SourceFile
from clcompat._tools.lints import lint

IDS = {"lock-step", "divergent-barrier"}
HEAD = """#define MEET barrier(CLK_LOCAL_MEM_FENCE)
kernel void k(global int *out, int n) {
    local volatile int s[512], square[16][17], flag; local int plain[64], count;
    int t = get_local_id(0), size = get_local_size(0), i;
"""


def profile_of(driver):
    return next(each for each in recorded_profiles().values() if each.driver == driver)


def planned(body, driver="mali"):
    return clcompat.prepare(f"{HEAD}{body}\n}}", None, profile_of(driver))


@pytest.mark.parametrize(
    "body",
    [
        "s[t] = t; MEET; if (t >= n) return; out[t] = s[0];",
        "s[t] = t; s[t] += 2; s[t + size] = s[t]; MEET; out[t] = s[t + 1];",
        "for (int d = size / 2; d > 0; d >>= 1) { if (t < d) s[t] += s[t + d]; MEET; }",
        "for (int d = 1; d < n; d *= 2) { if (t % (2 * d) == 0) s[t] += s[t + d]; MEET; }",
        "for (int d = 1; d < n; d *= 2) { i = 2 * d * t; if (i < n) s[i] += s[i + d]; MEET; }",
        "for (int d = 1; d < n; d *= 2) { i = s[t - d]; MEET; s[t] += i; MEET; }",
        "for (i = t; i < 512; i += size) s[i] = 0; for (i = 0; i < n; i++) MEET;",
        "for (i = 0; i < 4; i++) s[4 * t + i] = i; s[4 * t] += s[4 * t + 3];",
        "i = get_local_id(1); square[i][t] = t; square[i][t]++; MEET; out[t] = square[t][i];",
        "if (t == 0) { s[0] = 1; for (i = 1; i < n; i++) s[i] += s[i - 1]; }",
        "if (t % 32 == 0) { s[t / 32] = 1; s[t / 32] += n; }",
        "for (i = 0; i < n; i++) if (out[i] == t) s[atomic_inc(&count)] = i;",
        "while (1) { if (t == 0) flag = out[0]; MEET; if (flag) break; MEET; }",
        "for (i = 0; i < n; i++) { MEET; if (t > i) continue; out[t]++; }",
        "do i = flag; while (atomic_cmpxchg(&flag, i, i + t) != i);",
        "while ((i = atomic_inc(&count)) < n) out[i]++; while (atomic_inc(&count) < 2 * n);",
        "i = t; while ((i = atomic_xchg(&count, atomic_xchg(&count, 0) + i))); atomic_inc(&count);",
        "do i = flag; while (i < t && atomic_cmpxchg(&flag, i, t) != i); atomic_inc(&count);",
        "for (i = t; atomic_cmpxchg(plain + i, 0, t); i = i < 63 ? i + 1 : 0); atomic_inc(plain);",
        "while (atomic_xchg(out, 1)); s[t] = out[1]++; atomic_xchg(out, 0);",
        "int2 id = (int2)(t, get_local_id(1)); square[id.y][id.x] = 1; square[id.y][id.x]++;",
        "again: s[t] += n; if (--n) goto again; MEET; out[t] = s[0];",
        "if (get_group_id(0) > n) return; s[t] = 1; MEET; out[t] = s[0];",
        "if (n) { s[t] = 1; MEET; } else { s[t + 1] = 2; MEET; } out[t] = s[3];",
        "plain[out[t]] = t; out[t] = plain[out[t]];",
        "count = n; out[t] = count;",
        "plain[t] = 1; plain[t + 32] = 2; out[t] = plain[t] + plain[t + 32];",
        "for (i = 32; i; i /= 2) { MEET; if (t < i) plain[i + t] = 1; } if (!t) plain[1] = 0;",
    ],
)
def test_a_program_whose_barriers_are_right_is_left_alone(body):
    assert IDS.isdisjoint(planned(body).applied)


@pytest.mark.parametrize(
    ("body", "needs"),
    [
        ("s[t] = t; out[t] = s[t + 1];", "lock-step"),
        ("i = s[t + 1]; s[t] = i;", "lock-step"),
        ("s[out[t]] = t; out[t] = s[out[t]];", "lock-step"),
        ("s[t / 2] = t; out[t] = s[t / 2];", "lock-step"),
        ("for (i = 0; i < n; i++) s[t + i] = i;", "lock-step"),
        ("for (i = n; i; i /= 2) { if (t < i) s[t] += s[t + i]; if (i > 32) MEET; }", "lock-step"),
        ("if ((uint)t - 1 >= 8) s[t] += s[t + 9];", "lock-step"),
        ("again: s[t + n] = 1; if (--n) goto again;", "lock-step"),
        ("i = get_local_id(1); s[t] = i; out[t] = s[t];", "lock-step"),
        ("plain[out[t]] = t; mem_fence(CLK_LOCAL_MEM_FENCE); out[t] = plain[0];", "lock-step"),
        ("plain[t] = t; if (t == 0) for (i = 0; i < size; i++) *out += plain[i];", "lock-step"),
        ("plain[t] = t; out[t] = plain[n - 1 - t];", "lock-step"),
        ("if (t == 0) count = n; out[t] = count;", "lock-step"),
        ("plain[t] = 0; if (t == 0) plain[5] = 1;", "lock-step"),
        ("if (t < 32) { again: if (!flag) goto again; } else flag = 1;", "lock-step"),
        ("if (t >= n) return; MEET;", "divergent-barrier"),
        ("for (i = t; i < n; i += size) MEET;", "divergent-barrier"),
        ("i = 0; if (t) i = 1; if (i) MEET;", "divergent-barrier"),
        ("i = 0; while (n--) { if (i) MEET; i = t; }", "divergent-barrier"),
        ("i = t; if (n) goto last; i = 0; last: if (i) MEET;", "divergent-barrier"),
        ("i = t; switch (n) { case 0: i = 0; case 1: if (i) MEET; }", "divergent-barrier"),
        ("for (i = 0; i < n; i++) { if (t > i) continue; MEET; }", "divergent-barrier"),
    ],
)
def test_a_habit_is_cured_and_linted_at_its_line(body, needs):
    plan = planned(body)
    assert IDS.intersection(plan.applied) == {needs}
    assert re.search(rf"(?m)^{needs}: .*at \S+:5:\d+\)$", str(plan))
    found = lint(SourceFile("k.cl", f"{HEAD}{body}\n}}"))
    assert [(each.rule, each.place.line) for each in found] == [(needs, 5)]


def test_a_device_that_has_the_habits_is_left_alone():
    body = "if (t >= n) return; s[t] = t; out[t] = s[t + 1]; MEET;"
    assert IDS.isdisjoint(planned(body, "nvidia").applied)


def test_barriers_go_only_into_the_stretch_that_needs_them():
    right = "for (i = size / 2; i > 32; i /= 2) { if (t < i) s[t] += s[t + i]; MEET; }"
    source = planned(f"{right} s[t] = t; out[t] = s[t + 1];").source
    assert source.count("barrier") == 2


def test_a_loop_that_all_can_count_has_no_vote_in_its_turns():
    source = planned("if (t >= n) return; int m = n / 8; for (int j = 0; j < m; j++) MEET;").source
    kernel = source[source.index("kernel void k") :]
    assert kernel.rindex("clcompat_group_any") < kernel.index("for (")


def test_a_wait_for_one_who_skips_the_next_barrier_is_refused():
    with pytest.raises(clcompat.Error, match=r":5:\d+: .*passes over the barrier.*\[lock-step\]"):
        planned("if (t < 32) { while (!flag); MEET; } if (t == 40) flag = 1;")


def test_a_wait_that_cannot_yield_is_refused():
    source = """int await(volatile local int *flag) { while (!*flag); return 1; }
        kernel void k(global int *out, local int *flag) {
            if (get_local_id(0) < 32 && await(flag)) *out = 1; else *flag = 1;
        }"""
    with pytest.raises(clcompat.Error, match=r":3:\d+: .*statement of its own.*\[lock-step\]"):
        clcompat.prepare(source, None, profile_of("mali"))
