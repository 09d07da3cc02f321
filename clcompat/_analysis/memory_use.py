"""The local and constant memory that a kernel declares or reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .._language import layout, tree, types
from .._language.symbols import Symbol
from .._language.unit import Unit
from .calls import callees_of
from .graphs import post_order


class MemoryUse(NamedTuple):
    """What a kernel needs whatever its arguments are.

    The sizes are the least that it can take as it is written. They leave out a variable that
    nothing mentions or whose size we cannot tell, and any padding between variables.
    """

    local_variables: tuple[Symbol, ...]
    local_bytes: int
    constant_variables: tuple[Symbol, ...]
    constant_bytes: int
    constant_parameters: tuple[int, ...]  # the positions of its pointers to constant memory


def of_kernels(unit: Unit) -> dict[Symbol, MemoryUse]:
    """The use of each kernel that the unit defines."""
    mentioned = _mentions(unit)
    return {
        kernel: _of_kernel(unit, kernel, post_order([kernel], mentioned, set()))
        for kernel in unit.definitions
        if kernel.is_kernel
    }


def size_of(unit: Unit, variable: Symbol) -> int:
    """The variable's size in bytes, or 0 if we cannot tell."""
    found = layout.of(variable.type, unit.dialect)
    return found.size if found else 0


def _mentions(unit: Unit) -> dict[Symbol, list[Symbol]]:
    """The functions and variables that each function's body and each table's initialiser name."""
    holders: dict[Symbol, tree.Node] = dict(unit.definitions)
    for symbol in unit.symbols:
        if _is_in(symbol, "constant") and symbol.definition:
            holders[symbol] = symbol.definition[1]
    found: dict[Symbol, list[Symbol]] = defaultdict(list)
    for holder, definition in holders.items():
        for name in tree.within(definition, unit.every(tree.Name)):
            if name.symbol:
                found[holder].append(name.symbol)
        for call in tree.within(definition, unit.every(tree.Call)):
            found[holder] += callees_of(call)
    return found


def _is_in(symbol: Symbol, space: str) -> bool:
    is_memory = symbol.kind == "variable" and symbol.type != types.SAMPLER
    return is_memory and symbol.storage.space == space


def _of_kernel(unit: Unit, kernel: Symbol, reached: Sequence[Symbol]) -> MemoryUse:
    local = tuple(symbol for symbol in reached if _is_in(symbol, "local"))
    constant = tuple(symbol for symbol in reached if _is_in(symbol, "constant"))
    assert isinstance(kernel.type, types.Function)
    parameters = tuple(
        position
        for position, type_ in enumerate(kernel.type.parameters)
        if isinstance(type_, types.Pointer) and type_.qualifiers.space == "constant"
    )
    return MemoryUse(
        local,
        sum(size_of(unit, variable) for variable in local),
        constant,
        sum(size_of(unit, variable) for variable in constant),
        parameters,
    )
