"""Making a recorded launch again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl
from numpy.typing import NDArray

from ...._runtime import launch_errors
from ...._runtime.launch_errors import Reason
from ..recording import snapshots
from ..recording.contents import Bytes
from . import standalone
from .elements import Dtype, leaves, pixel_of
from .numbers import bits, kept, widened
from .parts import BLOCK

# By what fraction shake() changes a float of each size. It is 2048 times a float's last place.
_SHAKES = {2: 2.0**-4, 4: 2.0**-12, 8: 2.0**-40}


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
    """Change the floats in place, a block at a time."""
    row = values.size // max(1, len(values))
    if row > BLOCK:
        for inner in values:
            _shake_floats(inner, how, random)
    elif row:
        for first in range(0, len(values), BLOCK // row):
            _shake_block(values[first : first + BLOCK // row], how, random)


def _shake_block(values: NDArray[Any], how: Shake, random: np.random.Generator) -> None:
    limits, amounts = np.finfo(values.dtype), random.random(values.shape)
    own = np.ascontiguousarray(values)
    wide = widened(own)
    with np.errstate(all="ignore"):
        # The bits of an integer that is kept among floats make no normal number.
        sizes = abs(wide)
        chosen = (sizes >= float(limits.tiny)) & (sizes < float(limits.max) / 2)
        if how.spares_whole_numbers:
            chosen &= wide != np.rint(wide)
        if not chosen.any():
            return
        eps = float(limits.eps)
        steps = (1 + 3 * amounts) * eps if how.is_slight else _SHAKES[values.itemsize] * amounts
        shaken = (wide * (1 + steps if how.seed % 2 else 1 - steps)).astype(values.dtype)
    if chosen.all():
        values[...] = shaken
    else:
        bits(values)[...] = bits(kept(shaken, chosen)) | bits(kept(own, ~chosen))


def _dtype(argument: Mapping[str, Any], declared: Dtype | None) -> Dtype | None:
    return pixel_of(argument)[0] if argument["kind"] == "image" else declared


def kinds_with_floats(call: Mapping[str, Any], dtypes: Sequence[Dtype | None]) -> set[str]:
    """The kinds of argument, such as "value" and "buffer", in which shake() would find floats."""
    kinds = set()
    for argument, declared in zip(call["arguments"], dtypes, strict=True):
        dtype = _dtype(argument, declared)
        if dtype is not None and _floats(np.zeros(dtype.itemsize, np.uint8), dtype):
            kinds.add(argument["kind"])
    return kinds


def shake(call: Mapping[str, Any], contents: Mapping[int, Bytes], how: Shake) -> dict[str, Any]:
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
        if (dtype := _dtype(argument, declared)) is None:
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


def run(
    queue: Any, program: Any, call: Mapping[str, Any], content_of: Callable[[int], Any]
) -> list[snapshots.Memory]:
    """Make the launch, and return its memory, which is still on the device."""
    made = standalone.launch(queue, pyopencl.Kernel(program, call["kernel"]), call, content_of)
    sizes = {argument.get("memory"): argument.get("size", 0) for argument in call["arguments"]}
    return [
        snapshots.Memory(memory, 0, sizes[index] if region else memory.size, region)
        for index, (memory, region) in sorted(made.items())
    ]
