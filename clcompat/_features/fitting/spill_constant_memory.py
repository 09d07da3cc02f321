"""Moves a kernel's constant arguments to global memory, and the tables that do not fit too."""

from __future__ import annotations

from typing import NamedTuple

from ..._analysis import memory_use
from ..._analysis.calls import CallGraph
from ..._analysis.evaluation import is_evaluated
from ..._analysis.fit import Fit
from ..._analysis.target import Target
from ..._analysis.uses import names_of
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.declarations import Declarations
from ..._passes.editing.initialisers import is_run
from ..._passes.editing.parameters import Storage, pass_down
from . import moving, tables
from .isolate_kernel import add_parameters, kernel_of, only_reached

_TABLES = Storage([], "__global uchar *clcompat_tables", "clcompat_tables")


class Spill(NamedTuple):
    """The kernel gets a buffer with the tables after its own arguments, unless there are none."""

    unit: Unit
    tables: bytes = b""
    has_moved: bool = False


def spill_constant_memory(unit: Unit, target: Target) -> Unit:
    return spill(unit, target).unit


def spill(unit: Unit, target: Target) -> Spill:
    fit = target.fit
    if not fit or fit.constant_room is None:
        return Spill(unit)
    unit = moving.without_choices_by_space(only_reached(unit, fit), target)
    used = memory_use.of_kernels(unit)[kernel_of(unit, fit)].constant_variables
    sizes = {table: memory_use.size_of(unit, table) for table in used}
    movable = {table: size for table, size in sizes.items() if _obstacle(unit, table) is None}
    room = fit.constant_room - sum(sizes.values()) + sum(movable.values())
    if room < 0:
        for table in sorted(sizes.keys() - movable.keys(), key=sizes.__getitem__, reverse=True):
            raise _obstacle(unit, table) or AssertionError(table)
    some = _moved(unit, fit, moving.beyond(room, movable), used)
    if followed := moving.with_pointers_following(some.unit, target, "constant"):
        return some._replace(unit=followed)
    for table in used:
        if obstacle := _obstacle(unit, table):
            raise obstacle
    every = _moved(unit, fit, list(used), used)
    return every._replace(unit=moving.with_all_global(every.unit, "constant"))


def _obstacle(unit: Unit, table: Symbol) -> Unsound | None:
    """Why a table must stay in constant memory, if it must."""
    if moving.holds_pointers(table):
        return Unsound(unit.token(table.mentions[0]), f"{table.name} holds pointers. Keep indices.")
    for name in names_of(table):
        if is_evaluated(unit, name) and not _is_in_running_code(unit, name):
            return Unsound(unit.token(name), f"this needs {table.name} before the kernel runs.")
    return None


def _is_in_running_code(unit: Unit, name: tree.Name) -> bool:
    """Whether it is outside all that the compiler must work out."""
    inner: tree.Node = name
    for holder in unit.above(name):
        if isinstance(
            holder, tree.Dimension | tree.Enumerator | tree.Attribute | tree.StaticAssert
        ):
            return False
        if isinstance(holder, tree.Labelled) and inner in holder.cases:
            return False
        inner = holder
    return is_run(unit, name)


def _moved(unit: Unit, fit: Fit, going: list[Symbol], used: tuple[Symbol, ...]) -> Spill:
    changes, kernel = Changes(unit), kernel_of(unit, fit)
    declarations = Declarations(changes)
    content = bytearray()
    for table in going:
        moving.move_variable(declarations, table, f"{_TABLES.name} + {len(content)}")
        content += tables.bytes_of(unit, table)
        content += bytes(moving.aligned(len(content)) - len(content))
    for table in unit.symbols:  # a compiler may count those too that only other kernels used
        is_table = table.storage.space == "constant" and isinstance(table.type, types.Array)
        if is_table and table not in used and table.definition and not table.declarations[1:]:
            if not any(is_evaluated(unit, name) for name in names_of(table)):
                moving.move_variable(declarations, table, "0")
    declarations.finish()
    arguments = moving.parameters_in(kernel, "constant")
    for index in arguments:
        name = f"clcompat_constants{index}"
        moving.move_parameter(changes, kernel, index, f"__global void *{name}", name)
    if going:
        names = [name for table in going for name in names_of(table)]
        users = {
            function: [_TABLES]
            for function, definition in unit.definitions.items()
            if any(definition.start <= name.start < definition.end for name in names)
        }
        pass_down(changes, CallGraph(unit), users, separate=False)
        add_parameters(changes, kernel, _TABLES.parameter)
    return Spill(changes.result(), bytes(content), bool(going or arguments))
