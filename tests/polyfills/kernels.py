"""Building and running a kernel with a polyfill, or with the driver's own built-in."""

import warnings

import numpy as np
import pyopencl

import clcompat

DTYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "half": np.float16,
    "float": np.float32,
    "double": np.float64,
}
WIDTHS = (1, 2, 3, 4, 8, 16)
EXTENSIONS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}


def hostile(queue):
    """Options that define common names. Some drivers' own headers cannot bear them."""
    names = ["x", "y", "z", "a", "b", "c", "T", "N", "lo", "hi", "s0", "value", "order", "unused"]
    return [f"-D{name}=@" for name in names if queue.device.platform.name == "Oclgrind"]


def supported(queue, types):
    listed = queue.device.extensions.split()
    return [name for name in types if name not in EXTENSIONS or EXTENSIONS[name] in listed]


def pragmas(types):
    wanted = [EXTENSIONS[name] for name in types if name in EXTENSIONS]
    return "".join(f"#pragma OPENCL EXTENSION {name} : enable\n" for name in wanted)


def has_every_builtin(queue):
    try:
        features = [feature.name for feature in queue.device.opencl_c_features]
    except pyopencl.Error:
        return False
    return "__opencl_c_work_group_collective_functions" in features


class Built:
    """A program in a context of its own."""

    def __init__(self, module, context, source, options):
        self.context = context
        self.queue = module.CommandQueue(context)
        if self.queue.device.platform.name == "Portable Computing Language":
            # On some processors it warns of any call with a wide vector, even to a built-in.
            source = f'#pragma clang diagnostic ignored "-Wpsabi"\n{source}'
        self.program = module.Program(context, source).build(list(options))
        self.kernels = {kernel.function_name: kernel for kernel in self.program.all_kernels()}

    def run(self, name, size, local, out, *inputs, offset=None):
        """What the kernel leaves in its first argument, which starts as `out`."""
        out = out.copy()
        flags = pyopencl.mem_flags.COPY_HOST_PTR
        buffers = [pyopencl.Buffer(self.context, flags, hostbuf=array) for array in (out, *inputs)]
        self.kernels[name](self.queue, size, local, *buffers, global_offset=offset)
        pyopencl.enqueue_copy(self.queue, out, buffers[0])
        return out


def polyfilled(queue, ids, source, options=()):
    """Built through clcompat, with these workarounds forced on."""
    context = clcompat.Context([queue.device])
    clcompat.configure(context, {"enable": list(ids)})
    built = Built(clcompat, context, source, options)
    assert set(ids) <= set(clcompat.explain(built.program).applied)
    return built


def native(queue, source, options=()):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pyopencl.CompilerWarning)
        return Built(pyopencl, pyopencl.Context([queue.device]), source, options)


def random_bits(rng, dtype, count):
    """Integers over the whole range, a third of them edge cases."""
    info = np.iinfo(dtype)
    values = rng.integers(info.min, info.max, count, dtype, endpoint=True)
    edges = np.array([0, 1, 31, 32, info.min, info.max, info.max - 1, info.max // 2 + 1], dtype)
    return np.where(rng.random(count) < 1 / 3, rng.choice(edges, count), values)


class Lanes:
    """Calls of lane-by-lane functions at every width, batched in one kernel.

    Every array has a row of 8-byte cells for each call or type, so that one buffer holds them all.
    """

    COUNT = 96  # values in a row: a multiple of every width

    def __init__(self):
        self.rows, self.lines, self.calls = [], [], []

    def operand(self, type_name, values):
        """Returns a function from a width to the text that loads a vector of these values."""
        row = len(self.rows)
        self.rows.append(np.zeros(self.COUNT * 8, np.uint8))
        self.rows[row][: values.nbytes] = values.view(np.uint8)
        pointer = f"((__global {type_name} *)(in + {row * self.COUNT}))"
        return lambda width: f"{pointer}[i]" if width == 1 else f"vload{width}(i, {pointer})"

    def call(self, label, type_name, width, text, want):
        pointer = f"((__global {type_name} *)(out + {len(self.calls) * self.COUNT}))"
        store = f"{pointer}[i] = {text}" if width == 1 else f"vstore{width}({text}, i, {pointer})"
        self.lines.append(f"if (i < {len(want) // width}) {store};")
        self.calls.append((f"{label}, width {width}", want))

    @property
    def source(self):
        head = "__kernel void k(__global ulong *out, __global ulong *in) {"
        return "\n".join([head, "int i = get_global_id(0);", *self.lines, "}"])

    def results(self, built):
        """(label, what the kernel computed, what is right) for each call."""
        out = np.zeros((len(self.calls), self.COUNT), np.uint64)
        out = built.run("k", (self.COUNT,), (1,), out, np.concatenate(self.rows))
        return [
            (label, row.view(want.dtype)[: len(want)], want)
            for row, (label, want) in zip(out, self.calls, strict=True)
        ]

    def check(self, built):
        for label, got, want in self.results(built):
            np.testing.assert_array_equal(got, want, label)
