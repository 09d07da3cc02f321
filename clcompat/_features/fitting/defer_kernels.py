"""Empties the kernels that a compiler rejects for their memory, so that the program builds.

Each gets a hidden parameter for which there is never a value. So its launch is refused, and goes
to a variant. A binary of such a program cannot run them, and never runs them wrongly.
"""

from __future__ import annotations

from ..._analysis import memory_use
from ..._analysis.calls import CallGraph
from ..._analysis.evaluation import is_evaluated
from ..._analysis.target import Target
from ..._analysis.uses import names_of
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.declarations import Declarations
from ..._passes.editing.hidden_parameters import add_hidden_parameter
from ..._passes.specialise_pointers import remove_definition
from .moving import without_value

# The target's names say which memory is short. They are also those of the hidden parameters.
LOCAL, CONSTANT = "clcompat_hidden_local_memory", "clcompat_hidden_constant_memory"


def defer_kernels(unit: Unit, target: Target) -> Unit:
    changes, graph = Changes(unit), CallGraph(unit)
    deferred = _deferred(unit, target)
    kept = [] if target.separate else graph.entries(False)
    reached = set(graph.reached_from(kernel for kernel in kept if kernel not in deferred))
    for function, definition in unit.definitions.items():
        if function in deferred and definition.body:
            changes.replace(definition.body, "{}")
            parameters = ", ".join(f"__global char *{name}" for name in deferred[function])
            add_hidden_parameter(changes, function, parameters, "0")
        elif function not in reached and (deferred or target.separate):
            remove_definition(changes, definition)
    if CONSTANT in target.names:
        _drop_tables(changes)
    return changes.result()


def _deferred(unit: Unit, target: Target) -> dict[Symbol, list[str]]:
    """What each kernel is short of. In a unit of a link, it may be so through another."""
    found = {}
    for kernel, use in memory_use.of_kernels(unit).items():
        has = {LOCAL: use.local_variables, CONSTANT: use.constant_variables}
        if names := [
            name for name in has if name in target.names and (has[name] or target.separate)
        ]:
            found[kernel] = names
    return found


def _drop_tables(changes: Changes) -> None:
    """Leave only a declaration of each array at program scope. No kernel reads any by now."""
    declarations = Declarations(changes)
    for table in changes.unit.symbols:
        is_table = table.storage.space == "constant" and isinstance(table.type, types.Array)
        if (
            is_table
            and not table.owner
            and table.definition
            and not _is_needed(changes.unit, table)
        ):
            declaration, declarator = table.definition
            changes.replace(declarator, *without_value(changes.unit, declarator, table))
            declarations.respell(
                declaration, declarator, adding=["extern"], without=["static", "extern"]
            )
    declarations.finish()


def _is_needed(unit: Unit, table: Symbol) -> bool:
    """Whether a declaration at program scope takes its value or its address."""
    return any(
        is_evaluated(unit, name)
        and not any(isinstance(node, tree.Compound) for node in list(unit.above(name))[:-1])
        for name in names_of(table)
    )
