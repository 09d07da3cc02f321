"""How much local and constant memory a launch takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyopencl

from ..._analysis import memory_use
from ..._analysis.memory_use import MemoryUse
from ..._pyopencl import programs
from ..._pyopencl.arguments import on_arguments
from ..._pyopencl.errors import native
from ..._pyopencl.launch_arguments import local_memory_of
from ..._pyopencl.patching import Function, wrap
from ..._pyopencl.programs import Link, Proceed
from ..._runtime import records
from ..._runtime.records import LastBuild
from . import reading

_SIZES = "_clcompat_argument_sizes"
_SVM: Any = getattr(native, "SVMPointer", ())  # not on macOS


class _Size(NamedTuple):
    """All that is kept of an argument."""

    nbytes: int
    is_local: bool


class _Sources:
    """The builds that a program came from: its own, or those of the units that were linked."""

    def __init__(self, builds: Sequence[LastBuild]) -> None:
        self._builds = builds
        self._uses: dict[str, MemoryUse] | None = None

    def use_of(self, kernel: Any, context: pyopencl.Context) -> MemoryUse | None:
        if self._uses is None:
            uses = {}
            for last in self._builds:
                text, words = last.recipe.source, last.recipe.options
                if unit := reading.read(context, last.devices[0], text, words, last.headers or {}):
                    for symbol, use in memory_use.of_kernels(unit).items():
                        uses[symbol.name] = use
            self._uses = uses
        return self._uses.get(kernel.function_name)


def attach() -> None:
    on_arguments(_note_sizes)
    programs.on_link(_link)
    wrap("pyopencl._cl:Kernel.clone", _with_sizes)


def _sizes_of(kernel: Any) -> dict[int, _Size]:
    sizes: dict[int, _Size] = vars(kernel).setdefault(_SIZES, {})
    return sizes


def _note_sizes(kernel: Any, indices: Sequence[int], values: Iterable[Any], _: bool) -> None:
    sizes = _sizes_of(kernel)
    for index, value in zip(indices, values, strict=True):
        if isinstance(value, native.LocalMemory):
            sizes[index] = _Size(value.size, is_local=True)
        elif isinstance(value, native.MemoryObjectHolder):
            sizes[index] = _Size(value.get_info(pyopencl.mem_info.SIZE), is_local=False)
        elif isinstance(value, _SVM):
            sizes[index] = _Size(value.size or 0, is_local=False)
        else:
            sizes.pop(index, None)


def _with_sizes(plain: Function) -> Function:
    def clone(kernel: Any) -> Any:
        twin = plain(kernel)
        _sizes_of(twin).update(_sizes_of(kernel))
        return twin

    return clone


def _link(call: Link, proceed: Proceed) -> Any:
    linked = proceed()
    if record := records.of(linked):
        builds = map(records.last_build, call.programs)
        record.attach(_Sources([last for last in builds if last]))
    return linked


def _declared(kernel: Any, context: pyopencl.Context) -> MemoryUse | None:
    """What the kernel's source says. None if we have no source, or cannot read it."""
    record = records.of_kernel(kernel)
    if not record or not record.last:
        return None
    sources = record.attached(_Sources)
    if sources is None:
        sources = _Sources([record.last])
        record.attach(sources)
    return sources.use_of(kernel, context)


def exceeds_local(queue: Any, kernel: Any, room: int) -> bool:
    """Whether the kernel, with its present arguments, needs more local memory than this."""
    passed = sum(size.nbytes for size in _sizes_of(kernel).values() if size.is_local)
    reported = local_memory_of(kernel, queue.device)
    if reported + passed <= room:
        return False
    # rusticl 22 reports twice what is declared, and leaves out the arguments.
    if use := _declared(kernel, queue.context):
        return min(use.local_bytes, reported) + passed > room
    return max(reported, passed) > room


def exceeds_constant(queue: Any, kernel: Any, room: int | None, most: int | None) -> bool:
    """Whether the kernel has more constant arguments than `most`, or a buffer above `room`.

    Its tables count together, as one buffer. A limit of None is not enforced.
    """
    use = _declared(kernel, queue.context)
    positions = use.constant_parameters if use else _ask_for_constant_parameters(kernel)
    if most is not None and len(positions) > most:
        return True
    sizes = _sizes_of(kernel)
    buffers = [sizes[position].nbytes for position in positions if position in sizes]
    return room is not None and max([use.constant_bytes if use else 0, *buffers]) > room


def _ask_for_constant_parameters(kernel: Any) -> Sequence[int]:
    query = pyopencl.kernel_arg_info.ADDRESS_QUALIFIER
    constant = pyopencl.kernel_arg_address_qualifier.CONSTANT
    try:
        spaces = [kernel.get_arg_info(index, query) for index in range(kernel.num_args)]
    except pyopencl.Error:  # the driver has kept no such facts
        return ()
    return [position for position, space in enumerate(spaces) if space == constant]
