"""64-bit atomics that need both words at once, and the table of locks that they take."""

import gc
import warnings

import numpy as np
import pyopencl
import pytest

import clcompat
from clcompat._runtime import contexts

ID, UNLISTED = "emulate-64-bit-atomics", "unlisted-64-bit-atomics"
LOCKS = "clcompat_hidden_locks_"
STEP = 0x1FFFFFFFF  # nearly each addition carries
TICKETS = f"""
ulong take(volatile __global ulong *counter) {{ return atom_add(counter, {STEP}UL); }}
__kernel void k(__global ulong *counter, __global ulong *out) {{
    out[get_global_id(0)] = take(counter);
}}"""


def forced(queue, *, unlisted=False):
    """A queue whose context emulates them. Without `unlisted`, llvmpipe too takes locks."""
    context = clcompat.Context([queue.device])
    clcompat.configure(context, {"enable": [ID], "disable": [] if unlisted else [UNLISTED]})
    return clcompat.CommandQueue(context)


def locking(queue, driver):
    """The same with locks, for work-groups that contend for them."""
    if driver.name == "rusticl":
        pytest.skip("a wait for a lock may use up the loop turns of Mesa 22")
    return forced(queue)


def buffer(queue, array):
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    return pyopencl.Buffer(queue.context, flags, hostbuf=np.asarray(array))


def read(queue, memory, dtype=np.uint64):
    array = np.empty(memory.size // 8, dtype)
    pyopencl.enqueue_copy(queue, array, memory)
    return array


def check_tickets(queue, kernel, count=256, group=32):
    counter, out = (buffer(queue, np.zeros(size, np.uint64)) for size in (1, count))
    assert kernel.num_args == 2
    kernel(queue, (count,), (group,), counter, out)
    assert read(queue, counter) == count * STEP
    assert np.array_equal(np.sort(read(queue, out)), np.arange(count, dtype=np.uint64) * STEP)


def test_contended_additions_each_get_a_number_of_their_own(queue, driver):
    ours = forced(queue, unlisted=True)
    count = 2**10 if driver.name == "oclgrind" else 2**20
    check_tickets(ours, clcompat.Program(ours.context, TICKETS).build().k, count)


def test_work_items_in_lock_step_do_not_wait_for_ever(queue):
    """One group is one thread, so Mesa 22 has turns enough."""
    ours = forced(queue)
    program = clcompat.Program(ours.context, TICKETS).build()
    assert LOCKS in clcompat.explain(program).source
    check_tickets(ours, program.k, 32)


def test_a_binary_keeps_its_hidden_argument(queue, driver):
    ours = locking(queue, driver)
    if driver.name == "nvidia":
        pytest.skip("PTX has no names of arguments")
    built = clcompat.Program(ours.context, TICKETS).build()
    with warnings.catch_warnings(action="ignore", category=pyopencl.CompilerWarning):
        loaded = clcompat.Program(ours.context, built.devices, built.binaries).build()
    check_tickets(ours, loaded.k)


def test_programs_on_two_queues_agree_on_the_locks_of_a_sub_buffer(queue, driver):
    ours = locking(queue, driver)
    if driver.name == "oclgrind":
        pytest.skip("it runs one kernel at a time")
    queues = [ours, clcompat.CommandQueue(ours.context)]
    count, offset = 2**15, ours.device.mem_base_addr_align // 8
    whole = buffer(ours, np.zeros(offset // 8 + 1, np.uint64))
    counters = [whole, whole.get_sub_region(offset, 8)]
    sources = [TICKETS.replace("take(counter)", f"take(counter + {offset // 8})"), TICKETS]
    kernels = [clcompat.Program(ours.context, source).build().k for source in sources]
    outs = [buffer(ours, np.zeros(count, np.uint64)) for _ in queues]
    for each, kernel, counter, out in zip(queues, kernels, counters, outs, strict=True):
        kernel(each, (count,), (32,), counter, out)
        each.flush()
    taken = np.concatenate([read(each, out) for each, out in zip(queues, outs, strict=True)])
    assert np.array_equal(np.sort(taken), np.arange(2 * count, dtype=np.uint64) * STEP)


def test_units_without_an_atomic_hand_on_the_locks(queue, driver):
    ours = locking(queue, driver)
    sources = [
        """ulong middle(__global ulong *); __kernel void inner(__global ulong *, __global ulong *);
        __kernel void k(__global ulong *counter, __global ulong *out) {
            if (get_global_id(0) & 1) out[get_global_id(0)] = middle(counter);
            else inner(counter, out);
        }""",
        """ulong take(volatile __global ulong *);
        ulong middle(__global ulong *p) { return take(p); }""",
        TICKETS.replace("void k(", "void inner("),
    ]
    with warnings.catch_warnings(action="ignore", category=pyopencl.CompilerWarning):
        units = [clcompat.Program(ours.context, source).compile() for source in sources]
        linked = clcompat.link_program(ours.context, units)
    check_tickets(ours, linked.k)


@pytest.mark.drivers("pocl7", "mesa25")
def test_a_fitted_launch_gets_the_locks(queue, driver):
    ours = locking(queue, driver)
    source = TICKETS.replace("    out[", "barrier(CLK_LOCAL_MEM_FENCE); out[")
    group = 2 * ours.device.max_work_group_size
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        check_tickets(ours, clcompat.Program(ours.context, source).build().k, 2 * group, group)


@pytest.mark.drivers("pocl7")
def test_a_table_does_not_keep_its_context_alive(queue):
    ours = forced(queue)
    check_tickets(ours, clcompat.Program(ours.context, TICKETS).build().k)
    from clcompat._runtime.atomic_locks import _tables

    key = ours.context.int_ptr, ours.device.int_ptr
    assert key in _tables
    contexts.state.sweep_at = 0
    clcompat.Context([queue.device])
    gc.collect()
    assert key not in _tables


EVERY_OPERATION = """
#define ALL(p, u, d, plain) \\
    atom_min(p, x); atom_max(p + 1, x); atom_min(u + 2, x); atom_max(u + 3, x); \\
    seen += atom_xchg(p + 4, x); \\
    seen += atom_inc(p + 5) - atom_dec(p + 6); \\
    seen += atom_xor(p + 7, x) & atom_or(p + 8, x & x >> 7 & x << 9) & atom_and(p + 9, 0) & 0; \\
    add(plain + 10, x >> 44); \\
    atomic_fetch_add_explicit(d + 11, x >> 44, memory_order_relaxed, memory_scope_work_group); \\
    atomic_fetch_max(d + 12, (double)(x >> 44)); \\
    for (double old = atomic_load(d + 13); !atomic_compare_exchange_weak(d + 13, &old, old + 1);)

#define ADD(SPACE) __attribute__((overloadable)) void add(volatile SPACE double *p, double x) { \\
    union { double real; ulong bits; } old, next; \\
    do { old.real = *p; next.real = old.real + x; } \\
    while (atom_cmpxchg((volatile SPACE ulong *)p, old.bits, next.bits) != old.bits); }
ADD(__global) ADD(__local)

__kernel void k(__global long *out, __global long *in) {
    __local long own[14];
    int i = get_global_id(0);
    long x = in[i], seen = 0;
    if (i < 14) own[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ALL(out, (__global ulong *)out, (__global atomic_double *)out, (__global double *)out);
    ALL(own, (__local ulong *)own, (__local atomic_double *)own, (__local double *)own);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 14) out[14 + i] = own[i];
    in[i] = seen;
}"""


@pytest.mark.parametrize("unlisted", [False, True])
def test_every_operation_in_both_spaces(queue, driver, unlisted):
    if unlisted and driver.kind != "rusticl":
        pytest.skip("only llvmpipe has unlisted atomics")
    ours, count = forced(queue, unlisted=unlisted), 32
    x = np.random.default_rng(0).integers(-(2**63), 2**63, count)
    out, given = buffer(ours, np.zeros(28, np.int64)), buffer(ours, x)
    with warnings.catch_warnings(action="ignore", category=clcompat.EmulationWarning):
        program = clcompat.Program(ours.context, EVERY_OPERATION).build()
    program.k(ours, (count,), (count,), out, given)
    both = read(ours, out, np.int64).reshape(2, 14)
    for got in both:
        assert got[:4].tolist() == [x.min(), x.max(), 0, x[x < 0].max()]
        ored = np.bitwise_or.reduce(x & x >> 7 & x << 9)
        assert got[5:10].tolist() == [count, -count, np.bitwise_xor.reduce(x), ored, 0]
        small = x >> 44
        assert got[10:].view(np.float64).tolist() == [small.sum(), small.sum(), small.max(), count]
    handed_on = np.concatenate([read(ours, given, np.int64), both[:, 4]]).sum()
    assert handed_on == np.concatenate([x, x, 4 * np.arange(count)]).sum()
