"""Brings every work-item to each barrier, so that those who are absent count as having arrived."""

from __future__ import annotations

from collections import defaultdict

from ..._analysis.calls import CallGraph, built_in_name
from ..._analysis.target import Target
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.drop_const_members import drop_const_members
from ..._passes.editing.parameters import Storage, pass_down
from ..._passes.editing.routines import Routines
from ..._passes.hoist_locals import without_called_kernels
from .alternatives import with_alternatives_in_rounds
from .group_masking import PREFIX, GroupMasking
from .work_groups import AGREED, LEAST, PAUSE, VOTE, GroupCalls, whole

_BALLOT = Storage(
    ["__local uint clcompat_ballot_box[1];"],
    "__local uint *clcompat_ballot_box",
    "clcompat_ballot_box",
)
_BALLOTS_OF_WARPS = Storage(
    ["__local uint clcompat_warp_boxes[128];"],
    "__local uint *clcompat_warp_boxes",
    "clcompat_warp_boxes",
)
_BOXES = {VOTE: _BALLOT, AGREED: _BALLOT, LEAST: _BALLOTS_OF_WARPS}
_ENTERED = Storage([], f"int {PREFIX}entered", f"{PREFIX}on")


def gather_at_barriers(unit: Unit, target: Target) -> Unit:
    calls = GroupCalls(unit)
    if not calls.divergent(target.separate):
        return unit
    return masked(_read_again(calls, with_alternatives_in_rounds(calls)), target)


def masked(calls: GroupCalls, target: Target) -> Unit:
    """The unit in which no call for the whole group is divergent."""
    unit, divergent = calls.unit, calls.divergent(target.separate)
    if not divergent:
        return unit
    try:
        owners = [calls.owners[call] for call in divergent]
        calls = _read_again(calls, without_called_kernels(calls.graph, owners, target))
        return _connected(whole(_with_masks(calls, target)), target)
    except Unsound as obstacle:
        raise Unsound(
            unit.token(divergent[0]),
            f"{built_in_name(divergent[0])} needs the whole work-group, and some work-items may "
            f"not reach it. To let clcompat bring them here: {obstacle}",
        ) from None


def _read_again(calls: GroupCalls, changed: Unit) -> GroupCalls:
    return calls if changed is calls.unit else GroupCalls(whole(changed))


def _with_masks(calls: GroupCalls, target: Target) -> Unit:
    changes = Changes(calls.unit)
    masking = GroupMasking(changes, calls)
    passing = set(calls.graph.reaching(calls.uniformity.partial))
    for function in calls.unit.definitions:
        if function in passing or masking.is_needed(function):
            masking.function(function, function in passing and not function.is_kernel)
    return drop_const_members(changes.result(), target)  # since a result is now assigned


def _connected(unit: Unit, target: Target) -> Unit:
    """Hand each helper its caller's mask, and each vote its local memory."""
    changes, graph, routines = Changes(unit), CallGraph(unit), Routines(target.library)
    needs: dict[Symbol, list[Storage]] = defaultdict(list)
    has_routines = False
    for function, definition in unit.definitions.items():
        names = tree.within(definition, unit.every(tree.Name))
        if any(name.text == f"{PREFIX}entered" and not name.symbol for name in names):
            needs[function].append(_ENTERED)
        for call in graph.calls[function]:
            name = built_in_name(call)
            if name in (*_BOXES, PAUSE):
                routines.require(name)
                has_routines = True
            if name in _BOXES:
                changes.lead(call.arguments[0], f"{_BOXES[name].name},")
                needs[function].append(_BOXES[name])
    pass_down(changes, graph, needs, target.separate)
    return routines.put_before(changes.result()) if has_routines else changes.result()
