"""The event of setting a kernel's arguments. pyopencl has four ways to do that."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .checks import require
from .patching import Function, wrap
from .table import ARGUMENTS

# It gets the kernel, the indices, their values, and whether those are all plain numbers.
Subscriber = Callable[[Any, Sequence[int], Iterable[Any], bool], None]

_NUMPY_CODES = {b"c": "b"}  # the other codes of the module struct are numpy's too


def on_arguments(subscriber: Subscriber, *, also_rejected: bool = False) -> None:
    """Tell the subscriber of each argument that is set, and on request of those that fail to be."""
    require(ARGUMENTS)

    def one(plain: Function) -> Function:
        def set_arg(kernel: Any, arg_index: int, arg: Any) -> None:
            try:
                plain(kernel, arg_index, arg)
            except Exception:
                if also_rejected:
                    subscriber(kernel, (arg_index,), (arg,), False)
                raise
            subscriber(kernel, (int(arg_index),), (arg,), False)

        return set_arg

    def several(stride: int, are_numbers: bool) -> Callable[[Function], Function]:
        """For a flat tuple, which has an index and a value for each, or a code between them."""

        def wrapper_for(plain: Function) -> Function:
            def set_several(kernel: Any, flat: tuple[Any, ...]) -> None:
                values = flat[1::2] if stride == 2 else map(packed, flat[1::3], flat[2::3])
                try:
                    plain(kernel, flat)
                except Exception:
                    if also_rejected:
                        subscriber(kernel, flat[::stride], values, are_numbers)
                    raise
                subscriber(kernel, flat[::stride], values, are_numbers)

            return set_several

        return wrapper_for

    wrap("pyopencl._cl:Kernel.set_arg", one)
    wrap("pyopencl._cl:Kernel._set_arg_multi", several(2, are_numbers=False))
    wrap("pyopencl._cl:Kernel._set_arg_buf_multi", several(2, are_numbers=True))
    wrap("pyopencl._cl:Kernel._set_arg_buf_pack_multi", several(3, are_numbers=True))


def packed(code: bytes, number: Any) -> Any:
    """The number in the type that pyopencl packs it as."""
    with np.errstate(all="ignore"):
        return np.array(number).astype(_NUMPY_CODES.get(code, code.decode()))
