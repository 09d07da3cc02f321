"""A kernel that builds and then cannot be created, as on Apple's GPUs."""

import numpy as np
import pyopencl
import pytest

import clcompat as cl
from clcompat._devices.recorded import recorded_profiles
from clcompat._pyopencl.errors import opencl_error
from clcompat._runtime import contexts

M1 = recorded_profiles()["apple-m1"]
REVERSED = """
kernel void large(global int *x) {
    local int all[%d];
    int t = get_local_id(0), step = sizeof all / sizeof *all / 8 + x[t];
    all[t * step] = t;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[t] = all[(7 - t) * step];
}
kernel void other(global int *x) { x[get_global_id(0)] += 10; }
"""


def empty_program(queue):
    return cl.Program(queue.context, "kernel void k() {}").build()


@pytest.mark.drivers("oclgrind")
def test_the_error_and_the_attribute_error_have_the_advice(queue, monkeypatch):
    def refuse(program, name):
        code = cl.status_code.INVALID_KERNEL
        raise opencl_error("", code, "clCreateKernel", cl.LogicError)

    program = empty_program(queue)
    monkeypatch.setattr(pyopencl, "Kernel", refuse)
    with pytest.raises(cl.LogicError) as direct:
        pyopencl.Kernel(program, "k")
    [advice] = direct.value.__notes__
    assert "32768 bytes of local memory" in advice

    with pytest.raises(AttributeError) as raised:
        _ = program.k
    cause = (
        "clcompat: the driver could not create the kernel k: clCreateKernel failed: INVALID_KERNEL"
    )
    assert raised.value.__notes__ == [cause, advice]


@pytest.mark.drivers("oclgrind")
def test_a_misspelt_name_is_not_put_down_to_apple(queue):
    with pytest.raises(AttributeError) as raised:
        _ = empty_program(queue).misspelt
    assert not hasattr(raised.value, "__notes__")
    assert "Apple" not in str(getattr(raised.value.__context__, "__notes__", ""))


@pytest.mark.drivers("oclgrind")
def test_pyopencls_warning_still_points_at_the_users_line(queue):
    if not hasattr(pyopencl, "RepeatedKernelRetrieval"):
        pytest.skip("this pyopencl has no such warning")
    program = empty_program(queue)
    with pytest.warns(pyopencl.RepeatedKernelRetrieval) as caught:
        _ = program.k, program.k
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.drivers("oclgrind")  # which has the M1's 32768 bytes
def test_too_much_local_memory_never_reaches_apples_driver(queue, monkeypatch):
    monkeypatch.setattr(contexts.state, "warned_of_fitting", False)
    contexts.simulate(queue.context, M1)
    program = cl.Program(queue.context, REVERSED % 8256).build()
    large = program.large
    size = large.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, queue.device)
    assert size <= M1.local_mem_size

    values = np.zeros(8, np.int32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    with pytest.warns(cl.EmulationWarning):
        large(queue, (8,), (8,), buffer)
    program.other(queue, (8,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    assert values.tolist() == [17, 16, 15, 14, 13, 12, 11, 10]


def test_a_kernel_at_the_limit_is_left_alone():
    assert "large-local-kernel" not in cl.prepare(REVERSED % 8192, "", M1).applied
