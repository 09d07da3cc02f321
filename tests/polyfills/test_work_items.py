"""The linear ids and work_group_barrier."""

import numpy as np

from .kernels import has_every_builtin, hostile, native, polyfilled

SOURCE = """
__kernel void k(__global int *out) {
    __local volatile int ids[64];  // PoCL 7.1 would repeat a plain read after the next barrier
    int id = get_local_linear_id(), size = 1;
    for (int d = 0; d < 3; d++) size *= get_enqueued_local_size(d);
    ids[id] = id;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    int opposite = ids[size - 1 - id];
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    ids[id] = opposite;
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    out[get_global_linear_id()] = ids[size - 1 - id];
}
"""


def test_ids_and_barriers_hold_in_any_dimension_and_at_any_offset(queue):
    rng = np.random.default_rng(4)
    ids = ["linear-ids", "work-group-barrier", "c11-atomics"]
    programs = [polyfilled(queue, ids, SOURCE, hostile(queue))]
    if has_every_builtin(queue):
        programs.append(native(queue, SOURCE, ["-cl-std=CL3.0"]))

    for dimensions in (1, 2, 3):
        local, groups, offset = rng.integers(2, 5, (3, dimensions)).tolist()
        size = np.multiply(local, groups).tolist()
        want = np.tile(np.arange(np.prod(local), dtype=np.int32).reshape(local[::-1]), groups[::-1])
        for built in programs:
            got = built.run("k", size, local, np.full_like(want, -1), offset=offset)
            np.testing.assert_array_equal(got, want)
