"""Launches that go wrong for a reason that an experiment can show. Name one as the argument."""

import sys

import numpy as np
import pyopencl as cl

# Each kernel's body, its options and its local size.
KERNELS = {
    "fast-math": ("float n = x[i] / x[i]; x[i] = n != n;", "-cl-fast-relaxed-math", 4),
    "optimiser": ("\n#if defined __OPTIMIZE__ && !SIMULATED\nx[i] = 1;\n#endif\n", "", 4),
    "hang": ("while (!SIMULATED && ((volatile global float *)x)[i] == 0) {}", "", 4),
    "build": ("\n#if !SIMULATED\nx[i] = absent;\n#endif\n", "", 4),
    "limit": ("x[i] = 1;", "", 2048),
    "stack": (
        """float own[16384];
        for (int n = 0; n < 16384; n += 4096) own[n] = x[i] + n;
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[i] = own[(int)x[i] + 4096];""",
        "",
        256,
    ),
    "rounds": ("x[i] = rint(x[i] + 2.5f);", "", 4),
    "fused": ("float a = x[i] + 100.1f + i; x[i] = i ? a * a - a * a : 100;", "", 4),
    "fused-sign": ("float a = x[i] + 100.1f + i; x[i] = a * a - a * a != 0;", "", 4),
    "slight": ("x[i] = SIMULATED ? 1 : 1.001f;", "", 4),
}
body, options, size = KERNELS[sys.argv[1]]
source = f"""#define SIMULATED (__OPENCL_VERSION__ == 120)
kernel void k(global float *x) {{ int i = get_global_id(0); {body} }}"""

queue = cl.CommandQueue(cl.create_some_context())
if "asking" in sys.argv:
    size = min(size, queue.device.max_work_group_size)
x = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(size, np.float32))
kernel = cl.Kernel(cl.Program(queue.context, source).build(options), "k")
kernel(queue, (size,), (size,), x).wait()
