"""Launches that the driver itself refuses, through each of pyopencl's interfaces."""

import gc
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clcompat as cl
from clcompat._runtime import contexts

REVERSE = """
__kernel void k(__global int *out, int add, __local int *ends) {
    int t = get_local_id(0), last = get_local_size(0) - 1;
    if (t == 0 || t == last) ends[t == last] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) - get_global_offset(0)] = ends[0] + ends[1] - (int)get_global_id(0) + add;
}
"""
ENDS = cl.LocalMemory(8)


def beyond(queue):
    """A local size that the device refuses."""
    warnings.simplefilter("ignore", cl.EmulationWarning)
    return queue.device.max_work_group_size + 3


def reversed_ids(size, groups=2, add=0, offset=0):
    return (np.arange(size * groups).reshape(groups, size)[:, ::-1].ravel() + add + offset).tolist()


def buffer_for(queue, count):
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(count, np.int32))


def read(queue, buffer, wait_for=None):
    out = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, out, buffer, wait_for=wait_for)
    return out.tolist()


def test_each_interface_launches_a_large_group(queue):
    size, program = beyond(queue), cl.Program(queue.context, REVERSE).build()
    kernel, out = cl.Kernel(program, "k"), buffer_for(queue, 2 * size)
    kernel(queue, (2 * size,), (size,), out, np.int32(1), ENDS)
    assert read(queue, out) == reversed_ids(size, add=1)
    kernel.set_arg(1, np.int32(2))
    cl.enqueue_nd_range_kernel(queue, kernel, (2 * size,), (size,), (10,))
    assert read(queue, out) == reversed_ids(size, add=2, offset=10)
    typed = cl.Kernel(program, "k")
    typed.set_scalar_arg_dtypes([None, np.int32, None])
    typed(queue, (2,), (size,), out, 3, ENDS, g_times_l=True, global_offset=(1,))
    assert read(queue, out) == reversed_ids(size, add=3, offset=size)
    kernel(queue, (8,), (4,), out, np.int32(0), ENDS)
    assert read(queue, out)[:8] == reversed_ids(4)
    assert kernel.num_args == 3
    assert "large-group" in cl.explain(kernel).applied


def test_a_value_counts_as_it_was_when_it_was_set(queue):
    size, kernel = beyond(queue), cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k")
    out, add = buffer_for(queue, size), np.array([5], np.int32)
    kernel.set_args(out, add, ENDS)
    add[0] = 6
    cl.enqueue_nd_range_kernel(queue, kernel, (size,), (size,))
    assert read(queue, out) == reversed_ids(size, 1, add=5)


def test_no_buffer_lives_longer(queue):
    size, kernel = beyond(queue), cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k")
    out = buffer_for(queue, size)
    before = sys.getrefcount(out)
    kernel(queue, (size,), (size,), out, np.int32(0), ENDS).wait()
    gc.collect()
    assert sys.getrefcount(out) == before
    del out
    with pytest.raises(cl.Error, match="argument 0 has been freed"):
        cl.enqueue_nd_range_kernel(queue, kernel, (size,), (size,))


@pytest.mark.drivers("pocl7", "intel", "mesa25", "nvidia")
def test_the_event_waits_and_can_be_profiled(queue):
    size, kernel = beyond(queue), cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k")
    timed = cl.CommandQueue(queue.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    out, gate = buffer_for(queue, size), cl.UserEvent(queue.context)
    event = kernel(timed, (size,), (size,), out, np.int32(0), ENDS, wait_for=[gate])
    assert event.command_execution_status > cl.command_execution_status.RUNNING
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    assert event.profile.end >= event.profile.start
    assert read(timed, out) == reversed_ids(size, 1)


@pytest.mark.drivers("pocl7", "intel", "nvidia")
def test_threads_share_a_variant(queue):
    size, program = beyond(queue), cl.Program(queue.context, REVERSE).build()
    large = cl.LocalMemory(2 * queue.device.local_mem_size)

    def launch(add):
        own, out = cl.CommandQueue(queue.context), buffer_for(queue, 2 * size)
        cl.Kernel(program, "k")(own, (2 * size,), (size,), out, np.int32(add), large)
        return read(own, out)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(launch, range(16))) == [reversed_ids(size, add=n) for n in range(16)]


def test_a_kernel_that_cannot_tell_its_group_needs_no_variant(queue):
    size = beyond(queue)
    warnings.simplefilter("error", cl.EmulationWarning)
    source = "__kernel void k(__global int *out) { out[get_global_id(0)] = get_global_id(0); }"
    program = cl.Program(queue.context, source).build("-cl-std=CL2.0")
    out = buffer_for(queue, size + 5)
    cl.Kernel(program, "k")(queue, (size + 5,), (size,), out)
    assert read(queue, out) == list(range(size + 5))
    assert "large-group" in cl.explain(program).applied


def test_folding_warns_once_at_the_callers_line(queue, monkeypatch):
    size, kernel = beyond(queue), cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k")
    monkeypatch.setattr(contexts.state, "warned_of_fitting", False)
    out = buffer_for(queue, size)
    with pytest.warns(cl.EmulationWarning, match="large-group") as caught:
        for _ in range(2):
            kernel(queue, (size,), (size,), out, np.int32(0), ENDS)
    assert [warning.filename for warning in caught] == [__file__]
    queue.finish()


@pytest.mark.drivers("pocl3", "pocl7", "intel", "oclgrind", "nvidia")  # llvmpipe has any amount
def test_local_arguments_are_spilled_for_any_number_of_groups(queue):
    beyond(queue)
    kernel, out = (
        cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k"),
        buffer_for(queue, 4000),
    )
    for add, times in enumerate((2, 3)):
        large = cl.LocalMemory(times * queue.device.local_mem_size)
        kernel(queue, (4000,), (4,), out, np.int32(add), large)
        assert read(queue, out) == reversed_ids(4, 1000, add)
    assert "local-memory" in cl.explain(kernel).applied


TABLES = """
int at(__constant int *table, int i) { return table[i]; }
__constant int own[] = {100, 200};
__kernel void k(__global int *out, __constant int *first, __constant int second[]) {
    int i = get_global_id(0);
    out[i] = at(first, i * 2000) + at(second, i) + at(own, i % 2);
}
"""


def constant_arguments(queue):
    tables = [np.arange(count, dtype=np.int32) for count in (20000, 8)]
    return [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in tables]


@pytest.mark.drivers("oclgrind")
def test_constant_arguments_are_spilled(queue):
    beyond(queue)
    kernel, out = cl.Kernel(cl.Program(queue.context, TABLES).build(), "k"), buffer_for(queue, 8)
    kernel(queue, (8,), None, out, *constant_arguments(queue))
    assert read(queue, out) == [2001 * i + 100 + i % 2 * 100 for i in range(8)]
    assert cl.explain(kernel).applied == ("constant-memory",)


@pytest.mark.drivers("oclgrind")
def test_constant_memory_is_blamed_for_its_own_lack(queue):
    cl.configure(queue.context, {"disable": ["constant-memory"]})
    kernel, out = cl.Kernel(cl.Program(queue.context, TABLES).build(), "k"), buffer_for(queue, 8)
    with pytest.raises(cl.Error, match=r"80032 bytes of constant memory.* is disabled") as caught:
        kernel(queue, (8,), None, out, *constant_arguments(queue))
    assert "local" not in str(caught.value)


MAIN = """
typedef struct { int low, high; } range;
typedef int number;
static int add(void) { return ADD; }
range ends(__local int *slots);
__kernel void k(__global int *out) {
    __local int slots[2];
    range both = ends(slots);
    out[get_global_id(0)] = (number)(both.low + both.high - (int)get_global_id(0) + add());
}
"""
LIBRARY = """
typedef struct { int low, high; } range;
typedef size_t number;
static number add(void) { return get_global_id(0) + ADD; }
range ends(__local int *slots) {
    number t = get_local_id(0), last = get_local_size(0) - 1;
    if (t == 0 || t == last) slots[t == last] = add();
    barrier(CLK_LOCAL_MEM_FENCE);
    return (range){slots[0], slots[1]};
}
"""


def test_a_linked_program_is_fitted(queue):
    size = beyond(queue)
    pairs = (MAIN, "-DADD=7"), (LIBRARY, "-DADD=0")
    units = [cl.Program(queue.context, source).compile(options) for source, options in pairs]
    out = buffer_for(queue, 2 * size)
    cl.Kernel(cl.link_program(queue.context, units), "k")(queue, (2 * size,), (size,), out)
    assert read(queue, out) == reversed_ids(size, add=7)


def test_a_binary_keeps_its_error_with_the_reason(queue):
    size, built = beyond(queue), cl.Program(queue.context, REVERSE).build()
    kernel = cl.Kernel(cl.Program(queue.context, [queue.device], built.binaries).build(), "k")
    with pytest.raises(cl.LogicError, match=r"INVALID_WORK_.* at most \d+.* from a binary"):
        kernel(queue, (size,), (size,), buffer_for(queue, size), np.int32(0), ENDS)


def test_a_header_that_has_changed_is_not_built_into_a_variant(queue, tmp_path):
    size, header = beyond(queue), tmp_path / "add.h"
    header.write_text("#define ADD 1\n")
    source = '#include "add.h"\n' + REVERSE.replace("+ add", "+ ADD")
    kernel = cl.Kernel(cl.Program(queue.context, source).build(["-I", str(tmp_path)]), "k")
    header.write_text("#define ADD 2\n")
    out = buffer_for(queue, size)
    kernel(queue, (size,), (size,), out, np.int32(0), ENDS)
    assert read(queue, out) == reversed_ids(size, 1, add=1)


@pytest.mark.drivers("pocl7", "intel")
def test_a_variable_at_program_scope_is_not_doubled(queue):
    source = "__global int runs;\n" + REVERSE.replace("+ add", "+ atomic_inc(&runs)")
    size = beyond(queue)
    kernel = cl.Kernel(cl.Program(queue.context, source).build("-cl-std=CL2.0"), "k")
    with pytest.raises(cl.Error, match=r"<source>:7:\d+: runs keeps its value"):
        kernel(queue, (size,), (size,), buffer_for(queue, size), np.int32(0), ENDS)


@pytest.mark.parametrize(
    "options", ["", "-cl-std=CL1.2", "-cl-std=CL2.0 -cl-uniform-work-group-size"]
)
def test_uneven_groups_stay_an_error_where_no_driver_takes_them(queue, options):
    warnings.simplefilter("ignore", cl.CompilerWarning)
    kernel = cl.Kernel(cl.Program(queue.context, REVERSE).build(options), "k")
    with pytest.raises(cl.Error, match=r"\(4\) does not divide the global size \(10\)"):
        kernel(queue, (10,), (4,), buffer_for(queue, 10), np.int32(0), ENDS)


def test_arguments_count_however_they_were_set(queue):
    size, kernel = beyond(queue), cl.Kernel(cl.Program(queue.context, REVERSE).build(), "k")
    out = buffer_for(queue, size)
    with pytest.raises(cl.Error):
        kernel.set_args(cl.Buffer.from_int_ptr(out.int_ptr), np.int64(1), ENDS)
    kernel.set_arg(2, ENDS)
    cl.Kernel.from_int_ptr(kernel.int_ptr).set_arg(1, np.int32(4))
    cl.enqueue_nd_range_kernel(queue, kernel, (size,), (size,))
    assert read(queue, out) == reversed_ids(size, 1, add=4)


def test_a_variant_gets_the_options_that_its_program_got(queue, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DADD=5")
    size, source = beyond(queue), REVERSE.replace("+ add", "+ ADD")
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), "k")
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-DADD=500")
    out = buffer_for(queue, size)
    kernel(queue, (size,), (size,), out, np.int32(0), ENDS)
    assert read(queue, out) == reversed_ids(size, 1, add=5)


@pytest.mark.drivers("pocl3", "pocl7")
def test_a_binary_does_not_overrun_local_memory(queue):
    built = cl.Program(queue.context, REVERSE).build()
    kernel = cl.Kernel(cl.Program(queue.context, [queue.device], built.binaries).build(), "k")
    large = cl.LocalMemory(64 * queue.device.local_mem_size)
    with pytest.raises(cl.Error, match=r"bytes of local memory.* from a binary"):
        kernel(queue, (4,), (4,), buffer_for(queue, 4), np.int32(0), large)


RACING = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
source = "kernel void k(global int *o) { o[get_local_id(0) % 1024] = get_local_id(0); }"
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
cl.Program(context, source).build().k(cl.CommandQueue(context), (1025,), (1025,), out).wait()
"""


@pytest.mark.drivers("oclgrind")
def test_the_sanitizer_sees_the_launch_that_was_asked_for(driver, tmp_path):
    (tmp_path / "racing.py").write_text(RACING)
    process = driver.run(["-m", "clcompat", "run", "--sanitize", "racing.py"], cwd=tmp_path)
    assert "data-race" in process.stdout + process.stderr
