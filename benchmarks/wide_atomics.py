"""A million emulated 64-bit atomics against the hardware's, which must give the same numbers."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import clcompat

from . import sources, table
from .sampling import Sampler, alternate, seconds

_COUNT, _GROUP = 2**20, 256
_ID, _UNLISTED = "emulate-64-bit-atomics", "unlisted-64-bit-atomics"
# The label, the macro that chooses the kernel, and how many numbers it changes.
_ROWS = (
    ("add, result unused, 1 number", "UNUSED", 1),
    ("add, result used, 65,536 numbers", "USED", 2**16),
    ("add, result used, 256 numbers", "USED", 256),
    ("add, result used, local memory", "LOCAL", 1),
    ("max, 1 number", "MAXIMUM", 1),
    ("sum of doubles by compare-and-swap, 65,536 numbers", "DOUBLES", 2**16),
    ("add, result used, 1 number", "USED", 1),
)


def _times(queue: Any, macro: str, numbers: int, results: list[Any]) -> Sampler:
    with warnings.catch_warnings(action="ignore"):
        program = clcompat.Program(queue.context, sources.read("wide_atomics"))
        kernel = program.build([f"-D{macro}"]).k
    host = np.zeros(_COUNT, np.uint64)
    sums, out = (clcompat.Buffer(queue.context, 0, host.nbytes) for _ in "ab")

    def run() -> None:
        kernel(queue, (_COUNT,), (_GROUP,), sums, out, np.uint32(numbers - 1)).wait()

    while True:
        clcompat.enqueue_copy(queue, sums, np.zeros_like(host))
        taken = seconds(run)
        clcompat.enqueue_copy(queue, host, sums)
        results.append(host.copy())
        yield {"run": taken}


def rows(device: Any, effort: float) -> Iterator[str]:
    """On llvmpipe the baseline is its unlisted atomics."""
    queues = []
    for layer in ({}, {"enable": [_ID], "disable": [_UNLISTED]}):
        context = clcompat.Context([device])
        clcompat.configure(context, layer)
        queues.append(clcompat.CommandQueue(context))
    for label, macro, numbers in _ROWS:
        results: list[Any] = []
        own, ours = (partial(_times, queue, macro, numbers, results) for queue in queues)
        pair = alternate(own, ours, 3 * effort)["run"]
        assert all(np.array_equal(results[0], each) for each in results), f"{label}: they disagree"
        yield table.ratio(f"64-bit atomics: {label}", pair)
