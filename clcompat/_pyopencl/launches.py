"""The events of launching a kernel.

The wrappers spell out each argument, since passing them on with * adds 2% to every launch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence, Sized
from typing import TYPE_CHECKING, Any

import pyopencl

from .checks import require
from .patching import Function, wrap
from .table import LAUNCHES

if TYPE_CHECKING:
    from .launch_arguments import Launch

_ENQUEUE = "pyopencl._cl:enqueue_nd_range_kernel"  # every way of launching comes to it

# What the wrapper of on_refused_launch() calls. That wrapper is in place from our import on, so
# a name that the program has imported since then leads here too.
_beneath: Function


def on_launch(
    subscriber: Callable[[Launch, Callable[[], Any]], Any],
    wants: Callable[[Any, Any], bool],
    *,
    innermost: bool = False,
) -> None:
    """Give launches to the subscriber, which proceeds and returns the event.

    `wants` is asked first, with the queue and the kernel. It is the cheap way to pass one over.
    An `innermost` subscriber is next to the driver, so the others never see what it does.
    """
    global _beneath
    from .launch_arguments import Launch, repeatable

    def wrapper_for(plain: Function) -> Function:
        def enqueue_nd_range_kernel(
            queue: Any,
            kernel: Any,
            global_work_size: Any,
            local_work_size: Any,
            global_work_offset: Any = None,
            wait_for: Any = None,
            g_times_l: bool = False,
            allow_empty_ndrange: bool = False,
        ) -> Any:
            if not wants(queue, kernel):
                return plain(
                    queue,
                    kernel,
                    global_work_size,
                    local_work_size,
                    global_work_offset,
                    wait_for,
                    g_times_l,
                    allow_empty_ndrange,
                )
            sizes = global_work_size, local_work_size, global_work_offset
            launch = Launch(queue, kernel, *sizes, wait_for, g_times_l, allow_empty_ndrange)
            launch = repeatable(launch)
            return subscriber(launch, lambda: plain(*launch))

        return enqueue_nd_range_kernel

    require(LAUNCHES)
    if innermost:
        _beneath = wrapper_for(_beneath)
    else:
        wrap(_ENQUEUE, wrapper_for)


def on_narrow_launch(
    subscriber: Callable[[bool, Callable[[], Any]], Any],
    pending: Sized,
    may_get_width_one: Callable[[Sequence[int]], bool],
) -> None:
    """Give the subscriber each launch whose groups may have width 1, and all while any is pending.

    It is told which of the two holds, and proceeds and returns the event. `may_get_width_one`
    judges a global size without a local one. on_launch() would cost each launch a further call.
    """
    global _beneath
    require(LAUNCHES)
    plain = _beneath

    def enqueue_nd_range_kernel(
        queue: Any,
        kernel: Any,
        size: Any,
        local: Any,
        offset: Any,
        wait_for: Any,
        g_times_l: bool,
        allow_empty: bool,
    ) -> Any:
        try:
            is_narrow = local[0] == 1 if local is not None else may_get_width_one(size)
        except (TypeError, LookupError):  # an iterator, or what pyopencl raises its own error for
            is_narrow = True
        if not is_narrow and not pending:
            return plain(queue, kernel, size, local, offset, wait_for, g_times_l, allow_empty)
        given = queue, kernel, size, local, offset, wait_for, g_times_l, allow_empty
        return subscriber(is_narrow, lambda: plain(*given))

    _beneath = enqueue_nd_range_kernel


def on_launch_for_now(
    subscriber: Callable[[Any, Any, Callable[[], Any]], Any],
) -> Callable[[], None]:
    """Give the subscriber each launch's queue and kernel. It proceeds, and returns the event.

    Returns a function that ends this, and with it the cost to each launch.
    """
    global _beneath
    require(LAUNCHES)
    plain, is_over = _beneath, False

    def enqueue_nd_range_kernel(*given: Any) -> Any:
        return plain(*given) if is_over else subscriber(given[0], given[1], lambda: plain(*given))

    def stop() -> None:
        global _beneath
        nonlocal is_over
        is_over = True
        if _beneath is enqueue_nd_range_kernel:  # or else a later subscriber holds it
            _beneath = plain

    _beneath = enqueue_nd_range_kernel
    return stop


def enqueue_unwatched(launch: Launch) -> Any:
    """Make a launch that only the innermost subscribers see, in place of one of the user's."""
    return _beneath(*launch)


def on_refused_launch(subscriber: Callable[[Launch, pyopencl.Error], Any]) -> None:
    """Give the subscriber each launch that fails. It returns an event in its place, or raises.

    It returns None to leave the error as it is.
    """

    def wrapper_for(plain: Function) -> Function:
        global _beneath
        _beneath = plain

        def enqueue_nd_range_kernel(
            queue: Any,
            kernel: Any,
            global_work_size: Any,
            local_work_size: Any,
            global_work_offset: Any = None,
            wait_for: Any = None,
            g_times_l: bool = False,
            allow_empty_ndrange: bool = False,
        ) -> Any:
            try:
                return _beneath(
                    queue,
                    kernel,
                    global_work_size,
                    local_work_size,
                    global_work_offset,
                    wait_for,
                    g_times_l,
                    allow_empty_ndrange,
                )
            except pyopencl.Error as error:
                from .launch_arguments import Launch

                sizes = global_work_size, local_work_size, global_work_offset
                launch = Launch(queue, kernel, *sizes, wait_for, g_times_l, allow_empty_ndrange)
                if (event := subscriber(launch, error)) is None:
                    raise
                return event

        return enqueue_nd_range_kernel

    require(LAUNCHES)
    wrap(_ENQUEUE, wrapper_for)
