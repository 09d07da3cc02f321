"""A launch with shared virtual memory, and one with 2 MiB of memory."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void shared(global int *out) { out[0] = 1; }
kernel void large(global int *out) { out[0] = 1; }
"""

queue = cl.CommandQueue(cl.create_some_context())
program = cl.Program(queue.context, SOURCE).build()
memory = cl.csvm_empty(queue.context, 4, np.int32)
program.shared(queue, (1,), None, cl.SVM(memory)).wait()
program.large(queue, (1,), None, cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 2**21)).wait()
