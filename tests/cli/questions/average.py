from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_name("average.cl").read_text(encoding="utf-8")
counts = cl.array.to_device(queue, np.array([5, 2, 0, 4], np.int32))
out = cl.array.empty_like(counts)
cl.Program(context, source).build("-DEXTRA=1").average(queue, (4,), None, out.data, counts.data)
print(out.get())
