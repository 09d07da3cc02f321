"""Runs under --like, and prints as JSON what the device says and does on each named topic."""

import json
import subprocess
import sys
import warnings

import numpy as np
import pyopencl as cl

import clcompat

warnings.simplefilter("ignore")
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
device = queue.device
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)

LIMITED = """
#define FOUR(x) x, x + 1, x + 2, x + 3
typedef constant int *table_t;
constant int table[600] = {FOUR(1)};
int look_up(int i) { return table[i]; }
kernel void size(global int *out) { *out = get_local_size(0) * get_local_size(1); }
kernel void declared(global int *out, local int *passed) {
    local int tile[1500];
    tile[get_local_id(0)] = passed[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = tile[*out & 1] + passed[1];
}
kernel void tabled(global int *out) { *out = look_up(get_global_id(0)); }
kernel void two(global int *out, table_t a, constant int *b) { *out = *a + *b; }
kernel void three(global int *out, table_t a, table_t b, table_t c) { *out = *a + *b + *c; }
"""


def first(dtype=np.int32):
    values = np.empty(1, dtype)
    cl.enqueue_copy(queue, values, out)
    return values.item()


def outcome(action, *arguments):
    try:
        action(*arguments)
    except cl.Error as error:
        return f"{type(error).__name__} {cl.status_code.to_string(error.code)}"
    queue.finish()
    return "ok"


def build(source, options=""):
    return cl.Program(context, source).build(options)


def queries():
    kernel = build(LIMITED).size
    asked = "import pyopencl; print(pyopencl.get_platforms()[0].get_devices()[0].local_mem_size)"
    return {
        "group": device.max_work_group_size,
        "by code": device.get_info(cl.device_info.MAX_WORK_GROUP_SIZE),
        "kernel": kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device),
        "sizes": device.max_work_item_sizes,
        "constant": [device.max_constant_buffer_size, device.max_constant_args],
        "child": int(subprocess.check_output([sys.executable, "-c", asked])),
        "left": [name for name in ("fp64", "fp16", "subgroup") if name in device.extensions],
        "images": device.image_support,
        "doubles": device.double_fp_config,
    }


def launches():
    ids = ["large-group", "uneven-groups", "local-memory", "constant-memory"]
    known = clcompat._config.settings.project_settings().catalogue.known
    clcompat.configure(context, {"disable": [name for name in ids if name in known]})
    program = build(LIMITED)
    small, large = (cl.Buffer(context, cl.mem_flags.READ_ONLY, size) for size in (2048, 2052))
    size, declared, two = program.size, program.declared, program.two
    one = queue, (2,), (2,), out
    found = {
        "fits": outcome(size, queue, (32,), (16,), out),
        "large": outcome(size, queue, (8, 4), (8, 4), out),
        "deep": outcome(size, queue, (1, 1, 4), (1, 1, 4), out),
        "uneven": outcome(size, queue, (10,), (4,), out),
        "local fits": outcome(declared, *one, cl.LocalMemory(2192)),
        "local": outcome(declared, *one, cl.LocalMemory(2200)),
        "constant fits": outcome(two, *one, small, small),
        "constant": outcome(two, *one, small, large),
        "count": outcome(program.three, *one, small, small, small),
        "table": outcome(program.tabled, *one),
    }
    size(queue, (60, 64), None, out)
    return found | {"chosen": first()}


def builds():
    found = {}
    program = build("""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void doubles(global double *x) { *x = sqrt(2.0) + get_global_id(0); }
        kernel void halves(global float *x) { half h = 2049.0f + get_global_id(0); *x = h; }
        kernel void sums(global int *x) { *x = sub_group_reduce_add(1); }""")
    found["applied"] = sorted(n for n in clcompat.explain(program).applied if "emulate" in n)
    for name, dtype in ("doubles", np.float64), ("halves", np.float32), ("sums", np.int32):
        count = (12,) if name == "sums" else (1,)
        getattr(program, name)(queue, count, count, out)
        found[name] = first(dtype)
    build("""
        #if defined cl_khr_fp64 || defined __opencl_c_fp64 || defined __IMAGE_SUPPORT__
        kernel void k(global int *x, read_only image2d_t image) {}
        #else
        kernel void k(global int *x) { *x = sizeof(0.1) + (int)sqrt(4) + (int)fmax(0.5, 1.0f); }
        #endif""").k(queue, (1,), None, out)
    found["literal"] = first()
    try:
        build("\nkernel void k(read_only image2d_t image) {}")
    except cl.RuntimeError as error:
        found["image"] = error.what.what()
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    create_image = getattr(cl, "create_image", cl.Image)  # new in pyopencl 2024.3
    found["new image"] = outcome(create_image, context, cl.mem_flags.READ_ONLY, form, (4, 4))
    return found


print(json.dumps({name: globals()[name]() for name in sys.argv[1:]}))
