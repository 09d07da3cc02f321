"""C11 atomics, and the float operations of cl_ext_float_atomics."""

import numpy as np
import pytest

from .kernels import DTYPES, has_every_builtin, hostile, native, polyfilled, random_bits, supported

IDS = ["c11-atomics", "float-atomics"]
FETCH = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.fmin,
    "max": np.fmax,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "and": np.bitwise_and,
}
RELAXED = "memory_order_relaxed"
# The suffix of a name, and the arguments that it adds.
FORMS = [
    ("", ""),
    ("_explicit", f", {RELAXED}"),
    ("_explicit", ", memory_order_seq_cst, memory_scope_work_group"),
]
ITEMS = 8
CELLS = 16  # for each work-item: its atomic object, then what each step returned


def steps(type_name, form):
    """(text, reference) for each step. A reference maps (old, operand) to (returned, new)."""
    suffix, extra = form
    orders = extra.replace(", ", f", {RELAXED}, ", 1) if "seq_cst" not in extra else ""
    orders = orders or extra.replace("seq_cst", f"seq_cst, {RELAXED}")
    load = f"atomic_load{suffix}(object{extra})"
    compare = f"atomic_compare_exchange_%s{suffix}(object, &hoped, operand{orders})"
    found = [
        (f"(atomic_init(object, operand), {load})", lambda old, new: (new, new)),
        (f"atomic_exchange{suffix}(object, operand{extra})", lambda old, new: (old, new)),
        (f"(atomic_store{suffix}(object, operand{extra}), {load})", lambda old, new: (new, new)),
        (f"(hoped = 77, {compare % 'weak'} ? 0 : hoped)", lambda old, new: (old, old)),
        (f"({compare % 'strong'} ? hoped : 0)", lambda old, new: (old, new)),
    ]
    for name in list(FETCH)[: 4 if type_name in ("float", "double") else None]:
        text = f"atomic_fetch_{name}{suffix}(object, operand{extra})"
        found.append((text, lambda old, new, name=name: (old, FETCH[name](old, new))))
    return [*found, (load, lambda old, new: (old, old))]


def sample(rng, type_name):
    dtype = DTYPES[type_name]
    if type_name not in ("float", "double"):
        return random_bits(rng, dtype, CELLS * ITEMS).reshape(CELLS, ITEMS)
    values = rng.normal(size=(CELLS, ITEMS)).astype(dtype)
    values[6, 0] = values[7, 1] = values[8, 2] = np.nan  # the operands of sub, min and max
    return values


def check_every_function(build, types, spaces, forms):
    """Each work-item takes an object of its own through every operation."""
    cases = [(name, space, form) for name in types for space in spaces for form in forms]
    lines = ["__kernel void k(__global ulong *out, __global ulong *in) {"]
    lines += [f"__local atomic_{name} shared_{name}[{ITEMS}];" for name in types]
    lines.append("int i = get_global_id(0);")
    for row, (name, space, form) in enumerate(cases):
        cells = f"(__global {name} *)(%s + {row * CELLS * ITEMS}) + i"
        own = f"(volatile __global atomic_{name} *)(results + {(CELLS - 1) * ITEMS})"
        place = own if space.endswith("global") else f"shared_{name} + i"
        qualifier = "" if space.startswith("generic") else space
        lines += [
            f"{{ __global {name} *results = {cells % 'out'}, *operands = {cells % 'in'};",
            f"volatile {qualifier} atomic_{name} *object = {place};",
            f"{name} operand, hoped;",
            *(
                f"operand = operands[{n * ITEMS}]; results[{n * ITEMS}] = {text};"
                for n, (text, _) in enumerate(steps(name, form))
            ),
            "}",
        ]

    rng = np.random.default_rng(6)
    samples = [sample(rng, name) for name, _, _ in cases]
    cells = np.zeros((len(cases), CELLS * ITEMS), np.uint64)
    for row, values in zip(cells, samples, strict=True):
        row.view(values.dtype)[: values.size] = values.ravel()
    built = build("\n".join([*lines, "}"]))
    out = built.run("k", (ITEMS,), (ITEMS,), np.zeros_like(cells), cells)

    for row, values, (name, space, form) in zip(out, samples, cases, strict=True):
        results = row.view(values.dtype)[: values.size].reshape(values.shape)
        state = None
        for got, operand, (text, reference) in zip(
            results, values, steps(name, form), strict=False
        ):
            want, state = reference(state, operand)
            np.testing.assert_array_equal(got, want, f"{text} on {space} {name}")


def test_every_function_in_every_form(queue):
    types = ["int", "uint", "float"]
    check_every_function(
        lambda source: polyfilled(queue, IDS, source, hostile(queue)),
        types,
        ["__global", "__local"],
        FORMS,
    )


def test_64_bit_types_keep_working(queue):
    if "cl_khr_int64_extended_atomics" not in queue.device.extensions:
        pytest.skip("the device has no 64-bit atomics")
    types = supported(queue, ["long", "ulong", "double"])
    check_every_function(
        lambda source: polyfilled(queue, IDS, source), types, ["__global", "__local"], FORMS[:1]
    )


@pytest.mark.drivers("pocl7", "intel")
def test_generic_pointers(queue):
    check_every_function(
        lambda source: polyfilled(queue, IDS, source, ["-cl-std=CL3.0"]),
        ["int", "float"],
        ["generic to global", "generic to local"],
        FORMS[:1],
    )


@pytest.mark.parametrize("language", ["CL2.0", "CL3.0"])
def test_right_unasked_where_the_driver_declares_them(queue, language):
    check_every_function(
        lambda source: polyfilled(queue, [], source, [f"-cl-std={language}"]),
        ["uint", "float"],
        ["__global"],
        FORMS[2:],
    )


def test_the_drivers_own_agree_with_the_reference(queue):
    if not has_every_builtin(queue):
        pytest.skip("the driver lacks some atomics")
    check_every_function(
        lambda source: native(queue, source, ["-cl-std=CL3.0"]),
        ["int", "uint"],
        ["__global", "__local"],
        FORMS[:1],
    )


CONTENDED = """
__kernel void k(__global int *out, __global atomic_flag *taken) {
    __local atomic_float sum;
    __local atomic_flag first;
    volatile __global atomic_int *counts = (volatile __global atomic_int *)out;
    volatile __global atomic_float *reals = (volatile __global atomic_float *)out;
    memory_order release = memory_order_release;
    memory_scope widest = memory_scope_all_svm_devices;
    if (get_local_id(0) == 0) {
        atomic_init(&sum, ATOMIC_VAR_INIT(0));
        atomic_flag_clear(&first);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&sum, 1);
    atomic_fetch_add(counts, !atomic_flag_test_and_set(&first));
    atomic_fetch_add(counts + 1, !atomic_flag_test_and_set_explicit(taken, release, widest));
    atomic_fetch_max(reals + 2, get_global_id(0));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_sub(reals + 3, atomic_load(&sum));
}
"""


def test_no_update_is_lost_under_contention(queue):
    groups, size = 64, 32
    built = polyfilled(queue, IDS, CONTENDED)
    zeros = np.zeros(4, np.int32)
    out = built.run("k", (groups * size,), (size,), zeros, zeros)
    assert out[:2].tolist() == [groups, 1]
    assert out[2:].view(np.float32).tolist() == [groups * size - 1, -groups * size * size]


READS = """
import numpy as np, clcompat as cl, clcompat.array
queue = cl.CommandQueue(cl.create_some_context(False))
source = "kernel void k(global int *out, global atomic_int *in) { *out = atomic_load(in); }"
flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
given = cl.Buffer(queue.context, flags, hostbuf=np.array([7], np.int32))
out = cl.array.empty(queue, 1, np.int32)
cl.Program(queue.context, source).build().k(queue, (1,), None, out.data, given)
print(out.get())
"""


@pytest.mark.drivers("oclgrind")  # which reports a write to a read-only buffer
def test_a_load_does_not_write(driver):
    process = driver.run(["-c", READS])
    assert process.stdout == "[7]\n" and "read-only" not in process.stderr
