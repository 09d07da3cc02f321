"""Control flow that keeps all work-items together, so that each makes every convergent call.

Code that only some would run becomes a region (see regions.py). A statement in it is *opened* if
all must go through it, and then its branches, loops and jumps become those of the region. The other
statements stay as they are, and those who are off pass over them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from itertools import groupby

from ..._analysis.calls import built_in_name
from ..._analysis.counting import is_short_count
from ..._analysis.uniformity import Uniformity
from ..._analysis.uses import names_of, use_of
from ..._language import keywords, tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from .declarations import Declarations
from .masked_expressions import MaskedExpressions, holders, spelled, type_of_value
from .regions import RETURNED, Team
from .statements import (
    Code,
    Part,
    assign,
    block,
    break_,
    declare,
    enclosed,
    evaluate,
    goto,
    if_,
    joined,
    label,
    return_,
    switch,
)

ENTERED = "clcompat_entered"  # Team.entered, unless a team has a prefix of its own


class Masking(MaskedExpressions):
    """Masks functions. `flow` must have analysed each that makes one of the convergent calls."""

    def __init__(
        self, changes: Changes, convergent_calls: Collection[Node], flow: Uniformity, team: Team
    ) -> None:
        super().__init__(changes, convergent_calls, flow, team)
        self._labels = flow.labels
        self._points: dict[Node, int] = defaultdict(lambda: self.region.point())  # of labels
        self._exits: dict[str, int] = {}  # the points of `break` and `continue`
        self._result = f"{team.prefix}result"
        self._returns_value = False
        self._open_for_jumps()

    def is_needed(self, function: Symbol) -> bool:
        """Whether the function has a convergent call that only some work-items may reach."""
        return self.unit.definitions[function] in self.needs_mask

    def function(self, function: Symbol, is_entered: bool) -> None:
        """Mask a function. With `is_entered`, its caller says which work-items are on."""
        definition = self.unit.definitions[function]
        body = definition.body
        assert body
        self._returns_value = False
        start = declare("int", self.on, self.team.entered if is_entered else "1")
        if self.is_needed(function):
            self.uniform_statement(body)
            start = joined(start, declare("int", self.team.target, str(RETURNED)))
        if self._returns_value:
            start = joined(start, result_variable(self._result, function, definition))
            self.changes.after(body.items[-1], *return_(self._result))
        self.changes.lead(body.items[0], *start)

    def _open_for_jumps(self) -> None:
        """Open the labels that are reached from other blocks, and the expressions that are left."""
        labels, divergent = self._labels, self.flow.divergent
        wanted: list[Node] = [
            node
            for node in self.unit.every(tree.StatementExpression)
            if node in divergent and any(labels.jumps_out_of(node.body))
        ]
        while True:
            self.opened |= holders(self.unit, wanted)
            wanted = [case for case, owner in labels.switch_of.items() if owner in self.opened]
            wanted += [
                target
                for jump, target in labels.of_goto.items()
                if not all(map(self.is_passed_over, labels.span(jump)))
            ]
            wanted = [node for node in wanted if node in divergent and node not in self.opened]
            if not wanted:
                return

    def is_passed_over(self, statement: Node) -> bool:
        """Whether those who are off skip a statement of a region."""
        match statement:
            case _ if statement in self.opened:
                return False
            case tree.ExpressionStatement(operands=[tree.Call() as call]):
                return not (self.team.is_work_group and _is_plain_barrier(call))
            case tree.Declaration():  # compilers must see the one value that such a variable has
                return not any(
                    declarator.type == types.SAMPLER or isinstance(declarator.type, types.Block)
                    for declarator in statement.declarators
                )
        return True

    def uniform_statement(self, node: Node) -> None:
        if node not in self.needs_mask and node not in self.flow.leaving:
            return
        if isinstance(node, tree.Compound):
            self._uniform_block(node.items)
        elif node in self.flow.forks:
            self.changes.before(node, "{")
            self._region([node], None)
            self.changes.after(node, "}")
        else:
            for child in node.children():
                if isinstance(child, Expression):
                    self.uniform_expression(child)
                elif isinstance(node, tree.Loop) and child in self.flow.leaving:
                    self._body_with_continue(child)
                else:
                    self.uniform_statement(child)

    def _body_with_continue(self, body: Node) -> None:
        """Mask the body of a loop whose turns all begin together, and some may end early."""
        if body not in self.needs_mask:
            return
        with self._catching({"continue": RETURNED}):
            self.uniform_statement(body)
        self.changes.surround(body, *block(body, assign(self.on, "1")))

    def _uniform_block(self, items: list[Node]) -> None:
        stretch: list[Node] = []
        for item in items:
            if item in self.flow.divergent:
                stretch.append(item)
                continue
            if stretch:
                self._region(stretch, item)
                stretch = []
            self.uniform_statement(item)
        if stretch:
            self._region(stretch, None)

    def _region(self, statements: list[Node], following: Node | None) -> None:
        """Make a region of adjacent statements. A goto may lead to the one that follows them."""
        with self.new_region(statements[0]):
            self.divergent_statements(statements)
            end = self._points[following] if following else 0
            self.changes.after(statements[-1], *self.region.finish(end))

    def divergent_statements(self, statements: list[Node]) -> None:
        for is_skipped, adjacent in groupby(statements, self.is_passed_over):
            if is_skipped:
                self._pass_over(list(adjacent))
                continue
            for statement in adjacent:
                if statement in self.opened:
                    self._open(statement)

    def _masked(self, statement: Node | None) -> Part:
        """Mask a statement as the next part of the region, and return it."""
        if statement:
            self.divergent_statements([statement])
        return statement

    def _pass_over(self, statements: list[Node]) -> None:
        """Have those who are off pass over statements, and switch off those who jump out."""
        after = self.fresh("after")
        found = self._labels.jumps_out_of(*statements)
        jumps = [jump for jump in found if not self.changes.is_replaced(jump)]
        for jump in jumps:
            self.changes.replace(jump, *block(self._jump(jump), goto(after)))
        if statements[0] in self.flow.divergent:
            self.changes.before(statements[0], *if_(f"!{self.on}", goto(after)))
        if not self._labels.may_complete(statements[-1]):
            self.region.end_block()
        self.changes.after(statements[-1], *label(after), *(self.region.place() if jumps else ()))

    def _jump(self, jump: tree.Jump) -> Code:
        """What a work-item that is on does in place of a jump."""
        if jump in self._labels.of_goto:
            return self.region.leave(self._points[self._labels.of_goto[jump]])
        if jump.keyword != "return":
            # One without a target stays, for the compiler to reject.
            is_known = jump.keyword in self._exits
            return self.region.leave(self._exits[jump.keyword]) if is_known else (jump,)
        result: Part = None
        for value in jump.operands:
            if value.type == types.VOID:
                result = evaluate(value)
            else:
                result = assign(self._result, enclosed(value))
                self._returns_value = True
        return joined(result, self.region.leave(RETURNED))

    @contextmanager
    def _catching(self, exits: dict[str, int]) -> Iterator[None]:
        """Send `break` or `continue` to these points meanwhile."""
        outer, self._exits = self._exits, self._exits | exits
        yield
        self._exits = outer

    def _open(self, node: Node) -> None:
        match node:
            case tree.Compound():
                self.divergent_statements(node.items)
            case tree.Labelled():
                arrival = self.region.place(self._points[node])
                self.changes.replace(node, *joined(arrival, self._masked(node.statement)))
            case tree.If():
                self._if(node)
            case tree.Loop() if self.is_counted(node):
                self.counted_loop(node)
            case tree.Loop():
                self._loop(node)
            case tree.Switch():
                self._switch(node)
            case tree.Declaration():
                self._declaration(node)
            case tree.ExpressionStatement(operands=[operand]):
                self.changes.replace(node, *self.effect(operand))
            case tree.SimpleStatement():
                self.changes.before(node, *joined(*map(self.hoist, node.operands)))
                self._pass_over([node])

    def _declaration(self, node: tree.Declaration) -> None:
        """Declare each variable on its own, after the convergent calls of its initialiser."""
        specifiers = joined(*node.specifiers.parts)
        statements: list[Code] = []
        for declarator in node.declarators:
            if len(statements) == 1:  # only the first may define a struct
                specifiers = joined(*map(self._without_definition, node.specifiers.parts))
            hoisted = self.hoist(declarator.initialiser) if declarator.initialiser else None
            statements.append(joined(hoisted, self.skipped(joined(specifiers, declarator, ";"))))
        self.changes.replace(node, *joined(*statements))

    def _without_definition(self, specifier: Node) -> Part:
        if isinstance(specifier, tree.Tagged) and specifier.members is not None:
            return joined(*Declarations(self.changes).reference(specifier))
        return specifier

    def _if(self, first: tree.If) -> None:
        """Open an `if` with each `else if`, which may repeat more often than Python can recurse."""
        region, end = self.region, self.region.point()
        statements: list[Part] = []
        node: Node | None = first
        while isinstance(node, tree.If) and node in self.opened:
            otherwise = region.point() if node.otherwise else end
            statements += [self.unless(node.test, otherwise), self._masked(node.then)]
            if node.otherwise:
                statements += [region.jump(end), region.place(otherwise)]
            node = node.otherwise
        self.changes.replace(first, *block(*statements, self._masked(node), region.place(end)))

    def _loop(self, node: tree.Loop) -> None:
        region, test = self.region, node.test
        head, step, end = region.point(), region.point(), region.point()
        if node.first in self.flow.divergent:
            self._masked(node.first)
        elif node.first:
            self.uniform_statement(node.first)
        # A test at the top would cost a last turn in which all are off, so it is repeated below.
        is_do = node.keyword == "do"
        is_rotated = test is not None and not is_do and self._can_be_repeated(test)
        runs_once = is_do and test is not None and self.unit.context.folder.value(test) == 0
        code = [self.unless(test, end) if test and is_rotated else None, region.place(head)]
        with nullcontext() if runs_once else region.loop(head):
            if test and not (is_do or is_rotated):
                code.append(self.unless(test, end))
            with self._catching({"break": end, "continue": step}):
                code += [joined(self._masked(node.body)), region.place(step)]
            if node.step:
                code.append(self.effect(node.step))
            if not runs_once:
                if test and (is_do or is_rotated):
                    code.append(self.unless(test, end))
                code.append(region.jump(head))
        self.changes.replace(node, *block(node.first, *code, region.place(end)))

    def _can_be_repeated(self, test: Expression) -> bool:
        """Whether its text may stand twice: it holds no convergent call, and declares nothing."""
        parts = tree.walk(test)
        declares = any(isinstance(part, tree.StatementExpression | tree.Tagged) for part in parts)
        return test not in self.opened and not declares

    def is_counted(self, node: tree.Loop) -> bool:
        """Whether it counts from one constant to another, as those who are off can too."""
        first = node.first
        if not isinstance(first, tree.Declaration) or len(first.declarators) != 1:
            return False
        counter, start = first.declarators[0].symbol, first.declarators[0].initialiser
        if not (counter and start and node.test and node.step):
            return False
        if any(self._labels.jumps_out_of(node.body)) or self._labels.is_entered(node.body):
            return False
        inside = (name for name in names_of(counter) if name.start >= node.body.start)
        if any(use_of(self.unit, name) in ("write", "address") for name in inside):
            return False
        return is_short_count(self.unit, counter, start, node.test, node.step)

    def counted_loop(self, node: tree.Loop) -> None:
        """Keep a loop that needs no vote. Its body is a region of its own."""
        pending = [part for part in node.children() if part is not node.body]
        while pending:
            part = pending.pop()
            if not (isinstance(part, Expression) and self.settle_constant(part)):
                pending += part.children()
        self.changes.before(node.body, "{")
        self._region([node.body], None)
        self.changes.after(node.body, "}")

    def _switch(self, node: tree.Switch) -> None:
        """Have a switch without effects send each work-item to the point of its case."""
        region, end = self.region, self.region.point()
        hoisted = self.hoist(node.test)
        cases = []
        for case in self._labels.cases[node]:
            labels = self.unit.tokens_of(case)[: case.statement.start - case.start]
            cases.append(joined(labels, region.leave(self._points[case]), break_()))
        self._drop_fallthroughs(node)
        choice = switch(node.test, *cases)
        if node.test in self.flow.divergent:
            choice = if_(self.on, choice)
        start = joined(hoisted, choice, region.jump(end), region.place())
        with self._catching({"break": end}):
            self._masked(node.body)
        self.changes.replace(node, *block(start, node.body, region.place(end)))

    def _drop_fallthroughs(self, node: tree.Switch) -> None:
        """Take the attribute `fallthrough` out of a switch, since no case will follow it."""
        for inner in tree.walk(node.body):
            if isinstance(inner, tree.ExpressionStatement) and not inner.operands:
                if inner.end - inner.start > 1 and not self.changes.is_replaced(inner):
                    self.changes.replace(inner, ";")


def _is_plain_barrier(call: tree.Call) -> bool:
    """Whether it is a work-group's barrier whose arguments read no variable and call nothing."""
    is_barrier = built_in_name(call) in ("barrier", "work_group_barrier")
    return is_barrier and all(map(is_fixed_text, call.arguments))


def is_fixed_text(argument: Expression) -> bool:
    """Whether an expression reads no variable of its function, and calls nothing."""
    return not any(
        isinstance(part, tree.Call | tree.StatementExpression)
        or (isinstance(part, tree.Name) and part.symbol and part.symbol.owner)
        for part in tree.walk(argument)
    )


def result_variable(name: str, function: Symbol, definition: tree.Declaration) -> Code:
    """The declaration of a variable that can hold the function's result."""
    assert isinstance(function.type, types.Function)
    result = function.type.result
    if type_name := spelled(result):
        return declare(type_name, name, "0")
    stars = definition.declarators[0].derivations[1:]
    specifiers = [
        part
        for part in definition.specifiers.parts
        if not isinstance(part, tree.Attributes)
        if not (isinstance(part, tree.Word) and part.text in keywords.STORAGE)
    ]
    type_ = type_of_value(joined("*(", *specifiers, *reversed(stars), "*)0"))
    return declare(type_, name, "0" if isinstance(result, types.Pointer) else None)
