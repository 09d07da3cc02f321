"""Keeps pyopencl's arrays from turning doubles into floats on a device that emulates them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from . import contexts

_DOUBLES = (np.dtype(np.float64), np.dtype(np.complex128))


class _DeviceWithDoubles:
    extensions = "cl_khr_fp64"


_QUEUE_WITH_DOUBLES = SimpleNamespace(device=_DeviceWithDoubles())


def _keeping_doubles(plain: Callable[..., Any], array: type[Any]) -> Callable[..., Any]:
    """A scalar is no reason: a float array times 0.1 stays float on such a device."""

    @wraps(plain)
    def result_type(obj1: Any, obj2: Any, queue: Any) -> Any:
        is_double = (isinstance(obj1, array) and obj1.dtype in _DOUBLES) or (
            isinstance(obj2, array) and obj2.dtype in _DOUBLES
        )
        is_ours = is_double and queue is not None and contexts.governing(queue.context)
        return plain(obj1, obj2, _QUEUE_WITH_DOUBLES if is_ours else queue)

    return result_type


def _with_result_type(plain: Callable[..., Any], operands: slice) -> Callable[..., Any]:
    @wraps(plain)
    def kernel(ctx: Any, dtype_out: Any, *dtypes: Any, **keywords: Any) -> Any:
        given = [dtype for dtype in dtypes[operands] if dtype is not None]
        if dtype_out is None and any(it in _DOUBLES for it in given) and contexts.governing(ctx):
            dtype_out = np.result_type(*given)
        return plain(ctx, dtype_out, *dtypes, **keywords)

    return kernel


def _patch_array(module: Any) -> None:
    module._get_truedivide_dtype = _keeping_doubles(module._get_truedivide_dtype, module.Array)
    module._get_common_dtype = common = _keeping_doubles(module._get_common_dtype, module.Array)
    module._get_broadcasted_binary_op_result.__defaults__ = (common,)
    if clmath := sys.modules.get("pyopencl.clmath"):
        vars(clmath)["_get_common_dtype"] = common


def _patch_reduction(module: Any) -> None:
    module.get_dot_kernel = _with_result_type(module.get_dot_kernel, slice(0, 2))
    module.get_subset_dot_kernel = _with_result_type(module.get_subset_dot_kernel, slice(1, 3))


_PATCHES = {"pyopencl.array": _patch_array, "pyopencl.reduction": _patch_reduction}


class _Finder:
    """Patches each module as it loads: to import them now would slow every program's start."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _PATCHES:
            return None
        others = (it.find_spec(name, path, target) for it in sys.meta_path if it is not self)
        if not (spec := next(filter(None, others), None)):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # a frozen application has one loader for all
                _PATCHES[name](module)

        loader.exec_module = execute_and_patch
        return spec


def attach() -> None:
    for name, patch in _PATCHES.items():
        if name in sys.modules:
            patch(sys.modules[name])
    sys.meta_path.insert(0, _Finder())
