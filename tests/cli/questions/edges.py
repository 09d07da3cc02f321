import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void clear(__global ulong *edges, __global const int *bases) {
    int base = bases[get_global_id(0)];
    for (int i = 0; i < 4; i++)
        edges[base + i] = NULL;
}
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
bases = np.array([0, 4, 8, 1 << 30], np.int32)  # the last was corrupted
edges = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16 * 8)
bases_buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bases)
cl.Program(context, SOURCE).build().clear(queue, (4,), None, edges, bases_buffer)
queue.finish()
