"""Code that is right only where work-items run as a warp does."""

from __future__ import annotations

from collections.abc import Iterator

from ..._analysis.calls import built_in_name
from ..._features.warps.lock_step import reliances
from ..._features.warps.work_groups import GroupCalls
from ..._language.errors import Unsound
from ..._language.symbols import Symbol
from ..._language.tree import Node
from .reading import Reading


def lock_step(reading: Reading) -> Iterator[tuple[Node, str]]:
    unit = reading.unit
    if unit.problems:
        return
    try:
        found = list(reliances(unit, separate=False))
    except (Unsound, RecursionError):
        return
    for reliance in found:
        if reliance.earlier is None:
            problem = "this loop waits for another work-item, which may not run until it ends."
            yield reliance.node, f"{problem} Use a barrier."
        else:
            place = unit.token(reliance.earlier).place
            line = f"line {place.line}"
            if place.name != unit.token(reliance.node).place.name:
                line += f" of {place.name}"
            problem = f"another work-item may reach the same local memory on {line}"
            yield (
                reliance.node,
                f"{problem}, and only a warp keeps the two in order. Add a barrier.",
            )


def divergent_barrier(reading: Reading) -> Iterator[tuple[Node, str]]:
    unit = reading.unit
    if unit.problems:
        return
    calls = GroupCalls(unit)
    reported = set()
    for call in calls.divergent(separate=False):
        function = calls.owners[call]
        reached = calls.graph.reached_from(calls.graph.reaching([function]))
        if function not in reported and all(_is_complete(calls, each) for each in reached):
            reported.add(function)
            problem = f"some work-items may not reach this {built_in_name(call)}."
            yield call, f"{problem} Have all of them pass it, and guard the work around it."


def _is_complete(calls: GroupCalls, function: Symbol) -> bool:
    """Whether the file defines it and all that it calls. What any other returns is not known."""
    return function in calls.unit.definitions and not any(
        call.fault == "undeclared" for call in calls.graph.calls[function]
    )
