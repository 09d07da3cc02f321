from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = Path(__file__).with_name("bits.cl").read_text(encoding="utf-8")
out = np.zeros(8, np.uint32)  # what C's unsigned long is on Windows
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, out.nbytes)
cl.Program(context, source).build().bits(queue, (4,), None, buffer)
cl.enqueue_copy(queue, out, buffer)
print(out)
