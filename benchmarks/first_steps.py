"""A new process that times its own start. It imports nothing that pyopencl would find loaded."""

import sys
from time import perf_counter

module, task = sys.argv[1:]
source = sys.stdin.read()

start = perf_counter()
cl = __import__(module)
imported = perf_counter()
context = cl.create_some_context(interactive=False)
ready = perf_counter()

if task == "build":
    cl.Program(context, source).build()
else:
    library = __import__(module, fromlist=["array", "clmath"])
    queue = cl.CommandQueue(context)
    for dtype in ("float32", "float64"):
        x = library.array.arange(queue, 1, 4097, dtype=dtype)
        y = library.clmath.sqrt(x * x + 3 * x) / x - library.clmath.exp(-x)
        assert library.array.max(y).get() < library.array.sum(abs(y)).get()
done = perf_counter()

times = {"import": imported - start, "context": ready - start, "task": done - ready}
print(__import__("json").dumps({**times, "all": done - start}))
