"""Has a loop that waits for another work-item pause in each turn, so that the other can run.

The rest of its warp stays behind, as on a GPU, until nothing else has moved for two rounds.
"""

from __future__ import annotations

from collections import defaultdict

from ..._analysis.calls import built_in_name, callees_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.inlining import inline, obstacle_to_inlining
from ..._passes.editing.masked_expressions import holders
from ..._passes.editing.statements import assign, block, joined
from .events import Access
from .lock_step import hazards_of
from .rounds import Rounds
from .waiting import Wait, waits
from .work_groups import LEAST, PAUSE, VOTE, GroupCalls, whole


def with_waits_in_rounds(unit: Unit, separate: bool) -> Unit:
    found: list[Wait] = []
    in_helpers: dict[Node, tree.Loop] = {}  # by the statement of the kernel that leads there
    for hazards in hazards_of(unit, separate):
        kernel = unit.definitions[hazards.trace.function]
        for wait in waits(hazards):
            if kernel.start <= wait.loop.start < kernel.end:
                found.append(wait)
            else:
                statements = [arrival.place.node for arrival in wait.read.statements]
                own = [node for node in statements if kernel.start <= node.start < kernel.end]
                in_helpers[own[-1]] = wait.loop
    if in_helpers:
        return with_waits_in_rounds(_inlined(unit, in_helpers), separate)
    return _paused(unit, found) if found else unit


def _inlined(unit: Unit, in_helpers: dict[Node, tree.Loop]) -> Unit:
    """The unit with the helpers that lead to these loops written into the statements."""
    changes, graph = Changes(unit), GroupCalls(unit).graph
    for statement, loop in in_helpers.items():
        owners = [
            function for function, node in unit.definitions.items() if node in unit.above(loop)
        ]
        leading = set(graph.reaching(owners))
        calls = tree.within(statement, unit.every(tree.Call))
        call = next(call for call in calls if leading.intersection(callees_of(call)))
        if obstacle := obstacle_to_inlining(unit, call):
            reason = "this call waits for another work-item, which must be able to run meanwhile."
            raise Unsound(unit.token(call), f"{reason} To let clcompat see to that, {obstacle}")
        inline(changes, call)
    return whole(changes.result())


def _paused(unit: Unit, found: list[Wait]) -> Unit:
    changes = Changes(unit)
    calls = GroupCalls(unit).convergent_calls
    with_barriers = holders(unit, [call for call in calls if built_in_name(call) != PAUSE])
    stretches: dict[Node, list[tree.Loop]] = defaultdict(list)  # by their last statements
    for _, loop, writes in sorted(found, key=lambda wait: wait.loop.start):
        if any(isinstance(node, tree.Expression) for node in unit.above(loop)):
            reason = "this loop waits for another work-item. Move it out of the expression."
            raise Unsound(unit.token(loop), reason)
        last = _stretch_from(unit, loop, with_barriers)[-1]
        if not any(_comes_before_the_end(write, last) for write in writes):
            reason = "this loop waits for a work-item that passes over the barrier which follows."
            raise Unsound(unit.token(loop), f"{reason} Have all work-items come to that barrier.")
        if loop not in stretches[last]:
            stretches[last].append(loop)
    for waiting in stretches.values():
        _pause_in(changes, _stretch_from(unit, waiting[0], with_barriers), waiting)
    return whole(changes.result())


def _comes_before_the_end(write: Access, last: Node) -> bool:
    """Whether a write is made in a statement of the kernel, or before that."""
    kernel_level = [write.statements[0].place.node]
    for arrival in write.statements[1:]:
        if kernel_level[0].start <= arrival.place.node.start < kernel_level[0].end:
            kernel_level.append(arrival.place.node)
    return kernel_level[-1].start < last.end


def _stretch_from(unit: Unit, loop: tree.Loop, with_barriers: set[Node]) -> list[Node]:
    """The statements from the outermost around a loop that has no barrier, up to the next one."""
    first: Node = loop
    for parent in unit.above(loop):
        if parent in with_barriers or isinstance(unit.parents[parent], tree.Declaration):
            break
        first = parent
    stretch = [first]
    if isinstance(parent, tree.Compound):
        for statement in parent.items[parent.items.index(first) + 1 :]:
            if statement in with_barriers:
                break
            stretch.append(statement)
    return stretch


def _is_a_whole_statement(unit: Unit, node: Node) -> bool:
    return isinstance(node, tree.Loop) or isinstance(unit.parents[node], tree.Compound)


def _order(place: tuple[Node, bool]) -> tuple[int, int, bool]:
    """By the ends of the statements, and from the innermost."""
    node, is_after = place
    return node.end, -node.start, not is_after


def _pause_in(changes: Changes, stretch: list[Node], loops: list[tree.Loop]) -> None:
    """Pause in each turn of the loops, and wherever a warp comes together around them.

    In each warp, only those go on who are at the first of these pauses in the text.
    """
    unit, rounds = changes.unit, Rounds(changes, stretch)
    inside = [
        node
        for node in holders(unit, loops)
        if stretch[0].start <= node.start and node.end <= stretch[-1].end
    ]
    # The start of a turn counts as its end, where those wait who have taken a `continue`.
    places = [(node, True) for node in inside if _is_a_whole_statement(unit, node)]
    places += [(node.body, False) for node in inside if isinstance(node, tree.Loop)]
    for node, is_after in sorted(places, key=_order):
        pause = rounds.pause()
        changes.surround(node, *(block(node, pause) if is_after else block(pause, node)))
    resume, before, idle = rounds.resume, rounds.variable("before"), rounds.variable("idle")
    rounds.finish(
        joined(
            assign(idle, f"{VOTE}({resume} != {before}) ? 0 : {idle} + 1"),
            assign(before, resume),
            assign(rounds.is_held, f"{LEAST}({resume} + 0) != {resume} && {idle} < 2"),
        )
    )
