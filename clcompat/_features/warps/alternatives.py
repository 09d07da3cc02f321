"""Has the barriers in the branches of one choice meet one another, as they do on a GPU."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._analysis.calls import built_in_name
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from ..._passes.editing.declarations import private_name
from ..._passes.editing.inlining import inline, obstacle_to_inlining
from ..._passes.editing.masked_expressions import holders, spelled, type_of_value
from ..._passes.editing.masking import is_fixed_text
from ..._passes.editing.statements import assign, block, declare, enclosed, evaluate, if_, joined
from .group_masking import ALL_FENCES
from .rounds import Rounds
from .work_groups import BARRIERS, GroupCalls, whole

_DEEPEST = 4  # calls within calls that are inlined


def with_alternatives_in_rounds(calls: GroupCalls) -> Unit:
    """The unit in which each barrier in such a branch is a pause, and a barrier ends the round."""
    for _ in range(_DEEPEST):
        calls = _with_ifs_for_conditionals(calls)
        changes = Changes(calls.unit)
        for stretch in _stretches(calls):
            for call in _within(stretch, calls.convergent_calls):
                if call not in calls.owners and not obstacle_to_inlining(calls.unit, call):
                    inline(changes, call)
        if not changes.are_made:
            break
        calls = GroupCalls(whole(changes.result()))
    changes = Changes(calls.unit)
    for stretch in _stretches(calls):
        rounds = Rounds(changes, stretch)
        for call in _within(stretch, calls.convergent_calls):
            if _is_barrier_statement(calls.unit, call):
                arguments = [part for part in call.arguments if not is_fixed_text(part)]
                effects = [evaluate(joined("(void)", enclosed(part))) for part in arguments]
                changes.replace(calls.unit.parents[call], *block(*effects, rounds.pause()))
        rounds.finish(evaluate(f"barrier({ALL_FENCES})"))
    return whole(changes.result())


def _with_ifs_for_conditionals(calls: GroupCalls) -> GroupCalls:
    """Make an `if` of each `?:` that is a statement's value, and has a barrier on both sides."""
    unit, changes = calls.unit, Changes(calls.unit)
    holding = holders(unit, calls.convergent_calls)
    for choice in unit.every(tree.Conditional):
        if not (choice.chosen and choice.chosen in holding and choice.other in holding):
            continue
        statement = _statement_with_value(unit, choice)
        is_by_lanes = isinstance(choice.test.type, types.Vector)
        if not statement or is_by_lanes or not calls.uniformity.is_varying(choice.test):
            continue
        sides = [enclosed(choice.chosen), enclosed(choice.other)]
        if choice.type == types.VOID:
            result, first, branches = "(void)0", None, [evaluate(side) for side in sides]
        else:
            result = private_name(unit, choice, "chosen")
            first = declare(spelled(choice.type) or type_of_value(unit.tokens_of(choice)), result)
            branches = [assign(result, side) for side in sides]
        code = joined(first, if_(choice.test, branches[0]), "else", branches[1])
        changes.replace(choice, result)
        if isinstance(statement, tree.Declaration):
            changes.before(statement, *code)
        else:
            changes.surround(statement, *block(code, statement))
    return GroupCalls(whole(changes.result())) if changes.are_made else calls


def _statement_with_value(unit: Unit, value: Node) -> Node | None:
    """The statement that assigns, returns or drops this value, if code can go before it."""
    statement = unit.parents[value]
    while isinstance(
        statement, tree.Parentheses | tree.Implicit | tree.Cast | tree.Assignment | tree.Declarator
    ):
        statement = unit.parents[statement]
    holder = unit.parents[statement]
    if any(isinstance(node, tree.Expression) for node in unit.above(statement)):
        return None
    if isinstance(statement, tree.Declaration):
        is_alone = len(statement.declarators) == 1 and isinstance(holder, tree.Compound)
        return statement if is_alone else None
    is_in_head = isinstance(holder, tree.Loop) and statement is holder.first
    is_simple = isinstance(statement, tree.ExpressionStatement | tree.Return)
    return statement if is_simple and not is_in_head else None


def _within(stretch: Sequence[Node], calls: list[tree.Call]) -> list[tree.Call]:
    return [call for call in calls if stretch[0].start <= call.start < stretch[-1].end]


def _is_barrier_statement(unit: Unit, call: tree.Call) -> bool:
    statement = unit.parents[call]
    if built_in_name(call) not in BARRIERS or not isinstance(statement, tree.ExpressionStatement):
        return False
    holder = unit.parents[statement]
    is_in_head = isinstance(holder, tree.Loop) and statement is holder.first
    return not is_in_head and not any(
        isinstance(node, tree.Expression) for node in unit.above(call)
    )


def _stretches(calls: GroupCalls) -> Iterator[Sequence[Node]]:
    """The outermost choices in which different work-items may be at different barriers."""
    unit, flow = calls.unit, calls.uniformity
    meetings = [
        call
        for call in calls.convergent_calls
        if call not in calls.owners or _is_barrier_statement(unit, call)
    ]
    holding = holders(unit, meetings)
    end = 0
    for choice in unit.every(tree.If, tree.Switch):
        if choice.start < end or choice not in holding or not flow.is_varying(choice.test):
            continue
        if any(isinstance(node, tree.Expression) for node in unit.above(choice)):
            continue
        stretch, branches = _branches(calls, choice)
        busy = [
            branch
            for branch in branches
            if not holding.isdisjoint(branch) and not all(map(_only_attends, branch))
        ]
        if len(busy) > 1:
            end = stretch[-1].end
            yield stretch


def _branches(
    calls: GroupCalls, choice: tree.If | tree.Switch
) -> tuple[list[Node], list[list[Node]]]:
    """The statements that a choice spans, and those of each of its branches."""
    if isinstance(choice, tree.Switch):
        branches: list[list[Node]] = []
        for item in choice.body.children():
            if isinstance(item, tree.Labelled) or not branches:
                branches.append([])
            branches[-1].append(item)
        return [choice], branches
    if choice.otherwise:
        return [choice], [[choice.then], [choice.otherwise]]
    parent = calls.unit.parents[choice]
    if not isinstance(parent, tree.Compound) or calls.uniformity.labels.may_complete(choice.then):
        return [choice], []
    rest = parent.items[parent.items.index(choice) + 1 :]
    return [choice, *rest], [[choice.then], rest]


def _only_attends(statement: Node) -> bool:
    """Whether it does nothing but pass barriers and jump, so that it cannot tell when."""
    match statement:
        case tree.Compound(items=items):
            return all(map(_only_attends, items))
        case tree.ExpressionStatement(operands=[tree.Call() as call]):
            return built_in_name(call) in BARRIERS
    return isinstance(statement, tree.SimpleStatement) and not statement.operands
