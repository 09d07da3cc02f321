"""An integer image is read with the nearest filter, whatever the filter of the host's sampler."""

import numpy as np
import pytest

import clcompat as cl
from clcompat._tools.compare.replay import standalone

from ..effort import FULL

SIZES = {
    "image1d_t": (5,),
    "image1d_array_t": (5, 3),
    "image2d_t": (5, 3),
    "image2d_array_t": (5, 3, 2),
    "image3d_t": (5, 3, 2),
}
MODES = [
    *((False, mode) for mode in ("NONE", "CLAMP", "CLAMP_TO_EDGE")),
    *((True, mode) for mode in ("NONE", "CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT")),
]
FORMATS = {"i": ("SIGNED_INT32", np.int32), "ui": ("UNSIGNED_INT8", np.uint8)}
COUNT = 32

ROW = """
__kernel void k(read_only image2d_t image, sampler_t sampler, __global int *out, int turns) {
    int i = get_global_id(0);
    for (int n = 0; n < turns; n++)
        out[i] = read_imagei(image, sampler, (int2)(i, 0)).x;
}
"""
TO_EDGE = [4, 8, 12, 16, 16, 16]
TO_BORDER = [4, 8, 12, 16, 0, 0]


def image_of(queue, kind, pixels, channel="SIGNED_INT32"):
    described = {
        "type": getattr(cl.mem_object_type, kind.removesuffix("_t").upper()),
        "order": cl.channel_order.RGBA,
        "channels": getattr(cl.channel_type, channel),
        "region": (*pixels.shape[-2::-1], 1, 1)[:3],
        "access": cl.mem_flags.READ_ONLY,
    }
    return standalone.image(queue.context, described, pixels, None)


def row_of(queue, dtype=np.int32, channel="SIGNED_INT32"):
    return image_of(queue, "image2d_t", np.arange(4, 20, dtype=dtype).reshape(1, 4, 4), channel)


def linear(queue, mode="CLAMP_TO_EDGE", is_normalised=False):
    addressing = getattr(cl.addressing_mode, mode)
    return cl.Sampler(queue.context, is_normalised, addressing, cl.filter_mode.LINEAR)


def output(queue, count=6):
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * count)


def read(queue, buffer):
    values = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


def run_row(queue, kernel, sampler):
    image, out = row_of(queue), output(queue)
    kernel(queue, (6,), None, image, sampler, out, np.int32(1))
    return read(queue, out)


def nearest_pixels(pixels, indices, mode):
    """The first channel at these indices, of which those of a layer must be in range."""
    is_inside, addressed = np.ones(len(indices), bool), []
    for index, size in zip(indices.T, pixels.shape[-2::-1], strict=False):
        is_inside &= (index >= 0) & (index < size)
        if mode == "REPEAT":
            addressed.append(index % size)
        elif mode == "MIRRORED_REPEAT":
            addressed.append(np.minimum(index % (2 * size), (-1 - index) % (2 * size)))
        else:
            addressed.append(np.clip(index, 0, size - 1))
    values = pixels[(*addressed[::-1], 0)]
    return np.where(is_inside | (mode != "CLAMP"), values, 0).tolist()


@pytest.mark.parametrize("kind", SIZES)
def test_each_mode_and_coordinate_gives_the_nearest_pixel(queue, driver, kind):
    if kind == "image1d_array_t" and cl.VERSION < (2024, 3):
        pytest.skip("this pyopencl gives such an array only one layer")
    if driver.name.startswith(("pocl", "nvidia")):
        cl.configure(queue.context, {"enable": ["integer-blend"]})
    size, random = SIZES[kind], np.random.default_rng(list(SIZES).index(kind))
    letter = str(random.choice(list(FORMATS)))
    width, lanes = [("", ".x"), ("2", ".xy"), ("4", "")][len(size) - 1]
    source = f"""
    __kernel void k(read_only {kind} image, sampler_t s, __global float4 *at, __global int *out) {{
        int i = get_global_id(0);
        out[i] = read_image{letter}(image, s, at[i]{lanes}).x;
        out[{COUNT} + i] = read_image{letter}(image, s, convert_int{width}(floor(at[i]{lanes}))).x;
    }}"""
    kernel = cl.Program(queue.context, source).build().k
    channel, dtype = FORMATS[letter]
    pixels = random.integers(1, 256, (*size[::-1], 4)).astype(dtype)
    image, out = image_of(queue, kind, pixels, channel), output(queue, 2 * COUNT)
    # llvmpipe compiles a kernel anew for each sampler.
    for chosen in random.permutation(len(MODES))[: None if FULL else 2]:
        is_normalised, mode = MODES[chosen]
        indices, places = np.zeros((COUNT, 4), int), np.zeros((COUNT, 4), np.float32)
        for axis, length in enumerate(size):
            is_layer = "array" in kind and axis == len(size) - 1
            beyond = 0 if is_layer or mode == "NONE" else 2
            places[:, axis] = indices[:, axis] = random.integers(-beyond, length + beyond, COUNT)
            if not is_layer:
                places[:, axis] += random.choice([0.25, 0.75], COUNT)
                places[:, axis] /= length if is_normalised else 1
        at = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=places)
        sampler = linear(queue, mode, is_normalised)
        kernel(queue, (COUNT,), None, image, sampler, at, out)
        values, want = read(queue, out), nearest_pixels(pixels, indices, mode)
        assert values[:COUNT] == want, MODES[chosen]
        if not is_normalised:  # as integer coordinates require
            assert values[COUNT:] == want, MODES[chosen]


@pytest.mark.drivers("pocl3", "pocl7", "nvidia")
def test_a_driver_that_blends_at_float_coordinates_goes_on_doing_so(queue):
    source = ROW.replace("(int2)(i, 0)", "(float2)(i + 0.25f, 0.5f)")
    program = cl.Program(queue.context, source).build()
    assert cl.explain(program).source == source
    assert run_row(queue, program.k, linear(queue)) == [4, 7, 11, 15, 16, 16]


def test_each_way_to_set_a_sampler_sets_its_twin(queue):
    kernel = cl.Program(queue.context, ROW).build().k
    assert kernel.num_args == 4
    image, out = row_of(queue), output(queue)
    edge, border = linear(queue), linear(queue, "CLAMP")

    def launched(kernel):
        cl.enqueue_nd_range_kernel(queue, kernel, (6,), None)
        return read(queue, out)

    kernel.set_args(image, edge, out, np.int32(1))
    assert launched(kernel) == TO_EDGE
    kernel.set_arg(1, border)
    assert launched(kernel) == TO_BORDER
    kernel.set_scalar_arg_dtypes([None, None, None, np.int32])
    assert run_row(queue, kernel, edge) == TO_EDGE
    nearest = cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    assert run_row(queue, kernel, nearest) == TO_BORDER


def test_a_program_from_a_binary_gets_the_twin(queue):
    binaries = cl.Program(queue.context, ROW).build().binaries
    kernel = cl.Program(queue.context, [queue.device], binaries).build().k
    assert run_row(queue, kernel, linear(queue)) == TO_EDGE


def test_a_warm_build_gets_the_twin(queue):
    for _ in range(2):
        kernel = cl.Program(queue.context, f"{ROW}// warm").build().k
        assert run_row(queue, kernel, linear(queue)) == TO_EDGE


def test_a_float_image_is_still_filtered_by_the_same_sampler(queue):
    source = """
    int whole(read_only image2d_t image, sampler_t s, float2 at) {
        return read_imagei(image, s, convert_int2(at)).x;
    }
    __kernel void inner(sampler_t unused, read_only image2d_t a, read_only image2d_t b, sampler_t s,
                        sampler_t t, __global int *out) {
        int i = get_global_id(0);
        float2 at = (float2)(i + 0.75f, 0.5f);
        out[i] = 10000 * whole(a, t, at) + 100 * whole(a, s, at) + rint(read_imagef(b, s, at).x);
    }
    __kernel void k(read_only image2d_t a, read_only image2d_t b, sampler_t t, sampler_t s,
                    __global int *out) {
        inner(s, a, b, s, t, out);
    }"""
    images = row_of(queue), row_of(queue, np.float32, "FLOAT")
    samplers, out = (linear(queue, "CLAMP"), linear(queue)), output(queue)
    cl.Program(queue.context, source).build().k(queue, (6,), None, *images, *samplers, out)
    assert read(queue, out) == [40405, 80809, 121213, 161616, 1616, 1616]


@pytest.mark.drivers("pocl3", "pocl7", "intel", "mesa25", "mesa26", "nvidia")
def test_a_sampler_may_pass_through_other_units(queue):
    head = "int {}(read_only image2d_t image, sampler_t s, int i)"
    sources = [
        head.format("last") + "{ return read_imagei(image, s, (int2)(i, 0)).x; }",
        f"{head.format('last')}; {head.format('first')} {{ return last(image, s, i); }}",
        head.format("first")
        + """;
        __kernel void k(read_only image2d_t image, sampler_t sampler, __global int *out, int n) {
            out[get_global_id(0)] = first(image, sampler, get_global_id(0));
        }""",
    ]
    units = [cl.Program(queue.context, source).compile() for source in sources]
    assert run_row(queue, cl.link_program(queue.context, units).k, linear(queue)) == TO_EDGE


@pytest.mark.drivers("pocl7", "intel", "mesa25", "nvidia")
def test_a_kernel_may_be_called_from_another_unit(queue):
    head = "__kernel void {}(read_only image2d_t image, sampler_t s, __global int *out, int n)"
    caller = f"{head.format('inner')}; {head.format('k')} {{ inner(image, s, out, n); }}"
    sources = ROW.replace("void k", "void inner"), caller
    units = [cl.Program(queue.context, source).compile() for source in sources]
    assert run_row(queue, cl.link_program(queue.context, units).k, linear(queue)) == TO_EDGE
