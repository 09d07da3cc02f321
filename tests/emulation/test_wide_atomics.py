"""64-bit atomics on a device that lists none: word by word, with locks, and llvmpipe's own."""

from dataclasses import replace

import numpy as np
import pyopencl
import pytest

import clcompat
from clcompat._analysis.target import Target
from clcompat._catalogue.installed import BUNDLED
from clcompat._catalogue.library import Library
from clcompat._devices.recorded import recorded_profiles
from clcompat._features.atomics.emulate_64_bit_atomics import emulate_64_bit_atomics
from clcompat._language.errors import Unsound

from ..language.reading import unit_of
from ..polyfills.kernels import Built, random_bits

ID = "emulate-64-bit-atomics"
LOCKS = "clcompat_hidden_locks_"
SOURCE = """
void count(volatile __global long *total, long by) {
    atom_add(total, by), atom_sub(total, by >> 3);
    for (int turn = 0; turn < 3; turn++, atom_inc(total)) (void)atom_dec(total + 1);
}
__kernel void sums(__global long *out, __global long *in) { count(out, in[get_global_id(0)]); }
__kernel void bits(__global ulong *out, __global ulong *in) {
    __local ulong own;
    ulong x = in[get_global_id(0)];
    if (get_local_id(0) == 0) own = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&own, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_xor(&own, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atom_xor(&out[0], own);
    atom_or(out + 1, 1UL << x % 61 & 0x5555555555555555);
    atom_and(&out[2], ~(1UL << x % 61));
}"""


def test_many_work_items_leave_the_exact_number(queue):
    context = clcompat.Context([queue.device])
    clcompat.configure(context, {"enable": [ID], "disable": ["unlisted-64-bit-atomics"]})
    program = Built(clcompat, context, SOURCE, [])
    assert "words_add_global" in clcompat.explain(program.program).source
    x = random_bits(np.random.default_rng(0), np.int64, 2048)
    out = program.run("sums", x.shape, (32,), np.array([5, 1], np.int64), x)
    assert out.tolist() == [(x - (x >> 3) + 3).sum() + 5, 1 - 3 * len(x)]
    x = x.view(np.uint64)
    out = program.run("bits", x.shape, (32,), np.array([0, 0, 2**64 - 1], np.uint64), x)
    seen = np.bitwise_or.reduce(np.uint64(1) << x % 61)
    mixed = np.bitwise_xor.reduce([*x.reshape(-1, 32).sum(1), *x])
    assert out.tolist() == [mixed, seen & 0x5555555555555555, ~seen]


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize(
    ("type_", "body"),
    [
        ("uintptr_t", "atom_add(out, ~0u)"),
        ("ptrdiff_t", "atom_add(out, ~0u)"),
        ("ulong", "JOIN(atom, _add)(out, ~0u)"),
        ("ulong", "get_global_id(0) & 1 ? atom_add(out, ~0u) : atom_sub(out, -0xffffffffL)"),
        ("ulong", "get_global_id(0) > 99 || atom_add(out, ~0u)"),
    ],
)
def test_the_high_word_is_changed_however_the_call_is_written(queue, type_, body):
    source = "#define JOIN(a, b) a##b\n" * ("JOIN" in body)
    source += f"__kernel void k(__global {type_} *out) {{ {body}; }}"
    program = Built(clcompat, clcompat.Context([queue.device]), source, ["-Werror"])
    assert program.run("k", (8,), (8,), np.zeros(1, np.uint64)) == 8 * 0xFFFFFFFF


def prepared(body, qualifier="", more="", extensions=()):
    profile = replace(recorded_profiles()["apple-m1"], extensions=frozenset(extensions))
    source = f"""typedef struct {{ ulong sum, flags; }} tally;
        __kernel void k(__global ulong *{qualifier} a, __global ulong *b, __global tally *t, int n)
        {{ __local ulong x, y; {body} }} {more}"""
    return clcompat.prepare(source, "", profile)


@pytest.mark.parametrize(
    "body",
    [
        "*b = atom_add(a, 1);",
        "if (atom_inc(a)) *b = 1;",
        "*b = n ? atom_inc(a) : 0;",
        "atom_inc(a) && n;",
        "*b = ({ atom_or(a, 1); });",
        "atom_max(a, 1);",
        "atom_cmpxchg(a, 1, 2);",
        "atom_add(&x, 1); atom_or(&x, 1);",
        "atom_and(a + n, 1); atom_or(a + 1, 1);",
        "atom_add(a, 1); atom_or(b, 1);",
        "atom_add(a, 1); barrier(CLK_GLOBAL_MEM_FENCE); atom_or(a, 1);",
        "atom_add(a, 1); a--; atom_or(a + 1, 1);",
        "atom_add(a, 1); *b = *(volatile __global ulong *)a;",
        "atom_add(a, 1); *b = atomic_load((__global atomic_ulong *)a);",
    ],
)
def test_a_use_that_could_see_one_word_changed_takes_locks(body):
    source = prepared(body).source
    assert LOCKS in source
    assert "_words_" not in source


def test_the_kernels_of_a_program_agree_on_locks_in_global_memory_only():
    other = """__kernel void other(__global long *p) {
        __local long own; atom_max(p, 1); atom_max(&own, 1); }"""
    source = prepared("atom_add(a, 1); atom_add(&x, 1);", more=other).source
    assert "words_add_global" not in source
    assert "words_add_local" in source


def test_a_device_with_the_base_atomics_needs_no_locks():
    source = prepared("atom_max(a, atom_inc(b));", extensions=["cl_khr_int64_base_atomics"]).source
    assert "retried_max" in source
    assert LOCKS not in source


def test_the_library_of_an_earlier_release_keeps_its_forms_and_refuses_the_rest():
    library = Library.read("", [BUNDLED / ID / "atomics.cl"], {})
    target = Target(frozenset(["cl_khr_int64_base_atomics"]), library=library)
    head = "kernel void k(volatile global long *p)"
    result = emulate_64_bit_atomics(unit_of(f"{head} {{ atom_inc(p); p[1] = *p; }}"), target)
    assert "clcompat_atom_inc_global_long" in result.words
    with pytest.raises(Unsound, match="Freeze it again"):
        emulate_64_bit_atomics(unit_of(f"{head} {{ p[1] = atom_inc(p); }}"), target)


def test_private_memory_is_refused():
    with pytest.raises(pyopencl.Error, match=r"<source>:3:.*__global or __local"):
        prepared("atomic_long own; atomic_store(&own, 1);")


@pytest.mark.parametrize(
    "body",
    [
        "atom_add(&x, 1); atom_or(&y, 1); atom_xor(a, 1);",
        "atom_add(a, 1); atom_or(b, 1);",
        "atom_add(&t[n].sum, 1); atom_or(&t->flags, 1);",
        "atom_add(&x, 1); barrier(CLK_LOCAL_MEM_FENCE); *b = *(volatile __local ulong *)&x;",
        "atomic_fetch_add((__global atomic_ulong *)a, 1);",
    ],
)
def test_different_operations_may_change_different_numbers(body):
    plan = prepared(body, "restrict")
    assert ID in plan.applied
    assert LOCKS not in plan.source


def test_atomics_with_32_bits_are_left_alone():
    assert ID not in prepared("*b = atom_add((__global int *)a, 1);").applied
