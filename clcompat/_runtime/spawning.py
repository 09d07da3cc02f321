"""What the workers of multiprocessing take from their parent: install(), and none of its scopes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from .._config import nesting
from .._pyopencl.imports import after_import
from . import contexts

if TYPE_CHECKING:
    from .._config.layers import Layer

    Install = Callable[[tuple[Layer, ...]], None]


class _InstallOnUnpickle:
    """Part of a process's configuration, which a spawned worker unpickles before its task."""

    def __init__(self, install: Install) -> None:
        self._install = install

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        settings = contexts.state.installed
        return (_installed, (self._install, settings.own)) if settings else (dict, ())


def _installed(install: Install, layers: tuple[Layer, ...]) -> _InstallOnUnpickle:
    install(layers)
    return _InstallOnUnpickle(install)


@cache
def hand_on(install: Install) -> None:
    """Have each worker that is spawned while we are installed call this with our layers."""

    def add_to_configuration() -> None:
        process = import_module("multiprocessing.process").current_process()
        process._config["clcompat"] = _InstallOnUnpickle(install)

    after_import("multiprocessing.process", add_to_configuration)


@cache
def keep_scopes_from_workers() -> None:
    """Have each forked worker start outside any scope, as a spawned one and a thread do.

    A pool may be forked within a scope, and then serve tasks from anywhere.
    """

    def register() -> None:
        util = import_module("multiprocessing.util")
        util.register_after_fork(nesting, lambda _: nesting.variable.set(None))

    after_import("multiprocessing.util", register)
