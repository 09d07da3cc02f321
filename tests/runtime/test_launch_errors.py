import pytest

import clcompat as cl

SOURCE = """
kernel void any_size(global int *out) {}
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fours(global int *out) {}
kernel void tiled(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = tile[1];
}
"""


def kernel_and_buffer(queue, name):
    cl.configure(queue.context, {"disable": ["large-group", "local-memory"]})
    kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), name)
    return kernel, cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)


def test_a_refused_group_is_explained_with_its_numbers(queue):
    kernel, out = kernel_and_buffer(queue, "any_size")
    most = queue.device.max_work_group_size
    with pytest.raises(cl.Error, match=f"groups of 32768 work-items.* at most {most}.*disabled"):
        kernel(queue, (32768,), (32768,), out)
    with pytest.raises(cl.Error, match=r"\(4\) does not divide the global size \(10\).* \(12\)"):
        cl.enqueue_nd_range_kernel(queue, kernel, (10,), (4,))
    with pytest.raises(cl.Error, match="INVALID_WORK_GROUP_SIZE"):
        kernel(queue, iter([10]), (4,), out)
    kernel, out = kernel_and_buffer(queue, "fours")
    with pytest.raises(cl.Error, match=r"\(8\) contradicts reqd_work_group_size\(4, 1, 1\)"):
        kernel(queue, (16,), (8,), out)


@pytest.mark.drivers("intel", "oclgrind", "nvidia")  # the others try it
def test_too_much_local_memory_is_explained(queue):
    kernel, out = kernel_and_buffer(queue, "tiled")
    room = queue.device.local_mem_size
    with pytest.raises(cl.Error, match=rf"needs \d+ bytes of local memory, .* has {room}\."):
        kernel(queue, (4,), (4,), out, cl.LocalMemory(2 * room))


@pytest.mark.drivers("pocl3", "pocl7", "intel", "rusticl")  # the others make the image
def test_a_lacking_image_format_is_explained_with_those_nearest_to_it(queue):
    create_image = getattr(cl, "create_image", cl.Image)  # new in pyopencl 2024.3
    form = cl.ImageFormat(cl.channel_order.RGB, cl.channel_type.FLOAT)
    with pytest.raises(cl.Error, match=r"lacks the image format RGB FLOAT\. With FLOAT it .*RGBA"):
        create_image(queue.context, cl.mem_flags.READ_ONLY, form, (4, 4))
