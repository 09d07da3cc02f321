"""Expressions that every work-item goes through, and that have effects only in those who are on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from ..._analysis.uniformity import Uniformity, conditional_operands
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.tree import Expression, Node
from ..._language.types import UNKNOWN, VOID, Array, Pointer, Vector
from ..._language.unit import Unit
from .lifting import literal
from .regions import Region, Team
from .statements import (
    Code,
    Part,
    assign,
    block,
    declare,
    enclosed,
    evaluate,
    goto,
    if_,
    joined,
    label,
    statement_expression,
)

# On llvmpipe, LLVM 15 can crash where a narrow integer that may be a plain 0 is compared.
_NARROW = ("char", "uchar", "short", "ushort")
_HIDDEN_ZERO = "(get_work_dim() >> 2)"


def holders(unit: Unit, nodes: Iterable[Node]) -> set[Node]:
    """These nodes, and all that hold one of them."""
    found: set[Node] = set()
    for node in nodes:
        while node not in found and node is not unit.root:
            found.add(node)
            node = unit.parents[node]
    return found


def spelled(type_: types.Type) -> str:
    """The name of a number's or a vector's type, or else ""."""
    element = types.element_of(type_)
    return str(types.vector(element, types.width_of(type_))) if element else ""


def type_of_value(expression: Part) -> Code:
    """The type of an expression, without the qualifiers and the address space of an lvalue."""
    return joined("__typeof__", enclosed(enclosed(joined("(void)0,", expression))))


class MaskedExpressions:
    """Masks expressions. A convergent call is one that all work-items must make together."""

    region: Region  # the one that is being built

    def __init__(
        self, changes: Changes, convergent_calls: Collection[Node], flow: Uniformity, team: Team
    ) -> None:
        self.changes, self.unit = changes, changes.unit
        self.flow, self.team, self.on = flow, team, team.on
        self.calls = flow.divergent.intersection(convergent_calls)  # those that some may not reach
        self.needs_mask = holders(self.unit, self.calls)
        self.opened = set(self.needs_mask)  # what those who are off go through, and not past

    def fresh(self, word: str) -> str:
        """A name for a new variable or label."""
        return f"{self.team.prefix}{word}{next(self.team.numbers)}"

    @contextmanager
    def new_region(self, at: Node) -> Iterator[None]:
        """Build another region meanwhile. No jump may lead into it or out of it but `return`."""
        outer = getattr(self, "region", None)
        self.region = Region(self.team, self.unit.token(at))
        yield
        if outer:
            self.region = outer

    def uniform_statement(self, node: Node) -> None:
        """Mask what is within a statement that all reach together."""
        raise NotImplementedError

    def divergent_statements(self, statements: list[Node]) -> None:
        """Mask adjacent statements, as the next part of the region."""
        raise NotImplementedError

    def uniform_expression(self, root: Expression) -> None:
        """Mask what is within an expression that all evaluate together."""
        pending: list[Node] = [root]
        while pending:
            node = pending.pop()
            if node not in self.needs_mask:
                continue
            if isinstance(node, tree.StatementExpression):
                self.uniform_statement(node.body)
            elif isinstance(node, Expression) and self._may_skip_a_call(node, only_in_some=True):
                with self.new_region(node):
                    statements = joined(self._hoisted(node), self.region.finish())
                self.changes.surround(node, *statement_expression(statements, value=node))
            else:
                pending += self._evaluated_parts(node)

    def hoist(self, root: Expression) -> Code:
        """Statements that make an expression's convergent calls. Results take the calls' places."""
        if root not in self.flow.divergent:
            self.uniform_expression(root)
            return ()
        statements: list[Code] = []
        pending: list[Node] = [root]
        while pending:
            node = pending.pop()
            if node not in self.opened:
                continue
            if isinstance(node, Expression) and self._must_be_hoisted(node):
                statements.append(self._hoisted(node))
            else:
                pending += reversed(self._evaluated_parts(node))
        return joined(*statements)

    def effect(self, node: Expression, variable: str = "") -> Code:
        """Statements that evaluate the expression in those who are on, and may assign it."""
        if variable:
            statement = assign(variable, enclosed(node))
        else:
            statement = evaluate(joined("(void)", enclosed(node)))
        return joined(self.hoist(node), if_(self.on, statement))

    def unless(self, test: Expression, point: int) -> Code:
        """Statements that send the work-items for which the test is false to a point."""
        hoisted = self.hoist(test)
        return joined(hoisted, self.region.branch(self._where_on(test, "!", enclosed(test)), point))

    def skipped(self, statement: Code) -> Code:
        """A statement that those who are off pass over. What it declares stays in scope."""
        after = self.fresh("after")
        return joined(if_(f"!{self.on}", goto(after)), statement, label(after))

    def settle_constant(self, node: Expression) -> bool:
        """Tell whether it is a constant integer, and have it read no variable if it is.

        Those who are off pass over declarations, so their `const` variables have no values.
        """
        number, element = self.unit.context.folder.integer(node), types.element_of(node.type)
        if number is None or not element:
            return False
        names = [part for part in tree.walk(node) if isinstance(part, tree.Name)]
        if any(name.symbol and name.symbol.owner for name in names):
            self.changes.replace(node, literal(number, element))
        return True

    def _where_on(self, test: Expression, *condition: Part) -> Code:
        """A condition on a test, which is false and not evaluated in those who are off."""
        if test not in self.flow.divergent:
            return joined(*condition)
        return joined(f"{self.on} ?", *condition, ": 0")

    def _evaluated_parts(self, node: Node) -> list[Node]:
        match node:
            case tree.BlockLiteral():
                raise Unsound(self.unit.token(node), "move the call out of this block literal.")
            case tree.Intrinsic(chosen=Expression() as chosen):
                return [chosen]
        return list(node.children())

    def _may_skip_a_call(self, node: Expression, only_in_some: bool = False) -> bool:
        """Whether it is a ?:, && or || that decides whether a convergent call is made."""
        test, skipped = conditional_operands(node) or (node, [])
        if isinstance(test.type, Vector) or self.opened.isdisjoint(skipped):
            return False
        return not only_in_some or skipped[0] in self.flow.divergent

    def _must_be_hoisted(self, node: Expression) -> bool:
        """Whether it is a convergent call, or decides whether or when one in it is made."""
        if node in self.calls or isinstance(node, tree.StatementExpression):
            return True
        return (isinstance(node, tree.Binary) and node.mark == ",") or self._may_skip_a_call(node)

    def _hoisted(self, node: Expression) -> Code:
        """Statements that do what of this node cannot wait. The rest of it stays in its place."""
        match node:
            case tree.Call():
                return self._call(node)
            case tree.StatementExpression():
                return self._statement_expression(node)
            case tree.Conditional():
                return self._conditional(node)
            case tree.Binary(mark=","):
                self.changes.replace(node, *enclosed(node.right))
                return joined(self.effect(node.left), self.hoist(node.right))
        assert isinstance(node, tree.Binary)
        return self._logical(node)

    def _call(self, call: tree.Call) -> Code:
        statements: list[Code] = []
        arguments: list[Part] = []
        for position in range(len(call.arguments)):
            first, value = self.argument(call, position)
            statements.append(first)
            arguments += [",", value]
        made = joined(call.callee, enclosed(joined(*arguments[1:])))
        condition = self.condition_of(call)
        if call.type == VOID:
            self.changes.replace(call, "((void)0)")
            making = evaluate(made)
            return joined(*statements, if_(condition, making) if condition else making)
        result = self.fresh("value")
        self.changes.replace(call, result)
        if condition:
            making = joined(declare(self._type(call), result), if_(condition, assign(result, made)))
            return joined(*statements, making)
        return joined(*statements, declare(self._type(call), result, made))

    def condition_of(self, call: tree.Call) -> str:
        """A test that the whole team shares and that must hold for it to make a call, or ""."""
        return ""

    def argument(self, call: tree.Call, position: int) -> tuple[Code, Part]:
        """Statements to run first, and a form of an argument that is safe for all to evaluate."""
        argument = tree.as_written(call.arguments[position])
        if isinstance(argument, tree.String) or self.settle_constant(argument):
            return (), argument
        hoisted = self.hoist(argument)
        if type_name := spelled(argument.type):
            opening = f"(({type_name})({self.on} ? ("
            zero = _HIDDEN_ZERO if type_name in _NARROW else "0"
            return hoisted, joined(opening, argument, f") : ({type_name}){zero}))")
        if isinstance(argument.type, Pointer | Array) or argument.type is UNKNOWN:
            return hoisted, joined(f"({self.on} ? (", argument, ") : 0)")
        if isinstance(tree.bare(argument), tree.Name) or isinstance(argument.type, types.Block):
            return hoisted, argument
        value = self.fresh("value")
        return joined(hoisted, self.skipped(declare(self._type(argument), value, argument))), value

    def _logical(self, node: tree.Binary) -> Code:
        left, end = self.fresh("test"), self.region.point()
        self.changes.replace(node, f"({left} {node.mark}", node.right, ")")
        is_decided = f"!{left}" if node.mark == "&&" else left
        return joined(
            self.hoist(node.left),
            declare("int", left, self._where_on(node.left, "!!", enclosed(node.left))),
            self.region.branch(f"{self.on} && {is_decided}", end),
            self.hoist(node.right),
            self.region.place(end),
        )

    def _conditional(self, node: tree.Conditional) -> Code:
        test, other, end = self.fresh("test"), self.region.point(), self.region.point()
        self.changes.replace(node, *enclosed(joined(test, "?", node.chosen, ":", node.other)))
        hoisted = self.hoist(node.test)
        if node.chosen:
            declared = declare("int", test, self._where_on(node.test, "!!", enclosed(node.test)))
        else:
            declared = self.skipped(declare(self._type(node.test), test, enclosed(node.test)))
        return joined(
            hoisted,
            declared,
            self.region.branch(f"{self.on} && !{test}", other),
            self.hoist(node.chosen) if node.chosen else None,
            self.region.jump(end),
            self.region.place(other),
            self.hoist(node.other),
            self.region.place(end),
        )

    def _statement_expression(self, node: tree.StatementExpression) -> Code:
        *rest, last = node.body.items
        if node.type == VOID:
            self.changes.replace(node, "((void)0)")
            self.divergent_statements(node.body.items)
            return (node.body,)
        if not isinstance(last, tree.ExpressionStatement):
            raise Unsound(self.unit.token(last), "put an empty statement after this label.")
        result = self.fresh("value")
        self.changes.replace(node, result)
        self.divergent_statements(rest)
        self.changes.replace(last, *block(self.effect(last.operands[0], result)))
        return joined(declare(self._type(node), result), node.body)

    def _type(self, node: Expression) -> Part:
        """The type of a variable that can hold the expression's value."""
        return spelled(node.type) or type_of_value(self.unit.tokens_of(node))
