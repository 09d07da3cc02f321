"""The event of the program learning that commands have ended, by waiting or by asking."""

from __future__ import annotations

from collections.abc import Callable, Sized
from typing import Any

import pyopencl

from .checks import require
from .patching import Function, original, wrap
from .table import WAITS

_STATUS = pyopencl.event_info.COMMAND_EXECUTION_STATUS
_MAY_BLOCK = (
    *("Event.wait", "wait_for_events", "CommandQueue.finish"),
    *("_enqueue_read_buffer", "_enqueue_read_buffer_rect", "_enqueue_read_image"),
    *("_enqueue_write_buffer", "_enqueue_write_buffer_rect", "_enqueue_write_image"),
    *("enqueue_map_buffer", "enqueue_map_image", "_enqueue_svm_memcpy", "_enqueue_svm_map"),
)


def after_waits(subscriber: Callable[[], None]) -> None:
    """Call the subscriber after each such call, before that returns. The subscriber may raise."""
    require(WAITS)

    def telling(plain: Function) -> Function:
        def wait(*args: Any, **kwargs: Any) -> Any:
            result = plain(*args, **kwargs)
            subscriber()
            return result

        return wait

    def telling_of_status(plain: Function) -> Function:
        def get_info(event: Any, param: Any) -> Any:
            answer = plain(event, param)
            if param == _STATUS:
                subscriber()
            return answer

        return get_info

    for name in _MAY_BLOCK:
        wrap(f"pyopencl._cl:{name}", telling)
    wrap("pyopencl._cl:Event.command_execution_status", telling)
    wrap("pyopencl._cl:Event.get_info", telling_of_status)


def around_waits(subscriber: Callable[[Callable[[], Any]], Any], pending: Sized) -> None:
    """While anything is pending, give the subscriber each call that blocks. It proceeds."""
    require(WAITS)

    def wrapper_for(plain: Function) -> Function:
        def wait(*args: Any, **kwargs: Any) -> Any:
            if pending and kwargs.get("is_blocking", True):
                return subscriber(lambda: plain(*args, **kwargs))
            return plain(*args, **kwargs)

        return wait

    for name in _MAY_BLOCK:
        wrap(f"pyopencl._cl:{name}", wrapper_for)


def status_of(event: Any) -> int:
    """The status of an event's command. No subscriber hears of the question."""
    return int(original("pyopencl._cl:Event.get_info")(event, _STATUS))
