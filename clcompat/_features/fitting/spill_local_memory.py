"""Moves the local memory that does not fit to a buffer, which has a slice for each real group."""

from __future__ import annotations

from typing import NamedTuple

from ..._analysis.calls import built_in_name
from ..._analysis.fit import Fit
from ..._analysis.target import Target
from ..._engine.parsing import whole
from ..._language import layout, tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.declarations import Declarations
from . import moving
from .copies import copy_by_loops
from .isolate_kernel import add_parameters, kernel_of, only_reached
from .work_items import SLICE, STRIDE

_FENCES = (
    *("barrier", "work_group_barrier", "atomic_work_item_fence"),
    *("mem_fence", "read_mem_fence", "write_mem_fence"),
)
_WIDEST_POINTER = 8


class Spill(NamedTuple):
    """The kernel gets the buffer and the size of a slice after its own arguments, if it spills."""

    unit: Unit
    declared_bytes: int = 0  # the start of each slice, which the kernel's variables take
    arguments: tuple[int, ...] = ()  # each of these now takes its offset in the slice, as a ulong


def spill_local_memory(unit: Unit, target: Target) -> Unit:
    return spill(unit, target).unit


def spill(unit: Unit, target: Target) -> Spill:
    fit = target.fit
    if not fit or fit.local_room is None:
        return Spill(unit)
    reached = only_reached(unit, fit)
    if not fit.local_arguments and not moving.beyond(fit.local_room, _sizes(reached)):
        return Spill(reached)
    unit = moving.without_choices_by_space(whole(copy_by_loops(reached)), target)
    sizes = _sizes(unit)
    going = moving.beyond(fit.local_room, sizes)
    if not any(map(moving.holds_pointers, going)):
        some = _moved(
            unit, fit, {variable: sizes[variable] for variable in going}, fit.local_arguments
        )
        if followed := moving.with_pointers_following(some.unit, target, "local"):
            return some._replace(unit=followed)
    every = _moved(unit, fit, sizes, tuple(moving.parameters_in(kernel_of(unit, fit), "local")))
    return every._replace(unit=moving.with_all_global(every.unit, "local"))


def _sizes(unit: Unit) -> dict[Symbol, int]:
    return {
        symbol: _most_bytes(unit, symbol, symbol.type)
        for symbol in unit.symbols
        if symbol.kind == "variable" and symbol.storage.space == "local"
    }


def _most_bytes(unit: Unit, variable: Symbol, type_: types.Type) -> int:
    """The size of a type, or a bound on it where that depends on the device."""
    if known := layout.of(type_, unit.dialect):
        return known.size
    match type_:
        case types.Pointer():
            return _WIDEST_POINTER
        case types.Array(length=int(length)):
            return length * _most_bytes(unit, variable, type_.element)
        case types.Record(fields=list(fields), alignment=1):
            sizes = [_most_bytes(unit, variable, field.type) for field in fields]
            widest = min(1 << max(sizes, default=1).bit_length(), moving.ALIGNMENT)
            return sum(size + widest for size in sizes)
    reason = f"we cannot tell the size of {variable.name}. Give it a plain type and length."
    raise Unsound(unit.token(variable.mentions[0]), reason)


def _moved(unit: Unit, fit: Fit, sizes: dict[Symbol, int], arguments: tuple[int, ...]) -> Spill:
    changes, kernel = Changes(unit), kernel_of(unit, fit)
    declarations = Declarations(changes)
    offset = 0
    for variable, size in sizes.items():
        if variable.owner is not kernel or (variable.alignment or 0) > moving.ALIGNMENT:
            reason = f"declare {variable.name} in the kernel, with an alignment of at most 128."
            raise Unsound(unit.token(variable.mentions[0]), reason)
        moving.move_variable(declarations, variable, f"{SLICE} + {offset}")
        offset += moving.aligned(size)
    declarations.finish()
    for index in arguments:
        name = f"clcompat_offset{index}"
        moving.move_parameter(changes, kernel, index, f"ulong {name}", f"{SLICE} + {name}")
    add_parameters(changes, kernel, f"__global uchar *{SLICE}, ulong {STRIDE}")
    for call in unit.every(tree.Call):
        if built_in_name(call) in _FENCES and call.arguments:
            changes.wrap(call.arguments[0], "CLK_GLOBAL_MEM_FENCE | (", ")")
    return Spill(changes.result(), offset, arguments)
