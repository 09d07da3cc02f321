"""Every kind of argument. With `wrong`, each kernel is off by one on any driver but Oclgrind."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.elementwise import ElementwiseKernel

SOURCE = """
#include "skew.h"
typedef struct { char tag; float3 place; int counts[2]; } Body;
kernel void bodies(global Body *out, global uchar *bytes) {
    int i = get_global_id(0);
    for (int b = 1; b < 16; b++) bytes[i * sizeof(Body) + b] = __OPENCL_VERSION__;  // padding
    out[i].tag = i;
    out[i].place = (float3)(i, i + SKEW * (i == 2), 0.5f);
    out[i].counts[0] = 0;
    out[i].counts[1] = 10 * SKEW * (i == 3);
}
kernel void twice(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] += 1;
    out[i] = ((volatile global const int *)in)[i] + SKEW;
}
kernel void overlap(global int *whole, global int *part) {
    part[1] = 7;
    whole[0] = ((volatile global int *)whole)[257] + SKEW;
}
kernel void shifted(global int *out, local int *tile, int2 pair, global int *absent) {
    tile[get_local_id(0)] = get_global_id(0) + pair.y;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[3 - get_local_id(0)] + (absent == 0) + SKEW;
}
kernel void picture(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(in, how, at + (int2)(1, 0));
    pixel.z += SKEW * (at.x == 3 && at.y == 1);
    write_imagef(out, at, pixel);
}
"""
SKEW = "(__OPENCL_VERSION__ > 120)" if sys.argv[1] == "wrong" else "0"

context = cl.create_some_context()
queue, second_queue = cl.CommandQueue(context), cl.CommandQueue(context)
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "skew.h").write_text(f"#define SKEW {SKEW}\n")
    program = cl.Program(context, SOURCE).build(["-I", folder])
random = np.random.default_rng()


def numbers(count):
    host = np.arange(count, dtype=np.int32)
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)


bodies, same, whole, out = numbers(48), numbers(4), numbers(512), numbers(8)
program.bodies(queue, (4,), None, bodies, bodies)
program.twice(second_queue, (4,), None, same, same)
program.overlap(queue, (1,), None, whole, part := whole.get_sub_region(1024, 1024))
pair, tile = cl.cltypes.make_int2(0, 100), cl.LocalMemory(16)
program.shifted(queue, (4,), (4,), out, tile, pair, None, global_offset=(4,))

pixels = cl.image_from_array(context, random.random((2, 4, 4), np.float32), 4)
canvas = cl.image_from_array(context, np.zeros((2, 4, 4), np.float32), 4, "w")
sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
program.picture(queue, (4, 2), None, pixels, sampler, canvas)

array = cl.array.to_device(queue, random.random(8, np.float32))
operation = f"y[i] = a * sin(y[i]) + {SKEW}"
ElementwiseKernel(context, "float a, float *y", operation, "generated")(1.5, array[2:])

plain = cl.Program(context, "kernel void loaded(global int *out) { out[0] = 1; }").build()
cl.Program(context, context.devices, plain.binaries).build().loaded(queue, (1,), None, out)
for each in (queue, second_queue):
    each.finish()
