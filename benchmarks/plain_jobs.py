"""The least that a command's job needs, with plain pyopencl: `plain_jobs.py JOB [ARGUMENT ...]`.

The job `program` is also what `clcompat run` is given.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl


def every_device():
    return [device for platform in cl.get_platforms() for device in platform.get_devices()]


def start():
    """Nothing but Python's start and the import."""


def describe():
    for device in every_device():
        print(device.name, device.driver_version, device.extensions, device.max_work_group_size)


def build(*files, devices=None):
    for device in devices or every_device():
        context = cl.Context([device])
        for file in files:
            cl.Program(context, Path(file).read_text()).build()


def build_on_the_first(file):
    build(file, devices=every_device()[:1])


def launch(device, file, size, launches):
    """Build a file of smoothing kernels, and launch the first."""
    context, host = cl.Context([device]), np.ones(size, np.float32)
    queue = cl.CommandQueue(context)
    given, out = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab")
    kernel = cl.Program(context, Path(file).read_text()).build().smooth_0
    for number in range(launches):
        kernel(queue, host.shape, (64,), given, out, np.int32(size))
        if number % 100 == 0:
            queue.finish()
    cl.enqueue_copy(queue, host, out)
    assert np.allclose(host, 1)


def try_each(*files):
    for device in every_device():
        for file in files:
            launch(device, file, 64, 1)


def program(size, launches, *files):
    device = cl.create_some_context(interactive=False).devices[0]
    for file in files:
        launch(device, file, int(size), int(launches))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
