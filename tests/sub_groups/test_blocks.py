"""Intel's block reads and writes move the right bytes of buffers and images."""

import numpy as np
import pyopencl
import pytest

from ..effort import FULL
from ..polyfills.kernels import DTYPES, native, random_bits
from .running import emulated, name_of, required, sampled, sampled_on

ITEMS = {"": "uint", "_uc": "uchar", "_us": "ushort", "_ui": "uint", "_ul": "ulong"}
FORMS = [(suffix, count) for suffix in ITEMS for count in (1, 2, 4, 8)]
FORMATS = [
    *(("R", it) for it in ("UNSIGNED_INT32", "FLOAT", "UNSIGNED_INT8", "SIGNED_INT16")),
    *(("RGBA", "UNORM_INT8"), ("BGRA", "UNORM_INT8"), ("RGBA", "SIGNED_INT8")),
    *(("R", "HALF_FLOAT"), ("RG", "UNORM_INT16")),
]


@sampled_on("oclgrind")
def test_buffer_blocks_are_strided_by_the_size_of_a_sub_group(queue):
    for suffix, count in sampled(queue, FORMS, 1):
        item, n = ITEMS[suffix], count if count > 1 else ""
        source = f"""{required(8)} __kernel void k(__global {item} *out, __global {item} *in) {{
            __local {item} kept[{16 * count}];
            uint at = get_sub_group_id() * {8 * count};
            {item}{n} v = intel_sub_group_block_read{suffix}{n}(in + at);
            (({item} *)&v)[{count - 1}] += get_sub_group_local_id();
            intel_sub_group_block_write{suffix}{n}(kept + at, v);
            intel_sub_group_block_write{suffix}{n}(
                out + at, intel_sub_group_block_read{suffix}{n}(kept + at));
        }}"""
        given = random_bits(np.random.default_rng(0), DTYPES[item], 16 * count).reshape(2, count, 8)
        want = given.copy()
        want[:, -1] += np.arange(8, dtype=given.dtype)
        out = emulated(queue, source).run("k", (16,), (16,), given * 0, given)
        np.testing.assert_array_equal(out, want, source)


def copied(program, format_, given, start):
    """An image of the same shape, to whose second row and fourth byte two rows are copied."""
    flags = pyopencl.mem_flags
    shape = (given.shape[1] // format_.itemsize, given.shape[0])
    out = np.zeros_like(given)
    images = [
        pyopencl.create_image(program.context, flags.COPY_HOST_PTR, format_, shape, hostbuf=it)
        for it in (given, out)
    ]
    program.kernels["k"](program.queue, (8,), (8,), *images, np.array(start, np.int32))
    pyopencl.enqueue_copy(program.queue, out, images[1], origin=(0, 0), region=shape)
    return out


def check_images(queue, build, suffix, formats, starts):
    program = build(
        queue,
        f"""{required(8)}
        __kernel void k(read_only image2d_t in, write_only image2d_t out, int2 at) {{
            intel_sub_group_block_write{suffix}2(
                out, (int2)(4, 1), intel_sub_group_block_read{suffix}2(in, at));
        }}""",
    )
    length = 8 * np.dtype(DTYPES[ITEMS[suffix]]).itemsize
    # No byte makes a NaN, whose bits a driver may change, or a subnormal number.
    given = np.random.default_rng(0).choice([*range(4, 124), *range(132, 252)], (4, 80))
    given = given.astype(np.uint8)
    usable = pyopencl.get_supported_image_formats(
        program.context, pyopencl.mem_flags.READ_WRITE, pyopencl.mem_object_type.IMAGE2D
    )
    usable = {(it.channel_order, it.channel_data_type) for it in usable}
    for order, kind in formats:
        if (name_of(queue), kind) == ("pocl3", "HALF_FLOAT"):
            continue  # its own read_imagef is wrong for that format
        codes = getattr(pyopencl.channel_order, order), getattr(pyopencl.channel_type, kind)
        for x, y in starts if codes in usable else ():
            format_ = pyopencl.ImageFormat(*codes)
            columns = np.arange(x, x + length)
            columns = np.clip(columns // 4, 0, 19) * 4 + columns % 4
            want = np.zeros_like(given)
            want[1:3, 4 : 4 + length] = given[np.clip([y, y + 1], 0, 3)][:, columns]
            out = copied(program, format_, given, (x, y))
            np.testing.assert_array_equal(out, want, f"{suffix} {order} {kind} at {x}, {y}")


@sampled_on("oclgrind")
def test_image_blocks_are_the_images_bytes(queue):
    for suffix in ITEMS if FULL else sampled(queue, ["", "_us", "_uc"], 1):
        check_images(queue, emulated, suffix, FORMATS, [(8, 0), (3, 1), (-8, -1), (72, 3)])


@pytest.mark.drivers("intel")
def test_intels_own_image_blocks_agree(queue):
    check_images(queue, native, "", FORMATS[:1], [(8, 0)])  # it does not check the edges
