"""Making a recorded launch again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl
from numpy.typing import NDArray

from ...._runtime import launch_errors
from ...._runtime.launch_errors import Reason
from ..recording.archive import Archive, Bytes, Launch
from . import standalone
from .elements import Dtype, leaves, pixel_of

# As a float it is finite, so that a kernel may multiply it by zero.
FILLER = 0x5A
# By what fraction shake() changes a float of each size. It is 2048 times a float's last place.
_SHAKES = {2: 2.0**-4, 4: 2.0**-12, 8: 2.0**-40}


def inputs(archive: Archive, launch: Launch, *, filled: bool) -> list[Bytes]:
    """The memory before the launch. With `filled`, what nothing had written has other bytes."""
    contents = archive.load(launch.before)
    if filled:
        for index, start in launch.unwritten.items():
            contents[index][start:] = FILLER
    return contents


@dataclass(frozen=True)
class Shake:
    """A change to the last digits of each float."""

    dtypes: Sequence[Dtype | None]  # of the arguments
    seed: int  # an even one makes them smaller and an odd one larger, for each side of a threshold
    is_slight: bool  # by a few units in the last place
    spares_scalars: bool  # these may be flags or counts
    spares_whole_numbers: bool  # and so may these


def _floats(content: Bytes, dtype: Dtype) -> list[NDArray[Any]]:
    """Views of the floats. A union counts only if it has floats alone, as a complex number has."""
    each = leaves(content[: content.size - content.size % dtype.itemsize], dtype)
    of_unions = {leaf.values.dtype for leaf in each if leaf.rivals}
    by_start = {leaf.start: leaf.values for leaf in each if not leaf.rivals or len(of_unions) == 1}
    return [values for values in by_start.values() if values.dtype.kind == "f"]


def _shake_floats(values: NDArray[Any], how: Shake, random: np.random.Generator) -> None:
    limits, amounts = np.finfo(values.dtype), random.random(values.shape)
    steps = (1 + 3 * amounts) * limits.eps if how.is_slight else _SHAKES[values.itemsize] * amounts
    with np.errstate(all="ignore"):
        # The bits of an integer that is kept among floats make no normal number.
        chosen = (abs(values) >= limits.tiny) & (abs(values) < limits.max / 2)
        if how.spares_whole_numbers:
            chosen &= values != np.rint(values)
        np.copyto(values, values * (1 - (-1) ** how.seed * steps), "same_kind", chosen)


def shake(call: Mapping[str, Any], contents: Sequence[Bytes], how: Shake) -> dict[str, Any]:
    """Change the floats in the contents, and return a copy of the call with its own changed."""
    random = np.random.default_rng(how.seed)
    arguments = [dict(argument) for argument in call["arguments"]]
    done = set()
    for argument, declared in zip(arguments, how.dtypes, strict=True):
        if argument["kind"] == "value" and not how.spares_scalars:
            content = np.frombuffer(bytearray.fromhex(argument["bytes"]), np.uint8)
        elif "memory" in argument and (argument["memory"], argument["offset"]) not in done:
            done.add((argument["memory"], argument["offset"]))
            content = contents[argument["memory"]][argument["offset"] :][: argument["size"]]
        else:
            continue
        dtype = pixel_of(argument)[0] if argument["kind"] == "image" else declared
        if dtype is None:
            continue
        for values in _floats(content, dtype):
            _shake_floats(values, how, random)
        if argument["kind"] == "value":
            argument["bytes"] = content.tobytes().hex()
    return {**call, "arguments": arguments}


def _beyond_limits(context: Any, kernel: Any, call: Mapping[str, Any]) -> Iterator[Reason]:
    device, arguments = context.devices[0], call["arguments"]
    local = sum(argument["size"] for argument in arguments if argument["kind"] == "local")
    of_group = list(launch_errors.of_group(kernel, device, call["global"], call["local"]))
    yield from of_group or launch_errors.of_heavy_kernel(kernel, device, call["local"])
    yield from launch_errors.of_local_memory(kernel, device, local)
    for argument in arguments:
        if argument["kind"] == "image":
            form = pyopencl.ImageFormat(argument["order"], argument["channels"])
            yield from launch_errors.of_image(context, argument["access"], form, argument["type"])
        if "memory" in argument and argument["size"] > device.max_mem_alloc_size:
            most = device.max_mem_alloc_size
            yield Reason(
                f"a buffer has {argument['size']} bytes, and this device allows {most}", "memory"
            )


def limits(queue: Any, program: Any, call: Mapping[str, Any]) -> list[Reason]:
    try:
        kernel = pyopencl.Kernel(program, call["kernel"])
    except pyopencl.Error:
        return [Reason("the program has no such kernel on this device", "extensions")]
    with suppress(pyopencl.Error):
        return list(dict.fromkeys(_beyond_limits(queue.context, kernel, call)))
    return []


def run(queue: Any, program: Any, call: Mapping[str, Any], contents: Sequence[Any]) -> list[Bytes]:
    return standalone.launch(queue, pyopencl.Kernel(program, call["kernel"]), call, contents)
