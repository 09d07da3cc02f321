"""A kernel that runs out of loop turns on llvmpipe raises, and looks as it did in all else."""

import threading

import numpy as np
import pyopencl
import pytest

import clcompat
import clcompat.array

from ..fitting.forcing import Subject

pytestmark = pytest.mark.drivers("rusticl")

FEW, MANY = np.int32(65000), np.int32(66000)
LOOP = "for (int j = 0; j < n; j++) *out += 1;"
SOURCE = f"__kernel void k(__global int *out, int n) {{ {LOOP} }}"
COMPLETE = pyopencl.command_execution_status.COMPLETE


def runs_out(kernel="k"):
    return pytest.raises(pyopencl.RuntimeError, match=rf"kernel {kernel} .* Mesa 25.*\[loop-turns]")


def built(queue, source=SOURCE):
    return clcompat.Program(queue.context, source).build()


def zero(queue):
    return pyopencl.Buffer(
        queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, "i")
    )


def read(queue, buffer):
    out = np.zeros(1, "i")
    pyopencl.enqueue_copy(queue, out, buffer)
    return out[0]


def count(queue, kernel, n):
    out = zero(queue)
    kernel(queue, (1,), None, out, n)
    return read(queue, out)


def assert_is_checked(queue, kernel):
    with runs_out(kernel.function_name):
        kernel(queue, (1,), None, zero(queue), MANY)
    assert count(queue, kernel, FEW) == FEW


def linked(queue, *sources):
    units = [clcompat.Program(queue.context, source).compile() for source in sources]
    return clcompat.link_program(queue.context, units)


def test_each_way_of_getting_a_kernel_gives_one_that_is_checked(queue):
    program = built(queue)
    kernel = program.k
    reloaded = clcompat.Program(queue.context, [queue.device], program.binaries).build()
    for each in (kernel, *program.all_kernels(), reloaded.k, built(queue).k):
        assert_is_checked(queue, each)


def test_each_way_of_setting_arguments_is_checked(queue):
    program, out = built(queue), zero(queue)
    singly, together, typed = (pyopencl.Kernel(program, "k") for _ in range(3))
    singly.set_arg(0, out)
    singly.set_arg(1, MANY)
    together.set_args(out, MANY)
    for kernel in (singly, together):
        with runs_out():
            pyopencl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    typed.set_scalar_arg_dtypes([None, np.int32])
    assert_is_checked(queue, typed)


def test_the_arguments_and_their_errors_look_as_without_the_check(queue):
    def looks(kernel):
        seen = [kernel.num_args, kernel.get_info(pyopencl.kernel_info.NUM_ARGS)]
        for mistake in (
            lambda: pyopencl.enqueue_nd_range_kernel(queue, kernel, (1,), None),
            lambda: kernel(queue, (1,), None, None),
            lambda: kernel(queue, (1,), None, None, FEW, None, None, None, None, None),
            lambda: kernel.set_args(None, FEW, None),
            lambda: kernel.set_arg(2, None),
            lambda: kernel.get_arg_info(2, pyopencl.kernel_arg_info.NAME),
            lambda: kernel.set_scalar_arg_dtypes([None, np.int32, None]),
        ):
            with pytest.raises((TypeError, pyopencl.Error)) as caught:
                mistake()
            seen.append((caught.type, str(caught.value)))
        return seen

    with clcompat.using({"disable": ["loop-turns"]}):
        unchecked = built(queue)
    assert clcompat.explain(unchecked).source == SOURCE
    assert looks(built(queue).k) == looks(unchecked.k)


@pytest.mark.parametrize(
    "source",
    [
        "__kernel void k(__global int *out, int n) {\n"
        "    for (int j = 1; ; j++) { *out += 1; if (j == n) return; }\n}",
        f"void add(__global int *out, int n) {{ {LOOP} }}\n"
        "__kernel void k(__global int *, int);\n"
        "__kernel void k(__global int *out, int n) { if (n) return add(out, n); int m = 1; }",
        "__kernel void k(__global int *out, int n) { again: if (++*out < n) goto again; }",
        "__kernel void one(__global int *out, int n) { while (n--) *out += 1; }\n"
        "__kernel void k(__global int *out, int n) { one(out, n / 2); one(out, n / 2); }",
        "__kernel void k(__global int *out, int n) {\n"
        "    __local int sum; sum = 0;\n"
        "    while (n--) { sum++; barrier(CLK_LOCAL_MEM_FENCE); }\n"
        "    *out = sum;\n}",
        "#define JOIN(a, b) a##b\n"
        "__kernel void k(__global int *out, int n) { JOIN(w, hile) (n--) *out += 1; }",
    ],
    ids=["return", "helper", "goto", "kernel-calls-kernel", "barrier", "pasted"],
)
def test_each_form_of_loop_is_checked(queue, source):
    assert_is_checked(queue, built(queue, source).k)


@pytest.mark.parametrize("kind", ["", "__kernel"])
def test_a_loop_in_another_unit_is_checked(queue, kind):
    head = f"{kind} void add(__global int *out, int n)"
    caller = f"{head};\n__kernel void k(__global int *out, int n) {{ add(out, n); }}"
    assert_is_checked(queue, linked(queue, caller, f"{head} {{ {LOOP} }}").k)


def test_the_spare_lanes_of_a_small_group_use_up_no_turns(queue):
    twice = "while (*out < 5) ++*out; while (*out < n) ++*out;"
    source = f"__kernel void k(__global int *out, int n) {{ {twice} }}"
    assert count(queue, built(queue, source).k, np.int32(20)) == 20


def test_a_kernel_without_arguments_is_checked(queue):
    source = "__kernel void k(void) { volatile __local int n; n = 0; while (n < 70000) n++; }"
    with runs_out():
        built(queue, source).k(queue, (1,), None)


def test_pyopencls_own_kernels_are_checked(queue):
    from clcompat.elementwise import ElementwiseKernel
    from clcompat.reduction import ReductionKernel
    from clcompat.scan import GenericScanKernel

    context, arguments = queue.context, "__global int *x, int m"
    slow = "int slow(int x, int n) { while (n--) x = (x ^ n) + 1; return x; }"
    kernels = [
        ElementwiseKernel(context, arguments, "x[i] = slow(x[i], m)", preamble=slow),
        ReductionKernel(context, np.int32, "0", "a + b", "slow(x[i], m)", arguments, preamble=slow),
        GenericScanKernel(
            context,
            np.int32,
            arguments,
            "slow(x[i], m)",
            "a + b",
            "0",
            "x[i] = item;",
            preamble=slow,
        ),
    ]
    for kernel, want in zip(kernels, ([1, 1, 1], 3, [1, 2, 3]), strict=True):
        x = clcompat.array.zeros(queue, 3, np.int32)
        result = kernel(x, 1)
        assert (result if isinstance(kernel, ReductionKernel) else x).get().tolist() == want
        with runs_out(r"\w+"):
            kernel(x, MANY)


def test_only_the_thread_whose_launch_ran_out_hears_of_it(queue):
    program, outcomes = built(queue), {}

    def launch(n):
        own, kernel = pyopencl.CommandQueue(queue.context), pyopencl.Kernel(program, "k")
        try:
            outcomes[n] = count(own, kernel, n)
        except pyopencl.RuntimeError:
            outcomes[n] = "raised"

    threads = [threading.Thread(target=launch, args=(n,)) for n in (FEW, MANY, np.int32(9))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes == {FEW: FEW, MANY: "raised", np.int32(9): np.int32(9)}


def poll(queue, event):
    queue.flush()
    while event.command_execution_status != COMPLETE:
        pass


WAITS = {
    "event": lambda queue, event, out: event.wait(),
    "events": lambda queue, event, out: pyopencl.wait_for_events([event]),
    "finish": lambda queue, event, out: queue.finish(),
    "read": lambda queue, event, out: read(queue, out),
    "map": lambda queue, event, out: pyopencl.enqueue_map_buffer(queue, out, 1, 0, (1,), "i"),
    "poll": lambda queue, event, out: poll(queue, event),
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_launch_behind_a_user_event_raises_at_the_next_wait(queue, wait):
    kernel, out, gate = built(queue).k, zero(queue), pyopencl.UserEvent(queue.context)
    event = kernel(queue, (1,), None, out, MANY, wait_for=[gate])
    gate.set_status(COMPLETE)
    with runs_out():
        WAITS[wait](queue, event, out)
    assert count(queue, kernel, FEW) == FEW


def test_a_user_event_that_holds_back_the_queue_is_no_deadlock(queue):
    kernel, out, gate = built(queue).k, zero(queue), pyopencl.UserEvent(queue.context)
    other = pyopencl.CommandQueue(queue.context)
    held = pyopencl.enqueue_marker(other, wait_for=[gate])
    other.flush()
    kernel(queue, (1,), None, out, FEW, wait_for=[held])
    kernel(queue, (1,), None, out, FEW)
    gate.set_status(COMPLETE)
    assert read(queue, out) == 2 * FEW


def test_a_postponed_failure_reaches_both_the_reader_and_the_launcher(queue):
    kernel, out, gate = built(queue).k, zero(queue), pyopencl.UserEvent(queue.context)
    kernel(queue, (1,), None, out, MANY, wait_for=[gate])
    errors = []

    def take_results():
        gate.set_status(COMPLETE)
        with runs_out() as caught:
            read(queue, out)
        errors.append(caught.value)

    reader = threading.Thread(target=take_results)
    reader.start()
    reader.join()
    assert errors
    with runs_out():
        queue.finish()


def test_a_new_process_checks_from_the_cache_and_from_a_binary(driver, tmp_path):
    binary = tmp_path / "binary"
    script = f"""
import pathlib, sys
import numpy as np
import clcompat as cl
from clcompat import enqueue_nd_range_kernel
context, path = cl.create_some_context(False), pathlib.Path({str(binary)!r})
made_from = [context.devices, [path.read_bytes()]] if sys.argv[1:] else [{SOURCE!r}]
program = cl.Program(context, *made_from).build(cache_dir={str(tmp_path)!r})
path.write_bytes(program.binaries[0])
kernel, out = program.k, cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
kernel.set_args(out, np.int32({MANY}))
try:
    enqueue_nd_range_kernel(cl.CommandQueue(context), kernel, (1,), None)
except cl.Error as error:
    print(str(error).split()[-1], "clcompat._pipeline" in sys.modules)
"""
    assert driver.output(["-c", script]) == "[loop-turns] True\n"
    assert driver.output(["-c", script]) == "[loop-turns] False\n"
    assert driver.output(["-c", script, "binary"]).startswith("[loop-turns]")


def test_a_folded_kernel_has_turns_enough_for_all_that_it_plays(queue):
    subject = Subject(
        queue,
        """kernel void k(global uint *out) {
            local uint seen[64];
            uint t = get_local_id(0), sum = 0, j = t;
            seen[t] = t;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint i = 0; i < 2000 + t; i++) { if (i % 97 == t) continue; sum += seen[i % 64]; }
            do { if (j == 3 * t + 1500) break; sum ^= j; } while (++j < 1600);
            out[t] = sum;
        }""",
    )
    assert subject.fitted((64,), (64,), most=1) == subject.as_asked((64,), (64,))
