"""Each launch with its arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._pyopencl import kernel_arguments
from ..._pyopencl.arguments import on_arguments
from ..._pyopencl.kernel_arguments import HISTORY, Argument, Handle
from ..._pyopencl.launch_arguments import Launch
from ..._pyopencl.launches import on_launch

_WATCH = "_clcompat_watch"


class Watch:
    """What is known of one kernel object."""

    __slots__ = ("tally",)

    def __init__(self) -> None:
        self.tally: Any = None  # once this is set, launches are only counted, in its first item


@dataclass(frozen=True)
class Call:
    queue: Any
    kernel: Any
    watch: Watch
    arguments: dict[int, Argument]
    global_size: Sequence[int]
    local_size: Sequence[int] | None
    offset: Sequence[int] | None
    wait_for: Sequence[Any]
    enqueue: Callable[[], Any]


def _watch(kernel: Any) -> Watch:
    watch = getattr(kernel, _WATCH, None) or Watch()
    setattr(kernel, _WATCH, watch)
    return watch


def _note_buffers(
    kernel: Any, indices: Sequence[int], values: Iterable[Any], are_numbers: bool
) -> None:
    """Once a kernel's launches are only counted, take its buffers for written as they are set."""
    if not are_numbers and _watch(kernel).tally is not None:
        for given in values:
            history = getattr(given, HISTORY, None)
            if history is not None and history.blank_from is not None:
                history.given_to_a_kernel()


def attach(observe: Callable[[Call], Any], on_queue: Callable[[Any], None]) -> None:
    """Follow launches. `observe` makes one and returns its event. `on_queue` gets each queue."""
    last_queue = None

    def is_wanted(queue: Any, kernel: Any) -> bool:
        nonlocal last_queue
        if queue is not last_queue:
            last_queue = queue
            on_queue(queue)
        tally = (getattr(kernel, _WATCH, None) or _watch(kernel)).tally
        if tally is None:
            return True
        tally[0] += 1
        return False

    kernel_arguments.follow(lambda kernel: True)
    on_arguments(_note_buffers)
    on_launch(partial(_observed, observe), is_wanted)


def _observed(observe: Callable[[Call], Any], launch: Launch, proceed: Callable[[], Any]) -> Any:
    try:
        total, group, offset = launch.sizes()
    except (TypeError, ValueError):  # pyopencl says what is wrong
        return proceed()
    if not all([*total, *(group or ())]):
        return proceed()
    kernel, arguments = launch.kernel, kernel_arguments.of(launch.kernel)
    events = [] if launch.wait_for is None else list(launch.wait_for)
    try:
        return observe(
            Call(
                launch.queue,
                kernel,
                _watch(kernel),
                arguments,
                total,
                group,
                offset,
                events,
                proceed,
            )
        )
    finally:
        for given in arguments.values():
            if isinstance(given, Handle) and given.history:
                given.history.given_to_a_kernel()
