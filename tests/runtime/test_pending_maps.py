"""A mapped array may be dropped or released before its map has run, as MOT does."""

import pytest

PROGRAM = """
import sys, numpy as np, MODULE as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.zeros(2, np.int32)
buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=values)
kernel = cl.Program(queue.context, "kernel void k(global int *x) { *x += 1; }").build().k

def mapped(**more):
    kernel(queue, (1,), None, buffer)
    return cl.enqueue_map_buffer(
        queue, buffer, cl.map_flags.READ, 0, (2,), np.int32, is_blocking=False, **more
    )[0]

mapped()
mapped().base.release()
gate = cl.UserEvent(queue.context)
held = mapped(wait_for=[gate])
gate.set_status(cl.command_execution_status.COMPLETE)
del held
queue.finish()
print(values[0])
"""


@pytest.mark.drivers("rusticl", "mesa25")
def test_an_unmap_may_follow_a_map_at_once(driver):
    assert driver.output(["-c", PROGRAM.replace("MODULE", "clcompat")]) == "3\n"


@pytest.mark.drivers("rusticl")
def test_pyopencl_alone_aborts(driver):
    assert "terminate called" in driver.run(["-c", PROGRAM.replace("MODULE", "pyopencl")]).stderr
