"""Leaves one kernel in the program, with the functions that it reaches."""

from __future__ import annotations

from ..._analysis.calls import CallGraph, parameters_of
from ..._analysis.fit import Fit, Shape
from ..._analysis.target import Target
from ..._analysis.uses import names_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.constant_globals import mutable_globals
from ..._passes.editing.hidden_parameters import add_hidden_parameter
from ..._passes.hoist_locals import without_called_kernels
from ..._passes.specialise_pointers import remove_definition
from ..atomics.passing import HIDDEN as LOCKS
from ..samplers.nearest_samplers import HIDDEN as TWIN
from ..sub_groups.calls import attributes_of
from ..sub_groups.kinds import SIZE_ATTRIBUTES


def isolate_kernel(unit: Unit, target: Target) -> Unit:
    if not (fit := target.fit):
        return unit
    _check_shares_no_variable(unit, fit, target)
    graph = CallGraph(only_reached(unit, fit))
    unit = only_reached(without_called_kernels(graph, graph.calls, target), fit)
    if not fit.asked:
        return unit
    # Emulated sub-groups go by these attributes.
    changes, kernel = Changes(unit), kernel_of(unit, fit)
    require_group(changes, kernel, fit.asked)
    has_own_size = any(attributes_of(kernel, name) for name in SIZE_ATTRIBUTES)
    if fit.sub_group_size and not has_own_size and any("sub_group" in word for word in unit.words):
        attribute = f"__attribute__((intel_reqd_sub_group_size({fit.sub_group_size})))"
        changes.before(unit.definitions[kernel].specifiers, attribute)
    return changes.result()


def kernel_of(unit: Unit, fit: Fit) -> Symbol:
    for function in unit.definitions:
        if function.is_kernel and function.name == fit.kernel:
            return function
    raise Unsound(unit.tokens[0], f"clcompat finds no definition of the kernel {fit.kernel}.")


def only_reached(unit: Unit, fit: Fit) -> Unit:
    """The unit without the functions that the kernel does not reach."""
    reached = set(CallGraph(unit).reached_from([kernel_of(unit, fit)]))
    changes = Changes(unit)
    for function, definition in unit.definitions.items():
        if function not in reached:
            remove_definition(changes, definition)
    return changes.result()


def require_group(changes: Changes, kernel: Symbol, shape: Shape) -> None:
    """Give the kernel this reqd_work_group_size, in place of any other."""
    for attribute in attributes_of(kernel, "reqd_work_group_size"):
        changes.remove(attribute)
    attribute_text = f"__attribute__((reqd_work_group_size{shape}))"
    changes.before(changes.unit.definitions[kernel].specifiers, attribute_text)


def _check_shares_no_variable(unit: Unit, fit: Fit, target: Target) -> None:
    """A variant is a program of its own, and so would have its own copy of each variable."""
    mutable = set(mutable_globals(unit, target))
    if not mutable:
        return
    reached = CallGraph(unit).reached_from([kernel_of(unit, fit)])
    bodies = [unit.definitions[function] for function in reached if function in unit.definitions]
    others = [
        item for item in unit.root.items if not (type(item) is tree.Declaration and item.body)
    ]
    for variable in unit.symbols:
        if variable.mentions and variable.mentions[0] in mutable:
            for name in names_of(variable):
                if any(item.start <= name.start < item.end for item in (*bodies, *others)):
                    reason = f"{variable.name} keeps its value from one launch to the next."
                    raise Unsound(unit.token(name), f"{reason} Pass it in a buffer.")


def add_parameters(changes: Changes, kernel: Symbol, parameters: str) -> None:
    """Give a variant parameters that its launcher sets. The hidden ones stay the last."""
    symbols = parameters_of(changes.unit, kernel)
    names = [symbol.name if symbol else "" for symbol in symbols]
    hidden = [at for at, name in enumerate(names) if name.startswith((TWIN, LOCKS))]
    if not hidden:
        add_hidden_parameter(changes, kernel, parameters, "")
        return
    for _, declarator in kernel.declarations:
        changes.before(declarator.parameter_list[hidden[0]], f"{parameters},")
