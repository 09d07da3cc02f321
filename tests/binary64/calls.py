"""Calling many of the library's functions through one kernel."""

from dataclasses import dataclass

import numpy as np

import clcompat

from .library import with_library
from .samples import FULL

# How a cell of 64 bits becomes a value of each type, and back.
_LOAD = {"float": "as_float((uint){})"}
_STORE = {"float": "as_uint({})"}


@dataclass(frozen=True)
class Call:
    """A function with these types of parameters, such as ("double3", "int", "int*")."""

    name: str
    parameters: tuple
    result: str = "double"
    mode: int | None = None

    def __str__(self):
        mode = "" if self.mode is None else ("_rte", "_rtz", "_rtp", "_rtn")[self.mode]
        return f"{self.name}{mode}({', '.join(self.parameters)})"

    @property
    def outputs(self):
        """The type of each lane of the result, and then of what a pointer receives."""
        pointers = [name[:-1] for name in self.parameters if name.endswith("*")]
        return _lanes(self.result) + pointers

    @property
    def statements(self):
        cells = (f"in[{row} * n]" for row in range(8))
        arguments, declarations, extra = [], [], []
        for name in self.parameters:
            if name.endswith("*"):
                declarations.append(f"{_held_as(name[:-1])} extra;")
                arguments.append("&extra")
                extra.append("extra")
            else:
                lanes = [_LOAD.get(lane, "{}").format(next(cells)) for lane in _lanes(name)]
                arguments.append(f"({_held_as(name)})({', '.join(lanes)})")
        if self.mode is not None:
            arguments.append(str(self.mode))
        width = len(_lanes(self.result))
        values = [f"r.s{k}" for k in range(width)] if width > 1 else ["r"]
        return [
            *declarations,
            f"{_held_as(self.result)} r = clcompat_f64_{self.name}({', '.join(arguments)});",
            *(
                f"out[{row} * n] = {_STORE.get(name, '{}').format(value)};"
                for row, (name, value) in enumerate(zip(self.outputs, values + extra, strict=True))
            ),
        ]


def _lanes(name):
    return [name[:-1]] * int(name[-1]) if name[-1].isdigit() else [name]


def _held_as(name):
    return name.replace("double", "ulong").replace("half", "ushort")


def _to_cells(values):
    if values.dtype.kind == "f":
        values = values.view(f"u{values.itemsize}")
    return values.astype(np.uint64)


def _from_cells(cells, name):
    if size := {"double": 8, "float": 4, "half": 2}.get(name):
        return cells.astype(f"u{size}").view(f"f{size}")
    return cells if name.startswith("u") else cells.view(np.int64)


class Kernel:
    def __init__(self, queue, calls, options=()):
        self._queue, self._calls = queue, list(calls)
        cases = [
            f"if (which == {index}) {{ {' '.join(call.statements)} }}"
            for index, call in enumerate(self._calls)
        ]
        source = "\n".join(
            [
                "__kernel void k(__global ulong *out, __global ulong *in, int n, int which) {",
                "if (get_global_id(0) >= n) return;",
                "in += get_global_id(0), out += get_global_id(0);",
                *cases,
                "}",
            ]
        )
        self._kernel = clcompat.Kernel(build(queue, source, options), "k")

    def __call__(self, call, *columns):
        """An array for each output, given one for each lane of each argument."""
        context, count = self._queue.context, len(columns[0])
        out = np.zeros((len(call.outputs), count), np.uint64)
        buffers = [
            clcompat.Buffer(context, clcompat.mem_flags.COPY_HOST_PTR, hostbuf=array)
            for array in (out, np.stack([_to_cells(column) for column in columns]))
        ]
        which = np.int32(self._calls.index(call))
        # PoCL compiles again for each size of group, and for large grids.
        self._kernel(self._queue, (-(-count // 8) * 8,), (8,), *buffers, np.int32(count), which)
        clcompat.enqueue_copy(self._queue, out, buffers[0])
        return [_from_cells(row, name) for row, name in zip(out, call.outputs, strict=True)]


def build(queue, source, options=()):
    return clcompat.Program(queue.context, with_library(source)).build(list(options))


def run_once(queue, program, array):
    """What one work-item of the kernel `k` makes of the array."""
    buffer = clcompat.Buffer(queue.context, clcompat.mem_flags.COPY_HOST_PTR, hostbuf=array)
    clcompat.Kernel(program, "k")(queue, (1,), None, buffer)
    result = np.empty_like(array)
    clcompat.enqueue_copy(queue, result, buffer)
    return result


def parts(groups):
    """The cases of each test. In a full run, a whole group would outlast a test's time limit."""
    if FULL:
        return {str(case.call): [case] for group in groups.values() for case in group}
    return groups
