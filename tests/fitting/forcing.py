"""Runs a kernel through a variant that a test chooses, whatever the device's limits are."""

import warnings

import numpy as np
import pyopencl

from clcompat._analysis.fit import Fit
from clcompat._pyopencl import kernel_arguments
from clcompat._pyopencl.launch_arguments import Launch
from clcompat._runtime import records
from clcompat._runtime.fitting import shapes, variants
from clcompat._runtime.fitting.launcher import Launcher

ROOM = (8192, 8192, 8192)


def fit_for(kernel, total, group, most=None, **memory):
    """The variant whose real groups have at most `most` work-items."""
    asked = shapes.padded(group)
    real = shapes.real_group(asked, most or int(np.prod(asked)), ROOM)
    is_uneven = any(whole % size for whole, size in zip(total, group, strict=True))
    return Fit(kernel.function_name, asked, real, is_uneven, **memory)


def launcher_for(queue, kernel, fit):
    last = records.of_kernel(kernel).last
    with warnings.catch_warnings(action="ignore"):
        program = variants.build(last, queue.device, queue.context, fit)
    return Launcher(program, fit, queue.device, kernel.num_args)


def launch_with(launcher, queue, kernel, total, group, offset=None):
    """Launch with the arguments that the kernel has been given."""
    launch = Launch(queue, kernel, total, group, offset, None, False, False)
    return launcher.launch(launch, (total, group, offset), kernel_arguments.of(kernel))


class Subject:
    """A kernel `k(out, ...)`, whose first argument is an array of uints."""

    def __init__(self, queue, source, options="", count=0, more=()):
        self.queue, self.count = queue, count
        with warnings.catch_warnings(action="ignore"):
            self.program = pyopencl.Program(queue.context, source).build(options)
        self.kernel = pyopencl.Kernel(self.program, "k")
        self.more = [self.buffer(each) if isinstance(each, np.ndarray) else each for each in more]

    def buffer(self, array):
        return pyopencl.Buffer(self.queue.context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def _result(self, total, enqueue):
        out = np.zeros(self.count or int(np.prod(total)), np.uint32)
        buffer = self.buffer(out)
        self.kernel.set_args(buffer, *self.more)
        enqueue()
        pyopencl.enqueue_copy(self.queue, out, buffer)
        return out.tolist()

    def as_asked(self, total, group, offset=None):
        given = self.queue, self.kernel, total, group, offset
        return self._result(total, lambda: pyopencl.enqueue_nd_range_kernel(*given))

    def fitted(self, total, group, most=None, offset=None, **memory):
        fit = fit_for(self.kernel, total, group, most, **memory)
        self.launcher = launcher_for(self.queue, self.kernel, fit)
        given = self.launcher, self.queue, self.kernel, total, group, offset
        return self._result(total, lambda: launch_with(*given))
