"""A program that every driver needs repaired, and whose result tells which text was built."""

import numpy as np

import clcompat
from clcompat._runtime.compilers import Toolchain

SOURCE = """
__kernel void k(__global uint *out) {
    if (get_local_size(0) == 2) {
        __local uint shared[2];
        shared[get_local_id(0)] = amd_max3((uint)(VALUE), 0u, 0u);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[0] = shared[1];
    }
}
"""
PLAIN = "__kernel void k(__global uint *out) { out[0] = VALUE; }\n"


def storing_queue(**config):
    """In a new context that stores binaries on any driver."""
    context = clcompat.create_some_context(interactive=False)
    clcompat.configure(context, {"cache-binaries": True, **config})
    return clcompat.CommandQueue(context)


def run(queue, program):
    out = np.zeros(1, np.uint32)
    buffer = clcompat.Buffer(queue.context, clcompat.mem_flags.WRITE_ONLY, out.nbytes)
    clcompat.Kernel(program, "k")(queue, (2,), (2,), buffer)
    clcompat.enqueue_copy(queue, out, buffer)
    return int(out[0])


def result(queue, value, source=SOURCE, options=(), head=""):
    text = head + source.replace("VALUE", str(value))
    return run(queue, clcompat.Program(queue.context, text).build(list(options)))


def watch_the_driver(monkeypatch):
    """A list that gets "source" or "binary" for each program that a driver gets from now on."""
    made, build, load = [], Toolchain.build, Toolchain.load
    monkeypatch.setattr(Toolchain, "build", lambda *given: made.append("source") or build(*given))
    monkeypatch.setattr(Toolchain, "load", lambda *given: made.append("binary") or load(*given))
    return made
