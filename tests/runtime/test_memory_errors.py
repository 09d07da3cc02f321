from types import SimpleNamespace

import numpy as np
import pytest

import clcompat as cl
from clcompat._pyopencl.errors import opencl_error
from clcompat._runtime import memory_errors


@pytest.mark.drivers("pocl3", "pocl7", "intel")  # the others take it
def test_a_misaligned_sub_buffer_is_explained_with_its_numbers(queue):
    whole = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 1024)
    reason = "MISALIGNED_SUB_BUFFER_OFFSET - .* starts at byte 168, .* multiple of 128 .*128 or 256"
    with pytest.raises(cl.RuntimeError, match=reason):
        whole.get_sub_region(origin=168, size=32)
    with pytest.raises(cl.RuntimeError, match=reason):
        whole[168:200]
    assert whole.get_sub_region(128, 32).size == 32


@pytest.mark.drivers("oclgrind", "rusticl")  # the others have it
def test_missing_svm_is_explained(queue):
    kernel = cl.Program(queue.context, "kernel void k(global int *x) { *x = 1; }").build().k
    for step in (
        lambda: kernel(queue, (1,), None, cl.SVM(np.zeros(1, np.int32))),
        lambda: cl.csvm_empty(queue.context, 1, np.int32),
    ):
        with pytest.raises(cl.Error) as raised:
            step()
        fact, cure = raised.value.__notes__
        assert fact.endswith("has no shared virtual memory (SVM).")
        assert "A Buffer works everywhere" in cure


def test_a_device_with_only_coarse_svm_is_said_to_share_no_ordinary_array():
    device = SimpleNamespace(name="GPU", svm_capabilities=1)
    error = opencl_error("", cl.status_code.INVALID_ARG_VALUE, "clSetKernelArgSVMPointer")
    [fact] = memory_errors.of_devices(error, [device])
    assert fact.startswith("GPU cannot share an ordinary array.")
