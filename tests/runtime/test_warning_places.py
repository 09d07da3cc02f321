"""A warning points at the user's line, however many frames of ours and pyopencl's lie between."""

import warnings

import numpy as np
import pyopencl.array
import pytest
from pyopencl.elementwise import ElementwiseKernel

import clcompat as cl
from clcompat._runtime import contexts

pytestmark = pytest.mark.drivers("oclgrind")

NOISY = "#warning mind the gap\n"
KERNEL = "__kernel void k(__global double *x) { *x *= 2; }"


def places(call, category):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return {(each.filename, each.lineno) for each in caught if issubclass(each.category, category)}


def line_of(call):
    return {(__file__, call.__code__.co_firstlineno)}


def elementwise(queue, preamble=""):
    array = pyopencl.array.zeros(queue, 4, np.int32)
    kernel = ElementwiseKernel(queue.context, "int *x", "x[i] *= (double)i", preamble=preamble)
    return kernel, array


@pytest.mark.parametrize("output", ["0", "1"])
def test_the_compilers_output_points_at_the_call(queue, monkeypatch, output):
    monkeypatch.setenv("PYOPENCL_COMPILER_OUTPUT", output)
    kernel, array = elementwise(queue, NOISY)
    for call in (
        lambda: cl.Program(queue.context, NOISY + KERNEL).build(),
        lambda: cl.Program(queue.context, NOISY + KERNEL).build(),  # now from the cache
        lambda: cl.Program(queue.context, NOISY + KERNEL).compile(),
        lambda: kernel(array),
    ):
        assert places(call, cl.CompilerWarning) == line_of(call)


def test_the_linkers_output_points_at_the_call(queue, monkeypatch):
    unit = cl.Program(queue.context, KERNEL).compile()
    monkeypatch.setattr("clcompat._pyopencl.programs.log_of", lambda *_: "warning: mind the gap")
    for call in (lambda: cl.link_program(queue.context, [unit]),):
        assert places(call, cl.CompilerWarning) == line_of(call)


def test_the_warning_of_emulation_points_at_the_call(queue, monkeypatch):
    cl.configure(queue.context, {"enable": ["emulate-double"]})
    kernel, array = elementwise(queue)
    for call in (
        lambda: cl.Program(queue.context, KERNEL).compile(),
        lambda: kernel(array),
    ):
        monkeypatch.setattr(contexts.state, "warned_of_emulation", False)
        assert places(call, cl.EmulationWarning) == line_of(call)


def test_pyopencls_own_warnings_pass_over_our_wrappers(queue):
    form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    for call in (
        lambda: cl.Program(queue.context, KERNEL).get_info(cl.program_info.NUM_DEVICES),
        lambda: cl.Image(queue.context, cl.mem_flags.READ_ONLY, form, (4, 4)),
    ):
        assert places(call, Warning) <= line_of(call)
