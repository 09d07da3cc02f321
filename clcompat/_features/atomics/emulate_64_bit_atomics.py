"""Turns each 64-bit atomic into a call to a routine, and the types of C11 into plain ones.

A routine goes one of the ways that the library describes. `own` and `retried` use what the driver
has. `words` changes the two words apart. `locked` and `stored` take a lock from a hidden table.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._analysis.calls import CallGraph, built_in_name, callees_of
from ..._analysis.target import Target
from ..._analysis.uniformity import conditional_operands
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes, Piece
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.routines import Routines
from ..._passes.specialise_pointers import specialise_pointers
from .calls import (
    BASE,
    EXTENDED,
    WideAtomic,
    pointer_of,
    wide_atomic_of,
    wide_atomic_types,
    word_of,
)
from .passing import pass_table, table_in
from .word_by_word import FAMILIES, needing_both_words

UNLISTED = "unlisted"  # the variant for a driver that has the functions all the same

_SPACES = ("global", "local")
_WITH_LOCKS = ("locked", "stored")
_Atomics = Mapping[Symbol, Sequence[WideAtomic]]


def emulate_64_bit_atomics(unit: Unit, target: Target) -> Unit:
    """The target names the extensions to emulate, and what takes the locks in other units."""
    graph = CallGraph(unit)
    reached = _reached_atomics(graph, target)
    if any(atomic.space not in _SPACES for own in reached.values() for atomic in own):
        unit = specialise_pointers(unit, target)
        graph = CallGraph(unit)
        reached = _reached_atomics(graph, target)
    changes, routines = Changes(unit), Routines(target.library)
    # The library of a set that an earlier release froze has only the way `words`.
    has_locks = routines.library.text_of("clcompat_lock_of_global") is not None
    ways = _ways(graph, reached, target, has_locks)
    has_routines = False
    for function, calls in graph.calls.items():
        for atomic in reached[function] if function in reached else _atomics_among(calls):
            if atomic.is_c11 or atomic.extension in target.names:
                if has_locks:
                    _replace(changes, routines, atomic, ways.get(atomic), function)
                else:
                    _replace_as_frozen(changes, routines, atomic, ways.get(atomic))
                has_routines |= has_locks or atomic in ways
    if has_locks:
        for name in wide_atomic_types(unit):
            changes.rename(name, name.text.removeprefix("atomic_"))
    users = [
        function
        for function, own in reached.items()
        if any(ways[atomic] in _WITH_LOCKS for atomic in own)
    ]
    pass_table(changes, graph, users, target.separate, target.names - {BASE, EXTENDED})
    if has_routines and BASE not in target.names:
        routines.prepare(f"#pragma OPENCL EXTENSION {BASE} : enable")
    return routines.put_before(changes.result()) if has_routines else changes.result()


def _atomics_among(calls: Iterable[tree.Call]) -> list[WideAtomic]:
    return [atomic for call in calls if (atomic := wide_atomic_of(call))]


def _reached_atomics(graph: CallGraph, target: Target) -> _Atomics:
    """Those of each function that a kernel, another unit or a block at program scope may call."""
    in_functions = {call for calls in graph.calls.values() for call in calls}
    outside = [call for call in graph.unit.every(tree.Call) if call not in in_functions]
    starts = graph.entries(target.separate)
    starts += [callee for call in outside for callee in callees_of(call)]
    return {
        function: _atomics_among(graph.calls.get(function, ()))
        for function in graph.reached_from(starts)
    }


def _ways(
    graph: CallGraph, reached: _Atomics, target: Target, has_locks: bool
) -> dict[WideAtomic, str]:
    """The way of each call that a kernel may reach."""
    every = [atomic for own in reached.values() for atomic in own]
    for atomic in every:
        if atomic.space not in _SPACES:
            reason = "a 64-bit atomic needs a pointer to __global or __local memory on this device."
            raise Unsound(graph.unit.token(atomic.call), f"{reason} Declare it so.")
    if has_locks and (target.variant == UNLISTED or BASE not in target.names):
        lacked = "" if target.variant == UNLISTED else EXTENDED
        return {
            atomic: "retried" if atomic.is_floating or atomic.extension == lacked else "own"
            for atomic in every
        }
    changing = {
        function: [atomic for atomic in own if atomic.operation != "init"]
        for function, own in reached.items()
    }
    entries = graph.entries(target.separate)
    needs = needing_both_words(graph, changing, entries, counts_reads=has_locks)
    # Another unit may do anything to the same numbers.
    with_locks = set(every) if target.separate and has_locks else needs.atomics
    is_stored = target.separate or needs.is_read_plainly
    is_stored |= any(atomic.operation not in (*FAMILIES, "load", "init") for atomic in with_locks)
    ways = dict.fromkeys(every, "words")
    for atomic in with_locks:
        if atomic.operation != "init":
            ways[atomic] = "stored" if is_stored or atomic.operation == "load" else "locked"
    return ways


def _replace(
    changes: Changes, routines: Routines, atomic: WideAtomic, way: str | None, function: Symbol
) -> None:
    """Call the routine. Without a way, no kernel reaches the call."""
    call, number, operands = atomic.call, atomic.number, atomic.operands
    if not way:
        changes.replace(call, routines.require(f"clcompat_unreached_{number}"), "()")
        return
    pointer: list[Piece] = [f"(volatile __{atomic.space} {number} *)(", call.arguments[0], ")"]
    if atomic.operation == "init":
        changes.replace(call, "((void)(*", *pointer, "= (", operands[0], ")))")
        return
    order = "relaxed" if atomic.is_relaxed else "ordered"
    name = f"{order}_{way}_{atomic.operation}_{atomic.space}_{number}"
    if atomic.stem == "compare_exchange":
        name = f"exchanged_{_space_of_expected(atomic)}_{name}"
    expected: Piece = operands[0] if atomic.operation == "cmpxchg" else "0"
    value: Piece = operands[-1] if operands else "1"
    table = table_in(function) if way in _WITH_LOCKS else "0"
    pieces: list[Piece] = [routines.require(f"clcompat_{name}"), "(", *pointer]
    pieces += [",", expected, ",", value, f", {table})"]
    if atomic.stem == "store":
        pieces = ["((void)", *pieces, ")"]
    for argument in atomic.orders_and_scope:
        if not word_of(argument).startswith("memory_"):
            pieces = ["((void)(", argument, "),", *pieces, ")"]
    changes.replace(call, *pieces)


def _space_of_expected(atomic: WideAtomic) -> str:
    pointer = pointer_of(atomic.operands[0])
    space = pointer.qualifiers.space if pointer else ""
    return space if space in (*_SPACES, "private") else "open"


def _replace_as_frozen(
    changes: Changes, routines: Routines, atomic: WideAtomic, way: str | None
) -> None:
    """Call the routine of a library that has only the way `words`, or refuse."""
    unit, call = changes.unit, atomic.call
    if not built_in_name(call).startswith("atom_"):
        return
    if not way:
        changes.replace(call, f"(({atomic.number})0)")
        return
    if way != "words" or not call.name:
        lack = f"this device lacks {atomic.extension}, and the pinned set cannot emulate this"
        raise Unsound(unit.token(call), f"{lack} {built_in_name(call)}. Freeze it again.")
    routine = f"clcompat_atom_{atomic.stem}_{atomic.space}_{atomic.number}"
    changes.rename(call.name, routines.require(routine))
    if any(conditional_operands(node) for node in unit.above(call)):
        changes.wrap(call, "(", ", 0)")
