"""Has a loop that waits for another work-item pause in each turn, so that the other can run.

The rest of its warp stays behind, as on a GPU, until nothing else has moved for two rounds.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._analysis.calls import built_in_name, callees_of
from ..._analysis.jumps import Labels
from ..._analysis.value_flow import variable_of
from ..._language import tree
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.inlining import inline, obstacle_to_inlining
from ..._passes.editing.masked_expressions import holders
from ..._passes.editing.statements import assign, block, enclosed, joined
from .events import Access
from .lock_step import hazards_of
from .rounds import Rounds
from .terms import Turns
from .waiting import Wait, waits
from .work_groups import LEAST, PAUSE, VOTE, GroupCalls, whole

# A loop that changes something in each turn holds its warp back for this many rounds. It may only
# be counting its tries for a lock that one of the same warp holds.
_BUSY_ROUNDS = 4096


class _Pause(NamedTuple):
    order: tuple[int, int, int]  # by the ends of the statements, and from the innermost
    statement: Node
    is_after: bool


def with_waits_in_rounds(unit: Unit, separate: bool) -> Unit:
    found: list[Wait] = []
    in_helpers: dict[Node, Node] = {}  # by the statement of the kernel that leads there
    for hazards in hazards_of(unit, separate):
        kernel = unit.definitions[hazards.trace.function]
        for wait in waits(hazards):
            if kernel.start <= wait.loop.node.start < kernel.end:
                found.append(wait)
            else:
                statements = [arrival.place.node for arrival in wait.read.statements]
                own = [node for node in statements if kernel.start <= node.start < kernel.end]
                in_helpers[own[-1]] = wait.loop.node
    if in_helpers:
        return with_waits_in_rounds(_inlined(unit, in_helpers), separate)
    return _paused(unit, found) if found else unit


def _inlined(unit: Unit, in_helpers: dict[Node, Node]) -> Unit:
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
    # By the last statement of each stretch, its loops by their first.
    stretches: dict[Node, dict[Node, Turns]] = defaultdict(dict)
    for _, loop, writes in found:
        if any(isinstance(node, tree.Expression) for node in unit.above(loop.node)):
            reason = "this loop waits for another work-item. Move it out of the expression."
            raise Unsound(unit.token(loop.node), reason)
        last = _stretch_from(unit, loop, with_barriers)[-1]
        if not any(_comes_before_the_end(write, last) for write in writes):
            reason = "this loop waits for a work-item that passes over the barrier which follows."
            cure = "Have all work-items come to that barrier."
            raise Unsound(unit.token(loop.node), f"{reason} {cure}")
        stretches[last] |= {around.node: around for around in _with_goto_loops_around(loop)}
    for by_first in stretches.values():
        loops = sorted(by_first.values(), key=lambda loop: loop.node.start)
        _pause_in(changes, _stretch_from(unit, loops[0], with_barriers), loops)
    return whole(changes.result())


def _with_goto_loops_around(loop: Turns) -> list[Turns]:
    """The loop, and those around it that gotos make and that have no barrier."""
    around = [outer for outer in loop.nest()[:-1] if outer.is_of_gotos and not outer.has_barrier]
    return [*around, loop]


def _comes_before_the_end(write: Access, last: Node) -> bool:
    """Whether a write is made in a statement of the kernel, or before that."""
    kernel_level = [write.statements[0].place.node]
    for arrival in write.statements[1:]:
        if kernel_level[0].start <= arrival.place.node.start < kernel_level[0].end:
            kernel_level.append(arrival.place.node)
    return kernel_level[-1].start < last.end


def _stretch_from(unit: Unit, loop: Turns, with_barriers: set[Node]) -> list[Node]:
    """The statements from the outermost around a loop that has no barrier, up to the next one."""
    first = loop.node
    for parent in unit.above(loop.node):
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


def _pauses(unit: Unit, stretch: list[Node], loops: list[Turns]) -> Iterator[_Pause]:
    """One in each turn of the loops, and one wherever a warp comes together around them.

    The start of a turn counts as its end, where those wait who have taken a `continue`.
    """
    whole_stretch = Node(stretch[0].start, stretch[-1].end)
    own = [unit.parents[loop.node] if loop.is_of_gotos else loop.node for loop in loops]
    for node in holders(unit, own):
        if _holds(whole_stretch, node) and _is_a_whole_statement(unit, node):
            yield _Pause((node.end, -node.start, 0), node, is_after=True)
            if isinstance(node, tree.Loop):
                yield _Pause((node.end, -node.start, -1), node.body, is_after=False)
    labels = Labels(unit)
    for loop in loops:
        span = _span(loop)
        if loop.is_of_gotos:
            yield _Pause((span.end, -span.start, 2), loop.last, is_after=True)
        for jump, label in labels.of_goto.items():
            if not _holds(whole_stretch, label):
                continue
            if jump.start < span.end <= label.start:
                yield _Pause((label.statement.start, 0, 0), label.statement, is_after=False)
            elif label.start < jump.start and labels.span(jump)[0] is loop.node:
                yield _Pause((span.end, -span.start, 1), label.statement, is_after=False)


def _span(loop: Turns) -> Node:
    return Node(loop.node.start, loop.last.end)


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _advances(unit: Unit, loop: Turns) -> Iterator[Node]:
    """The expressions by which a loop may get on, although it comes to the same pause again."""
    span = _span(loop)
    tests = [choice.test for choice in tree.within(span, unit.every(tree.If, tree.Switch))]
    if isinstance(loop.node, tree.Loop) and loop.node.test:
        tests.append(loop.node.test)
    tested = {name.symbol for test in tests for name in _names(unit, test)}
    for node in tree.within(span, unit.every(tree.Assignment, tree.Step)):
        lvalue = node.left if isinstance(node, tree.Assignment) else node.operand
        variable = variable_of(lvalue)
        mentions = sum(name.symbol is variable for name in _names(unit, node))
        is_from_itself = node.mark != "=" or mentions > 1
        is_shared = lvalue.storage is not None and lvalue.storage.space in ("local", "global")
        if is_shared or (variable in tested and is_from_itself):
            yield node
    for call in tree.within(span, unit.every(tree.Call)):
        is_atomic = re.match("atom(?:ic)?_(?!work_item_fence)", built_in_name(call))
        if is_atomic and isinstance(unit.parents[call], tree.ExpressionStatement):
            yield call


def _names(unit: Unit, node: Node) -> Sequence[tree.Name]:
    return tree.within(node, unit.every(tree.Name))


def _pause_in(changes: Changes, stretch: list[Node], loops: list[Turns]) -> None:
    """In each warp, only those go on who are at the first of the pauses in the text."""
    unit, rounds = changes.unit, Rounds(changes, stretch)
    resume, before, idle = rounds.resume, rounds.variable("before"), rounds.variable("idle")
    is_busy = rounds.variable("is_busy")
    advances = dict.fromkeys(node for loop in loops for node in _advances(unit, loop))
    for node in advances:
        changes.wrap(node, f"({is_busy} = 1,", ")")
    pauses = dict.fromkeys(_pauses(unit, stretch, loops))
    for _, node, is_after in sorted(pauses, key=lambda pause: (pause.order, pause.statement.start)):
        pause = rounds.pause()
        changes.surround(node, *(block(node, pause) if is_after else block(pause, node)))
    patience = enclosed(f"{VOTE}({is_busy} + 0) ? {_BUSY_ROUNDS} : 2") if advances else "2"
    is_behind = f"{LEAST}({resume} + 0) != {resume}"
    rounds.finish(
        joined(
            assign(idle, f"{VOTE}({resume} != {before}) ? 0 : {idle} + 1"),
            assign(before, resume),
            assign(rounds.is_held, joined(f"{idle} <", patience)),
            assign(rounds.is_held, f"{is_behind} && {rounds.is_held}"),
            assign(is_busy, "0"),
        )
    )
