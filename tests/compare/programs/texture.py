"""An image of a format that PoCL lacks. With `asking`, the program first tries to make one."""

import sys

import pyopencl as cl

queue = cl.CommandQueue(cl.create_some_context())


def image():
    form = cl.ImageFormat(cl.channel_order.INTENSITY, cl.channel_type.FLOAT)
    return cl.create_image(queue.context, cl.mem_flags.READ_ONLY, form, (4, 4))


if "asking" in sys.argv:
    try:
        image()
    except cl.Error:
        sys.exit()
program = cl.Program(queue.context, "kernel void k(read_only image2d_t in) {}").build()
program.k(queue, (1,), None, kept := image()).wait()
