"""Kernels that add to memory. It was written only for those whose names start with `fine`."""

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

queue = cl.CommandQueue(cl.create_some_context())
pool = MemoryPool(ImmediateAllocator(queue))
kernels = []


def launch(name, buffer, count=256, change="+= 1"):
    source = f"kernel void {name}(global int *x) {{ x[get_global_id(0)] {change}; }}"
    kernels.append(cl.Kernel(cl.Program(queue.context, source).build(), name))
    kernels[-1](queue, (count,), None, buffer).wait()


def new(size):
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)


launch("pooled", pool(1024))
launch("part", new(2048)[1024:])
cl.enqueue_fill_buffer(queue, buffer := new(1024), np.int32(0), 0, 256)
launch("short_fill", buffer)
cl.enqueue_copy(queue, buffer := new(1024), np.zeros(128, np.int32))
launch("short_copy", buffer, 128, "= x[get_global_id(0) + 128]")

cl.enqueue_fill_buffer(queue, buffer := pool(1024), np.int32(0), 0, 1024)
launch("fine_pooled", buffer)
cl.enqueue_copy(queue, buffer := new(2048), np.zeros(256, np.int32))
launch("fine_start", buffer)
cl.enqueue_copy(queue, (buffer := new(2048))[1024:], np.zeros(256, np.int32))
launch("fine_part", buffer[1024:])
part = new(2048)[1024:]
cl.enqueue_fill_buffer(queue, part.associated_memobject, np.int32(0), 0, 2048)
launch("fine_by_parent", part)
launch("fine_second_half", (buffer := new(2048))[1024:], change="= 2")
launch("fine_first_half", buffer[:1024], change="= 1")
launch("fine_whole", buffer, 512)
