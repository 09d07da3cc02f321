"""Taking samples of two things in turn, so that a change in the machine's load hits both."""

from __future__ import annotations

import math
import multiprocessing
import statistics
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

Sample = dict[str, float]
Sampler = Generator[Sample, None, None]
Medians = dict[str, tuple[float, float]]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def alternate(
    baseline: Callable[[], Sampler],
    ours: Callable[[], Sampler],
    rounds: float,
    restarts: float = 1,
    warm_up: int = 1,
) -> Medians:
    """Both medians of each figure. Restarts even out where a process's memory happens to lie."""
    taken: tuple[list[Sample], list[Sample]] = [], []
    for restart in range(math.ceil(restarts)):
        with closing(baseline()) as first, closing(ours()) as second:
            for number in range(warm_up + math.ceil(rounds)):
                turns = list(zip((first, second), taken, strict=True))
                for sampler, samples in turns[:: -1 if (number + restart) % 2 else 1]:
                    sample = next(sampler)
                    samples += [sample] if number >= warm_up else []
    return {name: (_median(taken[0], name), _median(taken[1], name)) for name in taken[0][0]}


def _median(samples: Sequence[Sample], name: str) -> float:
    return statistics.median(sample[name] for sample in samples)


def apart(measure: Callable[..., Iterator[Sample]], module: str, *arguments: object) -> Sampler:
    """Run `measure(module, *arguments)` in a new process, so pyopencl's never loads clcompat."""
    near, far = multiprocessing.Pipe()
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_serve, args=(far, measure, module, arguments))
    process.start()
    far.close()
    try:
        while True:
            near.send(True)
            yield near.recv()
    finally:
        near.send(False)
        process.join()


def _serve(pipe: Connection, measure: Any, module: str, arguments: Sequence[object]) -> None:
    samples = measure(import_module(module), *arguments)
    while pipe.recv():
        pipe.send(next(samples))


def both(
    measure: Callable[..., Iterator[Sample]], *arguments: object
) -> tuple[Callable[[], Sampler], Callable[[], Sampler]]:
    return (
        lambda: apart(measure, "pyopencl", *arguments),
        lambda: apart(measure, "clcompat", *arguments),
    )
