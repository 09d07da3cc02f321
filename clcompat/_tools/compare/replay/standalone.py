"""Runs the launch that launch.json describes, and says whether it gives the expected values.

    python reproduce.py

It needs only pyopencl. Choose the device as for any pyopencl program, with PYOPENCL_CTX. The exit
status is 0 for the expected values, and 1 for others. `clcompat compare --save` wrote it.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

_SHOWN = 5


def build(context: Any, sources: Sequence[Any], link_options: Any, cache_dir: Any = False) -> Any:
    """Build the program. A source is its text, its options, and its headers by name."""
    if link_options is None:
        text, options, _ = sources[0]
        return cl.Program(context, text).build(list(options), cache_dir=cache_dir)
    units = []
    for text, options, headers in sources:
        named = [(name, cl.Program(context, header)) for name, header in headers.items()]
        units.append(cl.Program(context, text).compile(list(options), headers=named))
    return cl.link_program(context, units, list(link_options))


def image(context: Any, argument: Mapping[str, Any], content: Any, buffer: Any) -> Any:
    """Make an image with this content, or one that lies in this buffer."""
    kinds, kind = cl.mem_object_type, argument["type"]
    width, height, depth = argument["region"]
    form = cl.ImageFormat(argument["order"], argument["channels"])
    flags: Any = argument["access"] or cl.mem_flags.READ_WRITE
    if not buffer:
        flags |= cl.mem_flags.COPY_HOST_PTR
    if cl.VERSION < (2024, 3):  # it takes no descriptor
        axes = {kinds.IMAGE1D: 1, kinds.IMAGE1D_BUFFER: 1, kinds.IMAGE2D: 2, kinds.IMAGE1D_ARRAY: 2}
        shape = tuple(argument["region"][: axes.get(kind, 3)])
        is_array = kind in (kinds.IMAGE1D_ARRAY, kinds.IMAGE2D_ARRAY)
        return cl.Image(context, flags, form, shape, None, content, is_array, buffer)
    descriptor: Any = cl.ImageDescriptor()
    descriptor.image_type = kind
    layers = depth
    if kind == kinds.IMAGE1D_ARRAY:  # Mesa 25 takes a height to be that of each layer
        layers, height = height, 1
    descriptor.shape, descriptor.pitches = (width, height, depth), (0, 0)
    descriptor.array_size = layers
    descriptor.num_mip_levels = descriptor.num_samples = 0
    descriptor.buffer = buffer
    return cl.Image(context, flags, form, desc=descriptor, hostbuf=content)


def launch(
    queue: Any, kernel: Any, call: Mapping[str, Any], content_of: Callable[[int], Any]
) -> dict[int, tuple[Any, Any]]:
    """Make the launch. Returns each memory by its number, with its region if it is an image.

    `content_of` is asked once for each memory. A number from it is the size of an empty buffer.
    """
    context, flags = queue.context, cl.mem_flags
    memories: dict[int, Any] = {}
    regions: dict[int, Any] = {}

    def buffer_for(argument: Mapping[str, Any]) -> Any:
        if (index := argument["memory"]) not in memories:
            content = content_of(index)
            if isinstance(content, int):
                memories[index] = cl.Buffer(context, flags.READ_WRITE, content)
            else:
                memories[index] = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=content)
        if argument["size"] == memories[index].size:
            return memories[index]
        return memories[index].get_sub_region(argument["offset"], argument["size"])

    def value_of(argument: Mapping[str, Any]) -> Any:
        match argument["kind"]:
            case "buffer":
                return buffer_for(argument)
            case "image" if argument["type"] == cl.mem_object_type.IMAGE1D_BUFFER:
                return image(context, argument, None, buffer_for(argument))
            case "image":
                if (index := argument["memory"]) not in memories:
                    memories[index] = image(context, argument, content_of(index), None)
                    regions[index] = argument["region"]
                return memories[index]
            case "sampler":
                return cl.Sampler(context, *argument["modes"])
            case "local":
                return cl.LocalMemory(argument["size"])
            case "value":
                return bytes.fromhex(argument["bytes"])
        return None

    values = [value_of(argument) for argument in call["arguments"]]
    for index, value in enumerate(values):
        kernel.set_arg(index, value)
    for index in range(len(values), kernel.num_args):  # clcompat's own
        name = kernel.get_arg_info(index, cl.kernel_arg_info.NAME)
        if name.startswith("clcompat_hidden_locks_"):
            values.append(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(2**19)))
            kernel.set_arg(index, values[-1])
        elif name.startswith("clcompat_hidden_"):
            kernel.set_arg(index, None)
    cl.enqueue_nd_range_kernel(queue, kernel, call["global"], call["local"], call["offset"]).wait()
    return {index: (memory, regions.get(index)) for index, memory in memories.items()}


def _read(queue: Any, memory: Any, region: Any) -> Any:
    if not region:
        content = np.empty(memory.size, np.uint8)
        cl.enqueue_copy(queue, content, memory)
        return content
    content = np.empty(memory.element_size * int(np.prod(region)), np.uint8)
    native: Any = cl._cl  # enqueue_copy does not take every type of image
    native._enqueue_read_image(queue, memory, (0, 0, 0), region, content)
    return content


def _check(check: Mapping[str, Any], number: int, data: Any, after: Mapping[int, Any]) -> int:
    """Looks at the values that differed, and returns how many still do."""
    dtype = np.dtype(check["dtype"])
    offsets, wanted = data[f"offsets{number}"], data[f"expected{number}"]
    places = offsets[:, None] + np.arange(dtype.itemsize)
    found = after[check["memory"]].take(places, mode="clip").view(dtype).ravel()
    with np.errstate(all="ignore"):
        gap = abs(found.astype(float) - wanted.astype(float))
        same = (found == wanted) | ((found != found) & (wanted != wanted))
        wrong = np.flatnonzero(~(same | ((gap > 0) & (gap <= data[f"allowed{number}"]))))
    print(f"{check['argument']}: {len(wrong)} of {len(wanted)} checked values differ")
    for index in wrong[:_SHOWN]:
        byte = offsets[index] - check["offset"]
        print(f"  at byte {byte}: {found[index]!s}, expected {wanted[index]!s}")
    return len(wrong)


def main() -> int:
    os.chdir(Path(__file__).parent)
    case = json.loads(Path("launch.json").read_bytes())
    print(case["finding"], end="\n\n", flush=True)
    context = cl.create_some_context()
    device = context.devices[0]
    print(f"On {device.name.strip()}, {device.platform.name} {device.driver_version}:", flush=True)
    # Each driver that was compared gets the source that it got then, with any workarounds.
    mine = [device.platform.name.strip(), device.driver_version.strip()]
    recipe = next((build for build in case["builds"] if build["driver"] == mine), case["builds"][0])
    os.environ.update(recipe["environment"])
    sources = [
        (Path(name).read_text("utf-8", "replace"), *rest) for name, *rest in recipe["sources"]
    ]
    program = build(context, sources, recipe["link_options"])
    print("It builds.", flush=True)
    if case["call"] is None:
        return 0
    with np.load("data.npz") as data:
        kernel, queue = cl.Kernel(program, case["call"]["kernel"]), cl.CommandQueue(context)
        memories = launch(queue, kernel, case["call"], lambda index: data[f"memory{index}"])
        after = {index: _read(queue, *memory) for index, memory in memories.items()}
        print("It runs.")
        return int(any([_check(check, n, data, after) for n, check in enumerate(case["checks"])]))


if __name__ == "__main__":
    sys.exit(main())
