import numpy as np
import pytest

import clcompat

from .kernels import DTYPES, has_every_builtin, hostile, native, polyfilled, pragmas, supported

TYPES = ["int", "uint", "long", "ulong", "float", "double", "half"]
COMBINE = {"add": np.add, "min": np.fmin, "max": np.fmax}
FOLDS = [
    f"{kind}_{operation}"
    for kind in ("reduce", "scan_inclusive", "scan_exclusive")
    for operation in COMBINE
]
EVERY_CALL = [*FOLDS, "broadcast"]
GROUPS = 4

PLACE = """
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    int id = get_local_id(0)
        + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    int i = get_group_id(0) * size + id, total = get_num_groups(0) * size;
"""


def kernel(calls, dimensions):
    """One call for each (type, name), each with a row of 8-byte cells in both buffers."""
    lines = [f"__kernel void k(__global ulong *out, __global ulong *in) {{{PLACE}"]
    for row, (type_name, name) in enumerate(calls):
        cell = f"((__global {type_name} *)(%s + {row} * total))[i]"
        ids = "".join(f", get_local_size({d}) * 2 / 3" for d in range(dimensions))
        arguments = cell % "in" + (ids if name == "broadcast" else "")
        lines.append(f"{cell % 'out'} = work_group_{name}({arguments});")
    return pragmas({type_name for type_name, _ in calls}) + "\n".join([*lines, "}"])


def sample(rng, type_name, name, size):
    """A group each of positive, negative, mixed and nearly all zero values. Sums are exact."""
    values = rng.integers(1, 3 if type_name == "half" else 1000, (GROUPS, size))
    values[1] *= -1
    values[2] *= rng.choice([-1, 1], size)
    values[3, :-1] = 0
    if type_name in ("long", "ulong", "double"):
        values *= 2**30 + 1
    values = values.astype(DTYPES[type_name])
    if values.dtype.kind == "f" and name.endswith(("min", "max")):
        values[3] = np.inf if name.endswith("min") else -np.inf
    return values


def reference(name, values, shape):
    if name == "broadcast":
        index = np.ravel_multi_index([side * 2 // 3 for side in shape], shape, order="F")
        return values[:, [index]]
    if name in ("any", "all"):
        return getattr(values, name)(axis=1, keepdims=True)
    kind, operation = name.rsplit("_", 1)
    scanned = COMBINE[operation].accumulate(values, axis=1, dtype=values.dtype)
    if kind == "reduce":
        return scanned[:, -1:]
    if kind == "scan_exclusive":
        integer = values.dtype.kind != "f"
        low = np.iinfo(values.dtype).min if integer else -np.inf
        high = np.iinfo(values.dtype).max if integer else np.inf
        scanned = np.roll(scanned, 1, axis=1)
        scanned[:, 0] = {"add": 0, "min": high, "max": low}[operation]
    return scanned


def check(built, calls, shape):
    size = int(np.prod(shape))
    rng = np.random.default_rng(size)
    samples = [sample(rng, *call, size) for call in calls]
    cells = np.zeros((len(calls), GROUPS * size), np.uint64)
    for row, values in zip(cells, samples, strict=True):
        row.view(values.dtype)[: values.size] = values.ravel()

    out = built.run("k", (shape[0] * GROUPS, *shape[1:]), shape, np.zeros_like(cells), cells)
    for row, values, (type_name, name) in zip(out, samples, calls, strict=True):
        got = row.view(values.dtype)[: values.size].reshape(values.shape)
        want = np.broadcast_to(reference(name, values, shape), values.shape)
        got = got != 0 if want.dtype == bool else got
        np.testing.assert_array_equal(got, want, f"{name} of {type_name} in a group of {shape}")


def test_every_collective_of_every_type(queue):
    shape = (3, 5, 3)
    for type_name in supported(queue, TYPES):
        calls = [(type_name, name) for name in EVERY_CALL]
        source = kernel(calls, len(shape))
        check(polyfilled(queue, ["work-group-collectives"], source, hostile(queue)), calls, shape)


def test_the_drivers_own_agree_with_the_reference(queue):
    if not has_every_builtin(queue):
        pytest.skip("the driver has no collectives")
    calls = [(type_name, name) for type_name in ("int", "ulong", "float") for name in EVERY_CALL]
    check(native(queue, kernel(calls, 3), ["-cl-std=CL3.0"]), calls, (3, 5, 3))


def test_any_group_size_up_to_the_largest(queue):
    calls = [("long", "scan_exclusive_add"), ("float", "reduce_min"), ("int", "broadcast")]
    built = polyfilled(queue, ["work-group-collectives"], kernel(calls, 1))
    largest = queue.device.max_work_group_size
    for size in (1, 17, 34, 257, largest):
        check(built, calls, (size,))


@pytest.mark.parametrize("language", ["CL2.0", "CL3.0"])
def test_right_unasked_where_the_driver_declares_them(queue, language):
    calls = [("int", "all"), ("int", "any"), ("int", "reduce_min"), ("float", "reduce_max")]
    calls += [(type_name, "broadcast") for type_name in supported(queue, ["uint", "half"])]
    check(polyfilled(queue, [], kernel(calls, 2), [f"-cl-std={language}"]), calls, (7, 3))


IN_LOOPS = f"""
int spread(int value) {{ return work_group_reduce_max(value) - work_group_reduce_min(value); }}
__kernel void k(__global int *out, __global int *in) {{{PLACE}
    int value = in[i];
    while (work_group_any(value > 0)) {{
        out[i] += spread(value) + work_group_all((short)(value - 1));
        value /= 8;
    }}
}}
"""


def test_in_a_loop_in_a_helper_and_twice_in_an_expression(queue):
    values = np.random.default_rng(5).integers(0, 4000, (GROUPS, 40), np.int32)
    built = polyfilled(queue, ["work-group-collectives"], IN_LOOPS)
    got = built.run("k", (values.size,), (40,), np.zeros_like(values), values)

    want = np.zeros_like(values)
    while values.any():
        step = np.ptp(values, axis=1) + (values - 1).all(axis=1)
        want += (step * values.any(axis=1))[:, None]
        values = values // 8
    np.testing.assert_array_equal(got, want)


HELD = f"""
__kernel void k(__global int *out, __global int *in) {{{PLACE}
    int last = work_group_broadcast(in[i], size - 1);
    int before = work_group_scan_exclusive_add(in[i]);
    int most = work_group_reduce_max(in[i]);
    out[i] = work_group_broadcast(in[i], 0) + last + before + most;
}}
"""


def test_a_result_outlives_later_collectives(queue):
    values = np.random.default_rng(7).integers(0, 4000, (GROUPS, 40), np.int32)
    want = values[:, :1] + values[:, -1:] + values.cumsum(axis=1) - values
    want += values.max(axis=1, keepdims=True)
    for ids, options in ((["work-group-collectives"], []), ([], ["-cl-std=CL3.0"])):
        built = polyfilled(queue, ids, HELD, options)
        got = built.run("k", (values.size,), (40,), np.zeros_like(values), values)
        np.testing.assert_array_equal(got, want)


def test_leaves_nearly_all_local_memory_to_the_kernel(queue):
    built = polyfilled(queue, ["work-group-collectives"], kernel([("long", "reduce_add")], 1))
    info = clcompat.kernel_work_group_info.LOCAL_MEM_SIZE
    used = built.kernels["k"].get_work_group_info(info, queue.device)
    assert used <= queue.device.local_mem_size // 8
