"""Has each function inlined that llvmpipe can run only as a part of its kernel."""

from __future__ import annotations

import re

from .._analysis.calls import CallGraph, built_in_name
from .._analysis.target import Target
from .._language.printer import Changes
from .._language.symbols import Symbol
from .._language.unit import Unit
from .editing.parameters import force_inlining

BARRIER = re.compile(r"(?:work_group_)?barrier")
MAY_HAVE_BARRIER = re.compile(r"barrier|work_group_\w+|sub_group_barrier|wait_group_events")
_OF_THE_KERNEL = re.compile(r"get_sub_group_id|get_\w*num_sub_groups")


def inline_group_calls(unit: Unit, target: Target) -> Unit:
    changes, graph = Changes(unit), CallGraph(unit)
    # The driver inlines a function with a barrier of its own.
    wanted = set(graph.reaching(calling(graph, MAY_HAVE_BARRIER))).difference(
        calling(graph, BARRIER)
    )
    wanted.update(graph.reaching(calling(graph, _OF_THE_KERNEL)))
    for function in unit.definitions:
        is_called = graph.callers[function] or (target.separate and not function.is_kernel)
        if function in wanted and is_called:
            force_inlining(changes, function)
    return changes.result()


def calling(graph: CallGraph, names: re.Pattern[str]) -> list[Symbol]:
    """The functions that themselves call a built-in with such a name."""
    return [
        function
        for function, calls in graph.calls.items()
        if any(names.fullmatch(built_in_name(call)) for call in calls)
    ]
