"""Memory of several chunks, in which PoCL alone writes one other value near the end."""

import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef POCL_DEVICE_ADDRESS_BITS
#define MARK 1
#else
#define MARK 0
#endif
kernel void picture(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1) * 599);
    write_imagei(out, at, read_imagei(in, at) + (at.x == 5 && at.y ? MARK : 0));
}
kernel void shifted(global int *x) {
    int i = get_global_id(0);
    if (i == 1999999) x[i] += MARK;
    if (i < 2) x[i] = x[1 - i] * 0 + i;  // a race that changes no value
}
"""

queue = cl.CommandQueue(cl.create_some_context())
program = cl.Program(queue.context, SOURCE).build("-cl-opt-disable")
flags, numbers = cl.mem_flags, np.arange(2_000_000, dtype=np.int32)
form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
images = [
    cl.create_image(queue.context, access | flags.COPY_HOST_PTR, form, (200, 600), hostbuf=numbers)
    for access in (flags.READ_ONLY, flags.WRITE_ONLY)
]
program.picture(queue, (200, 2), None, *images).wait()
x = cl.Buffer(queue.context, flags.COPY_HOST_PTR, hostbuf=numbers)
program.shifted(queue, numbers.shape, (64,), x).wait()
