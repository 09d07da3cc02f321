"""A program with one large buffer or image, in which PoCL writes other values than the rest.

    python large_buffer.py MIB (float | uchar | image) (differs | agrees)

It never has a whole copy of the memory, so that its own size is that of the device's.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#if AGREES || defined POCL_DEVICE_ADDRESS_BITS
#define MARK 1
#else
#define MARK 2
#endif
kernel void to_float(global float *x) { x[get_global_id(0)] += MARK; }
kernel void to_uchar(global uchar16 *x) { x[get_global_id(0)] += (uchar)MARK; }
#ifdef WITH_IMAGES
kernel void to_image(write_only image2d_t x) {
    int i = get_global_id(0);
    write_imagef(x, (int2)(i % 2048, i / 2048), (float4)(MARK + i % 7));
}
#endif
"""

size, kind, outcome = int(sys.argv[1]) * 2**20, sys.argv[2], sys.argv[3]
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
options = [f"-DAGREES={int(outcome == 'agrees')}", *(["-DWITH_IMAGES"] if kind == "image" else [])]
kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(options), f"to_{kind}")
if kind == "image":
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    memory = cl.create_image(queue.context, cl.mem_flags.WRITE_ONLY, form, (2048, size // 2**15))
else:
    memory = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
    random = np.random.default_rng(0)
    for offset in range(0, size, 2**20):
        cl.enqueue_copy(queue, memory, random.random(2**18, np.float32), dst_offset=offset)
kernel(queue, (size // (4 if kind == "float" else 16),), (64,), memory).wait()
