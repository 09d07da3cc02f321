"""Has a loop that waits for another work-item pause in each turn, so that the other can run.

The rest of its warp stays behind, as on a GPU, until nothing else has moved for two rounds.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..._analysis.calls import callees_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.inlining import inline, obstacle_to_inlining
from ..._passes.editing.masked_expressions import holders
from ..._passes.editing.statements import assign, block, joined
from .lock_step import hazards_of
from .rounds import Rounds
from .waiting import waiting_reads
from .work_groups import LEAST, VOTE, GroupCalls, whole


def with_waits_in_rounds(unit: Unit, separate: bool) -> Unit:
    loops: dict[tree.Loop, None] = {}
    in_helpers: dict[Node, tree.Loop] = {}  # by the statement of the kernel that leads there
    for hazards in hazards_of(unit, separate):
        kernel = unit.definitions[hazards.trace.function]
        for read, loop in waiting_reads(hazards):
            assert isinstance(loop.node, tree.Loop)
            if kernel.start <= loop.node.start < kernel.end:
                loops[loop.node] = None
            else:
                statements = [arrival.place.node for arrival in read.statements]
                own = [node for node in statements if kernel.start <= node.start < kernel.end]
                in_helpers[own[-1]] = loop.node
    if in_helpers:
        return with_waits_in_rounds(_inlined(unit, in_helpers), separate)
    return _paused(unit, loops) if loops else unit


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


def _paused(unit: Unit, loops: Collection[tree.Loop]) -> Unit:
    changes = Changes(unit)
    with_barriers = holders(unit, GroupCalls(unit).convergent_calls)
    stretches: dict[Node, list[tree.Loop]] = defaultdict(list)  # by their last statements
    for loop in sorted(loops, key=lambda loop: loop.start):
        if any(isinstance(node, tree.Expression) for node in unit.above(loop)):
            reason = "this loop waits for another work-item. Move it out of the expression."
            raise Unsound(unit.token(loop), reason)
        stretches[_stretch_from(unit, loop, with_barriers)[-1]].append(loop)
    for waiting in stretches.values():
        _pause_in(changes, _stretch_from(unit, waiting[0], with_barriers), waiting)
    return whole(changes.result())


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
