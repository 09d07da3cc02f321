"""The calls that a whole work-group must make together, and whether it is sure to."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property

from ..._analysis.calls import CallGraph, built_in_name, callees_of
from ..._analysis.evaluation import is_evaluated
from ..._analysis.uniformity import Uniformity
from ..._language import tree
from ..._language.symbols import Symbol
from ..._language.unit import Unit

# The routines of votes.cl. The first two give the whole group one value.
VOTE = "clcompat_group_any"
AGREED = "clcompat_group_agreed"
LEAST = "clcompat_warp_least"
PAUSE = "clcompat_group_pause"

BARRIERS = ("barrier", "work_group_barrier")
_BY_ALL = re.compile(
    r"barrier|work_group_(?:barrier|all|any|broadcast|reduce_.*|scan_.*)"
    r"|async_work_group_.*|wait_group_events"
    f"|{VOTE}|{AGREED}|{LEAST}|{PAUSE}"
)
_SHARED = re.compile(
    r"work_group_(?:all|any|broadcast|reduce_.*)|get_(?:max_sub_group_size|\w+_sub_groups)"
)


def is_for_whole_group(call: tree.Call) -> bool:
    """Whether it calls a barrier, a collective or a copy that every work-item must call."""
    return is_group_name(built_in_name(call))


def is_group_name(name: str) -> bool:
    return _BY_ALL.fullmatch(name) is not None


def group_uniformity(graph: CallGraph, functions: Collection[Symbol]) -> Uniformity:
    """The uniformity within a work-group of some functions, which include the callers of each.

    Once `divergent-barrier` has run, no call for the whole group is divergent by it. Some
    work-items may still `return` after a function's last barrier, or `continue` after a loop's.
    """
    return Uniformity(
        graph,
        functions,
        lambda function, name: _SHARED.fullmatch(name) is not None,
        is_in_step=True,
        shared_functions=[function for function in graph.calls if function.name in (VOTE, AGREED)],
    )


def whole(unit: Unit) -> Unit:
    """The unit that a step has made. Raises Unreadable if that cannot be read."""
    for problem in unit.problems:
        raise problem
    return unit


class GroupCalls:
    """The calls in a unit that need the whole work-group."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.graph = unit, CallGraph(unit)
        self.owners = {
            call: function
            for function, calls in self.graph.calls.items()
            for call in calls
            if is_for_whole_group(call) and is_evaluated(unit, call)
        }
        self.users = set(self.graph.reaching(self.owners.values()))

    @cached_property
    def convergent_calls(self) -> list[tree.Call]:
        """Those calls, and the ones that lead to them."""
        leading = [
            call
            for call in self.unit.every(tree.Call)
            if self.users.intersection(callees_of(call)) and is_evaluated(self.unit, call)
        ]
        return [*self.owners, *leading]

    @cached_property
    def uniformity(self) -> Uniformity:
        return group_uniformity(self.graph, self.users)

    def divergent(self, separate: bool) -> list[tree.Call]:
        """The calls that may run, and that some work-items may not make."""
        running = set(self.graph.reached_from(self.graph.entries(separate)))
        return [
            call
            for call, owner in self.owners.items()
            if owner in running and call in self.uniformity.divergent
        ]
