"""Keeps a kernel's last arguments from the user, if their names show that they are ours.

The driver gives the names, so this holds however the kernel was made, also from a binary.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import pyopencl

from .checks import require
from .patching import Function, exists, original, wrap
from .table import HIDING

_ATTRIBUTE = "_clcompat_arguments"
_OF_A_LAUNCH = "clcompat_hidden_"  # those that a launch supplies follow the twins of samplers
_SET_INVOKERS = "pyopencl._cl:Kernel._set_enqueue_and_set_args"

_names: set[str] = set()
_fallbacks: list[Callable[[Any], Sequence[str]]] = []


class Arguments(NamedTuple):
    """How a kernel's arguments divide."""

    visible: int
    hidden: tuple[str, ...]  # the names of those that follow


def hide(names: Collection[str], fallback: Callable[[Any], Sequence[str]] | None = None) -> None:
    """Hide the arguments whose names start with these, in every kernel that is made from now on.

    `fallback` gives those that a kernel has, where the driver has kept no names.
    """
    import_module("pyopencl.invoker")
    require(HIDING)
    if fallback:
        _fallbacks.append(fallback)
    is_wrapped = bool(_names)
    _names.update(names)
    if is_wrapped:
        return
    wrap("pyopencl._cl:Kernel.num_args", lambda _: _count_visible)
    wrap("pyopencl._cl:Kernel.get_info", _with_visible_count)
    wrap("pyopencl._cl:Kernel.get_arg_info", _past_hidden)
    wrap("pyopencl._cl:Kernel.set_arg", _past_hidden)
    if exists(_SET_INVOKERS):  # pyopencl 2024.2 makes its invokers in Python, from num_args
        wrap("pyopencl.invoker:generate_enqueue_and_set_args", _at_first_use)


def arguments_of(kernel: Any) -> Arguments:
    known: Arguments | None = getattr(kernel, _ATTRIBUTE, None)
    if known is None:
        known = _ask_driver(kernel)
        setattr(kernel, _ATTRIBUTE, known)
    return known


def set_hidden(kernel: Any, name: str, value: Any) -> None:
    """Set a hidden argument. No subscriber hears of it."""
    visible, hidden = arguments_of(kernel)
    original("pyopencl._cl:Kernel.set_arg")(kernel, visible + hidden.index(name), value)


def _ask_driver(kernel: Any) -> Arguments:
    visible = original("pyopencl._cl:Kernel.get_info")(kernel, pyopencl.kernel_info.NUM_ARGS)
    get_arg_info = original("pyopencl._cl:Kernel.get_arg_info")
    hidden: list[str] = []
    try:
        while visible:
            name = get_arg_info(kernel, visible - 1, pyopencl.kernel_arg_info.NAME)
            if not name.startswith(tuple(_names)):
                break
            hidden.insert(0, name)
            visible -= 1
    except pyopencl.Error:  # it has kept no names
        hidden = [name for fallback in _fallbacks for name in fallback(kernel)]
        hidden.sort(key=lambda name: name.startswith(_OF_A_LAUNCH))
        visible -= len(hidden)
    return Arguments(visible, tuple(hidden))


def _count_visible(kernel: Any) -> int:
    return arguments_of(kernel).visible


def _with_visible_count(plain: Function) -> Function:
    def get_info(kernel: Any, param_name: Any) -> Any:
        if param_name == pyopencl.kernel_info.NUM_ARGS:
            return _count_visible(kernel)
        return plain(kernel, param_name)

    return get_info


def _past_hidden(plain: Function) -> Function:
    """Move the index of a hidden argument past the end, so that the driver rejects it."""

    def with_index(kernel: Any, arg_index: Any, *args: Any, **kwargs: Any) -> Any:
        visible, hidden = arguments_of(kernel)
        if arg_index in range(visible, visible + len(hidden)):
            arg_index = visible + len(hidden)
        return plain(kernel, arg_index, *args, **kwargs)

    return with_index


def _at_first_use(plain: Function) -> Function:
    """Put off making the functions behind `kernel(...)` and set_args().

    A new Kernel asks for them with the driver's count of its arguments, and does not say who asks.
    """

    def generate(name: str, passed: int, total: int, arg_types: Any, *args: Any, **kw: Any) -> Any:
        if arg_types is not None:  # from set_arg_types(), which goes by num_args
            return plain(name, passed, total, arg_types, *args, **kw)

        def settle(kernel: Any) -> Any:
            count = _count_visible(kernel)
            invokers = plain(name, count, count, None, *args, **kw)
            original(_SET_INVOKERS)(kernel, *invokers)
            return invokers

        def enqueue(kernel: Any, *given: Any, **named: Any) -> Any:
            return settle(kernel)[0](kernel, *given, **named)

        def set_args(kernel: Any, *given: Any, **named: Any) -> Any:
            return settle(kernel)[1](kernel, *given, **named)

        return enqueue, set_args

    return generate
