"""Makes a 64-bit atomic of two with 32 bits, where nobody can see that they come one by one."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

from ..._analysis.calls import CallGraph, built_in_name
from ..._analysis.target import Target
from ..._analysis.uniformity import conditional_operands
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.types import VOID, Pointer
from ..._language.unit import Unit
from ..._passes.editing.routines import Routines
from .places import Place, pointed_to

# Operations of one family give the same number in any order, word by word.
_FAMILIES = {
    **dict.fromkeys(("atom_add", "atom_sub", "atom_inc", "atom_dec"), "sum"),
    **{name: name for name in ("atom_and", "atom_or", "atom_xor")},
}
_EXTENDED = ("atom_min", "atom_max", "atom_and", "atom_or", "atom_xor")
_BASE = ("atom_add", "atom_sub", "atom_inc", "atom_dec", "atom_xchg", "atom_cmpxchg")


def emulate_64_bit_atomics(unit: Unit, target: Target) -> Unit:
    """Emulate the atomics of the extensions that the target names."""
    changes, graph, routines = Changes(unit), CallGraph(unit), Routines(target.library)
    reached = graph.reached_from(graph.entries(target.separate))
    calls_routines = False
    for function, calls in graph.calls.items():
        for call in calls:
            pointer = _wide(call)
            if not call.name or not pointer or _extension(call) not in target.names:
                continue
            if function not in reached:
                changes.replace(call, f"(({pointer.target})0)")
                continue
            _check_alone(unit, call)
            routine = f"clcompat_{call.name.text}_{pointer.qualifiers.space}_{pointer.target}"
            changes.rename(call.name, routines.require(routine))
            calls_routines = True
            if any(conditional_operands(node) for node in unit.above(call)):
                changes.wrap(call, "(", ", 0)")
    for entry in graph.entries(target.separate):
        reachable = graph.reached_from([entry])
        atomics = [
            call for caller in reachable for call in graph.calls.get(caller, ()) if _wide(call)
        ]
        places = {call: pointed_to(unit, call.arguments[0]) for call in atomics}
        for one, other in combinations(atomics, 2):
            if {_extension(one), _extension(other)} & target.names:
                _check_together(unit, entry, one, other, places)
    return routines.put_before(changes.result()) if calls_routines else changes.result()


def _wide(call: tree.Call) -> Pointer | None:
    """The type of its first argument, if it is a 64-bit atomic."""
    if built_in_name(call) in _BASE + _EXTENDED and call.arguments:
        pointer = call.arguments[0].type
        if isinstance(pointer, Pointer) and pointer.target in (types.LONG, types.ULONG):
            return pointer if pointer.qualifiers.space in ("global", "local") else None
    return None


def _extension(call: tree.Call) -> str:
    return f"cl_khr_int64_{'base' if built_in_name(call) in _BASE else 'extended'}_atomics"


def _refuse(unit: Unit, call: tree.Call, reason: str) -> Unsound:
    lack = f"this device lacks {_extension(call)}, and two 32-bit atomics cannot stand for this"
    return Unsound(unit.token(call), f"{lack} {built_in_name(call)}: {reason}")


def _check_alone(unit: Unit, call: tree.Call) -> None:
    if built_in_name(call) not in _FAMILIES:
        raise _refuse(unit, call, "it needs both words at once. Use a 32-bit number.")
    if not _is_unused(unit, call):
        raise _refuse(unit, call, "its result is used. Drop the result, or use a 32-bit number.")


def _is_unused(unit: Unit, node: tree.Node) -> bool:
    match parent := unit.parents[node]:
        case tree.Cast() if parent.type == VOID:
            return True
        case tree.Binary(mark=",") if parent.left is node:
            return True
        case tree.Parentheses() | tree.Implicit() | tree.Binary(mark=","):
            return _is_unused(unit, parent)
        case _ if (found := conditional_operands(parent)) and node in found[1]:
            return _is_unused(unit, parent)
        case tree.Loop():
            return parent.step is node
        case tree.ExpressionStatement():
            block = unit.parents[parent]
            whole = unit.parents[block]
            is_value = (
                isinstance(whole, tree.StatementExpression) and whole.body.items[-1] is parent
            )
            return not is_value or _is_unused(unit, whole)
    return False


def _check_together(
    unit: Unit,
    entry: Symbol,
    one: tree.Call,
    other: tree.Call,
    places: Mapping[tree.Call, Place | None],
) -> None:
    families = {_FAMILIES.get(built_in_name(call)) for call in (one, other)}
    if len(families) == 1 and _extension(one) == _extension(other):
        return
    spaces = {pointer.qualifiers.space for call in (one, other) if (pointer := _wide(call))}
    if len(spaces) > 1 or (spaces == {"local"} and _is_barrier_between(unit, entry, one, other)):
        return
    first, second = places[one], places[other]
    if not first or not second or first.may_be(second):
        raise _refuse(
            unit,
            other,
            f"the {built_in_name(one)} at {unit.token(one).place} may change the same number "
            "meanwhile. Use two kernels, or two arguments that are declared restrict.",
        )


def _is_barrier_between(unit: Unit, entry: Symbol, *calls: tree.Call) -> bool:
    body = unit.definitions[entry].body
    assert body
    first, last = sorted(call.start for call in calls)
    has_goto = any(
        isinstance(node, tree.Jump) and node.keyword == "goto" for node in tree.walk(body)
    )
    if has_goto or not entry.is_kernel or not body.start < first < last < body.end:
        return False
    return any(
        first < item.start < last and built_in_name(call) in ("barrier", "work_group_barrier")
        for item in body.items
        if isinstance(item, tree.SimpleStatement)
        for call in item.operands
        if isinstance(call, tree.Call)
    )
