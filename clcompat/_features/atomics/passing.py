"""Hands the table of locks down from each kernel, whose hidden argument it is.

The names tell which functions of a unit take the table. `_runtime/atomic_locks.py` finds them in
sources and binaries, where nothing ends a name, so each has its length.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..._analysis.calls import CallGraph, callees_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._passes.editing.hidden_parameters import declare_last, pass_last
from ..._passes.editing.names import keep_own_name

HIDDEN = "clcompat_hidden_locks_"  # how the name of a kernel's parameter starts
_RENAMED = "clcompat_with_locks_"  # and that of a function which other units may call
_TYPE = "volatile __global uint *"


def table_in(function: Symbol) -> str:
    """The name that the table has in a function."""
    return _with_name(HIDDEN, function) if function.is_kernel else "clcompat_locks"


def _with_name(start: str, function: Symbol) -> str:
    return f"{start}{len(function.name.encode())}_{function.name}"


def pass_table(
    changes: Changes,
    graph: CallGraph,
    users: Iterable[Symbol],
    separate: bool,
    linked: Collection[str],
) -> None:
    """Give it to these functions, to those that take it in other units, and to their callers."""
    unit = changes.unit
    of_link = [
        symbol
        for symbol in unit.symbols
        if symbol.kind == "function" and symbol.name in linked and "static" not in symbol.words
    ]
    takers = dict.fromkeys(graph.reaching([*users, *of_link]))
    for function in takers:
        declare_last(changes, function, _TYPE + table_in(function))
        # Under its own name, it could be taken for another overload, or get an argument too few.
        is_exported = separate and "static" not in function.words
        if not function.is_kernel and (is_exported or "overloadable" in function.words):
            keep_own_name(changes, function)
            start = _RENAMED if is_exported else "clcompat_locking_"
            for mention in function.mentions:
                changes.rename(mention, _with_name(start, function))
    callers = {call: function for function, calls in graph.calls.items() for call in calls}
    for call in unit.every(tree.Call):
        if not any(callee in takers for callee in callees_of(call)):
            continue
        if not call.function or call not in callers:
            reason = "this call may lead to a 64-bit atomic, and clcompat cannot hand it the locks."
            cure = "Make it in a function, with arguments of the parameters' own types."
            raise Unsound(unit.token(call), f"{reason} {cure}")
        pass_last(changes, call, table_in(callers[call]))
