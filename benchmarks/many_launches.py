"""A plain pyopencl program of many small launches. It prints its CPU time and peak memory."""

from __future__ import annotations

import json
import resource
import sys
import time

import numpy as np
import pyopencl as cl

from . import sources

_BETWEEN_WAITS = 100  # launches; a driver's queue would otherwise grow with their number


def main(count: int) -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    host = np.ones(256, np.float32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
    kernel = cl.Program(queue.context, sources.read("increment")).build().increment
    kernel(queue, host.shape, None, buffer).wait()  # the driver may compile now
    start = time.process_time()
    for _ in range(count // _BETWEEN_WAITS):
        for _ in range(_BETWEEN_WAITS):
            kernel(queue, host.shape, None, buffer)
        queue.finish()
    end = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"whole": end, "launches": end - start, "peak": peak}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
