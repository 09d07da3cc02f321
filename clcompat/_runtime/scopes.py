"""`using()`: configuration for the builds of one block, in one thread or task."""

from __future__ import annotations

import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from contextvars import Token
from functools import lru_cache, wraps
from types import FrameType, coroutine
from typing import Any, NamedTuple, TypeVar, cast

from .._catalogue.keys import KEYS
from .._config import nesting
from .._config.layers import Layer
from .._config.nesting import Block, Nest
from .._pyopencl import memoised
from .._system.errors import ConfigError
from . import contexts, spawning

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class _Entered(NamedTuple):
    frame: FrameType  # of the code that entered the scope
    token: Token[Nest | None]  # only the thread or task that entered can use it
    task: object


class Scope:
    """A layer of configuration to enter. Any number of threads and tasks may be in it at once."""

    def __init__(self, layer: Layer) -> None:
        layer.table.allow(*KEYS)
        self._layer = layer
        self._open: dict[Block, _Entered] = {}

    def __repr__(self) -> str:
        return f"<Scope: sets {', '.join(self._layer.table.data) or 'nothing'}>"

    def __enter__(self) -> None:
        nest = self._within(nesting.current())
        self._open[nest.blocks[-1]] = _Entered(
            _users_frame(), _switch(nest), nesting.running_task()
        )

    def __exit__(self, *error: object) -> None:
        # Generators that hold a block open may leave in any order, and Python may close one in
        # any thread or task. So this is no plain reset.
        nest = nesting.current()
        block = self._block_that_ends(_users_frame(), nest)
        if block is None:
            return
        entered = self._open.pop(block)
        try:
            nesting.variable.reset(entered.token)
        except ValueError:
            block.abandon(entered.task)
        _switch(nest.without([block]) if nest else None)

    def _block_that_ends(self, frame: FrameType, nest: Nest | None) -> Block | None:
        """The last block that this frame entered, or else the innermost that the caller is in."""
        for block, entered in reversed(self._open.copy().items()):
            if entered.frame is frame:
                return block
        open_here = nest.blocks if nest else ()
        return next((block for block in reversed(open_here) if block in self._open), None)

    def _within(self, outer: Nest | None) -> Nest:
        nest = Nest([*(outer.blocks if outer else ()), Block(self._layer)])
        with contexts.state.lock:
            memoised.attach()
        _prepare(nest.layers)
        return nest

    def __call__(self, function: F) -> F:
        """Decorate a function. A generator is in the scope only while it runs."""
        if isinstance(function, staticmethod | classmethod):
            return cast(F, type(function)(self(function.__func__)))
        if inspect.isclass(function) or not callable(function):
            raise TypeError(f"using() decorates functions and methods, not {function!r}.")

        def nest() -> Nest:
            return self._within(nesting.current())

        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                return _followed(function(*args, **kwargs), nesting.current())

        wrapper: Function = plain
        if inspect.iscoroutinefunction(function):
            wrapper = _awaited(function, nest)
        elif inspect.isgeneratorfunction(function):
            wrapper = _generator(function, nest)
        elif inspect.isasyncgenfunction(function):
            wrapper = _async_generator(function, nest)
        return cast(F, wraps(function)(wrapper))


def _users_frame() -> FrameType:
    """The frame with the `with` statement, also behind an ExitStack or another context manager."""
    frame = sys._getframe(2)
    while frame.f_back and _only_hands_on(frame):
        frame = frame.f_back
    return frame


def _only_hands_on(frame: FrameType) -> bool:
    is_method = frame.f_code.co_name in ("__enter__", "__exit__", "__aenter__", "__aexit__")
    return is_method or frame.f_globals.get("__name__") == "contextlib"


def _switch(nest: Nest | None) -> Token[Nest | None]:
    """Make these the caller's scopes."""
    memoised.forget_unaware()
    return nesting.variable.set(nest)


def _followed(result: Any, nest: Nest | None) -> Any:
    """Keep a result in the scopes, if another decorator hid that its body runs only later."""
    if inspect.iscoroutine(result) and inspect.getcoroutinestate(result) == inspect.CORO_CREATED:
        return _awaited(lambda: result, lambda: nest)()
    if inspect.isgenerator(result) and inspect.getgeneratorstate(result) == inspect.GEN_CREATED:
        return _generator(lambda: result, lambda: nest)()
    if inspect.isasyncgen(result):
        return _async_generator(lambda: result, lambda: nest)()
    if type(result).__module__ == "contextlib" and hasattr(result, "gen"):  # @contextmanager
        result.gen = _followed(result.gen, nest)
    return result


def _awaited(function: Function, nest: Callable[[], Nest | None]) -> Function:
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await _Steps(nest()).run(function(*args, **kwargs))

    return awaited


def _generator(function: Function, nest: Callable[[], Nest | None]) -> Function:
    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from _Steps(nest()).run(function(*args, **kwargs)))

    return generator


def _async_generator(function: Function, nest: Callable[[], Nest | None]) -> Function:
    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        steps, inner = _Steps(nest()), function(*args, **kwargs)
        step = inner.asend(None)
        while True:
            try:
                item = await steps.run(step)
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield item))
            except BaseException as error:
                step = inner.athrow(error)

    return async_generator


class _Steps:
    """The scopes of a generator or coroutine, which are put aside whenever it pauses."""

    def __init__(self, nest: Nest | None) -> None:
        self._nest = nest

    @coroutine
    def run(self, inner: Any) -> Generator[Any, Any, Any]:
        resume, given = inner.send, None
        while True:
            callers = nesting.variable.get()
            _switch(self._nest)
            try:
                item = resume(given)
            except StopIteration as stop:
                return stop.value
            finally:
                self._nest = nesting.current()
                _switch(callers)
            try:
                resume, given = inner.send, (yield item)
            except BaseException as error:
                resume, given = inner.throw, error


@lru_cache(maxsize=128)
def _prepare(layers: tuple[Layer, ...]) -> None:
    """Raise for a mistake in the layers. They may name a workaround that some contexts lack."""
    spawning.keep_scopes_from_workers()
    nest = Nest(map(Block, layers))
    try:
        contexts.heed(nest.over(contexts.state.installed))
    except ConfigError:
        for entry in list(contexts.state.entries.values()):
            with suppress(ConfigError):
                if entry.settings and not entry.settings.plain:
                    contexts.heed(nest.over(entry.settings))
                    return
        raise
