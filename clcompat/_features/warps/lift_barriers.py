"""Has barriers lifted out of each branch that only some work-items jump out of.

PoCL takes the code after such a branch for one that all work-items run, or none. This pass only
makes the branch's test look varying, so that `gather-at-barriers` takes its barriers out.
"""

from __future__ import annotations

from ..._analysis.target import Target
from ..._language import tree
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..._passes.editing.masked_expressions import holders
from .work_groups import GroupCalls


def lift_barriers(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for branch in branches_left_by_some(unit, target):
        changes.wrap(branch.test, "((void)get_local_id(0), (", "))")
    return changes.result()


def branches_left_by_some(unit: Unit, target: Target) -> list[tree.If | tree.Switch]:
    """The choices with a barrier that a group enters together, and that only some jump out of."""
    calls = GroupCalls(unit)
    entries = calls.graph.entries(target.separate)
    running = calls.users.intersection(calls.graph.reached_from(entries))
    opened = holders(unit, calls.convergent_calls)
    return [
        node
        for function, definition in unit.definitions.items()
        if function in running
        for node in tree.walk(definition)
        if isinstance(node, tree.If | tree.Switch) and node in opened
        if unit.context.folder.value(node.test) is None
        if node in calls.uniformity.leaving and node not in calls.uniformity.forks
    ]
