"""A short script, which times itself. It imports nothing that pyopencl would find loaded."""

import sys
from time import perf_counter, process_time, time

module, task, *paths = sys.argv[1:]
source = sys.stdin.read()

start = perf_counter()
cl = __import__(module)
imported = perf_counter()
context = cl.create_some_context(interactive=False)
ready = perf_counter()


def first_result(program, name, dtype):
    import numpy as np

    queue, host = cl.CommandQueue(context), np.ones(256, dtype)
    given, out = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "ab")
    cl.Kernel(program, name)(queue, host.shape, None, given, out, np.int32(host.size))
    cl.enqueue_copy(queue, host, out)
    return float(host[0])


result = None
if task == "build":
    cl.Program(context, source).build()
elif task == "kernel":
    result = first_result(cl.Program(context, source).build(), "smooth_0", "float32")
elif task == "library":
    with cl.using({"set": paths[0]}):
        result = first_result(cl.Program(context, source).build(), "smooth_0", "float32")
elif task == "doubles":
    result = first_result(program := cl.Program(context, source).build(), "decay", "float64")
    for path in paths:
        with open(path, "wb") as file:
            file.write(program.binaries[0])
elif task == "binary":
    with open(paths[0], "rb") as file:
        program = cl.Program(context, context.devices, [file.read()]).build()
    result = first_result(program, "decay", "float64")
else:
    library = __import__(module, fromlist=["array", "clmath"])
    queue = cl.CommandQueue(context)
    for dtype in ("float32", "float64"):
        x = library.array.arange(queue, 1, 4097, dtype=dtype)
        y = library.clmath.sqrt(x * x + 3 * x) / x - library.clmath.exp(-x)
        assert library.array.max(y).get() < library.array.sum(abs(y)).get()
done, clock, used = perf_counter(), time(), process_time()

times = {"import": imported - start, "context": ready - start, "task": done - ready}
times |= {"all": done - start, "clock": clock, "processor": used, "result": result or 0}
print(__import__("json").dumps(times))
