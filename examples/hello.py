"""Build a kernel that plain pyopencl rejects, check its result, and print what it took."""

from pathlib import Path

import numpy as np

import clcompat as cl
import clcompat.array

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_suffix(".cl").read_text()).build()

values = np.arange(8, dtype=np.float32)
on_device = cl.array.to_device(queue, values)
program.total(queue, (8,), (8,), on_device.data)
np.testing.assert_allclose(on_device.get(), np.sum(values.clip(0, 4) * 2))

print(f"The total is {on_device.get()[0]:g}, which is right, on {queue.device.name.strip()}.")
print(cl.explain(program))
