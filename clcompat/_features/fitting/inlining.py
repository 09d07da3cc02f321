"""Brings all of a kernel's barriers into its own body, each as a statement by itself.

In the result every local name is distinct. A statement that holds a barrier is a block, or else an
`if`, a `do` or a `switch` whose test is the variable CHOICE. Only a `goto` leaves such a statement.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from operator import attrgetter

from ..._analysis.calls import CallGraph, built_in_name, callees_of, parameters_of
from ..._analysis.evaluation import is_evaluated
from ..._analysis.jumps import Labels, jumps_caught_by
from ..._analysis.uniformity import Uniformity, conditional_operands
from ..._analysis.uses import uses_of
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tokens import Token
from ..._language.tree import Expression, Node
from ..._language.unit import Unit
from ..._passes.editing.declarations import Declarations, private_name
from ..._passes.editing.masked_expressions import holders, spelled
from ..._passes.editing.masking import is_fixed_text, result_variable
from ..._passes.editing.names import keep_own_name
from ..._passes.editing.statements import (
    Code,
    Part,
    assign,
    block,
    declare,
    do_while,
    enclosed,
    evaluate,
    goto,
    if_,
    joined,
    label,
)
from ..warps.work_groups import BARRIERS
from .copies import FULL_BARRIER

CHOICE = "clcompat_choice"

_LOCAL_KINDS = ("variable", "parameter", "typedef", "enumerator", "tag")
_MOST_COPIES = 2000
_UNFUSED = "#pragma OPENCL FP_CONTRACT OFF"


def inline_barriers(unit: Unit, kernel: Symbol, *, opens_loops: bool) -> Unit:
    """The unit with the kernel in that form. Its parameters are never written."""
    inliner = _Inliner(unit)
    if opens_loops:
        inliner.open_loops_over_local_memory()
    body = _Copy(inliner, kernel).of_kernel()
    changes, definition = Changes(unit), unit.definitions[kernel]
    last = max(map(unit.definitions.__getitem__, inliner.copied), key=attrgetter("start"))
    # A pragma holds where a function was written. Not to fuse is right under either.
    is_unfused = any(token.text.split() == _UNFUSED.split() for _, token in unit.directives)
    head = joined(definition.specifiers, *definition.declarators)
    changes.remove(definition)
    changes.after(last, *joined(_UNFUSED if is_unfused else None, head, block(body)))
    return changes.result()


def is_object(type_: types.Type) -> bool:
    """Whether it is an image, a sampler or a pipe. No array can hold one."""
    is_image = isinstance(type_, types.Opaque) and type_.is_image
    return is_image or type_ == types.SAMPLER or isinstance(type_, types.Pipe)


def labels_alone(unit: Unit, labelled: tree.Labelled) -> Code:
    """A statement's labels, before an empty one."""
    parts: list[Part] = []
    done = labelled.start
    for case in labelled.cases:
        parts += [unit.tokens_of(Node(done, case.start)), case]
        done = case.end
    return joined(*parts, unit.tokens_of(Node(done, labelled.statement.start)), ";")


class _Inliner:
    """What the copies of all functions share."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.labels, self.numbers = unit, Labels(unit), count(1)
        self.copied: list[Symbol] = []
        graph = self._graph = CallGraph(unit)
        owners = {
            call: function
            for function, calls in graph.calls.items()
            for call in calls
            if built_in_name(call) in BARRIERS
        }
        waiting = self._waiting = set(graph.reaching(owners.values()))
        leading = [call for call in unit.every(tree.Call) if waiting.intersection(callees_of(call))]
        self.calls = {call for call in (*owners, *leading) if is_evaluated(unit, call)}
        self.opened = holders(unit, self.calls)
        self.locals: dict[Symbol | None, list[Symbol]] = {function: [] for function in graph.calls}
        for symbol in unit.symbols:
            if symbol.owner and symbol.kind in _LOCAL_KINDS and "extern" not in symbol.words:
                self.locals.setdefault(symbol.owner, []).append(symbol)

    def open_loops_over_local_memory(self) -> None:
        """Treat some loops that all run together as if they held a barrier.

        The plays then take each turn together, and the compiler can share what they all load.
        """
        unit = self.unit
        hinted = {position for position, _ in unit.directives}
        loops = [
            loop
            for loop in unit.every(tree.Loop)
            if loop not in self.opened and unit.parents[loop] in self.opened
            if loop.start not in hinted and _is_plain_over_local_memory(loop)
        ]
        if loops:
            flow = Uniformity(self._graph, self._waiting, lambda function, name: False)
            self.opened.update(loop for loop in loops if loop not in flow.forks)

    def fresh(self, word: str) -> str:
        return f"clcompat_folded_{word}{next(self.numbers)}"


def _is_plain_over_local_memory(loop: tree.Loop) -> bool:
    inside = tree.walk(loop.body)
    if any(isinstance(node, tree.Loop | tree.Jump | tree.Labelled) for node in inside):
        return False
    places = (node.storage for node in inside if isinstance(node, Expression))
    return any(storage and storage.space == "local" for storage in places)


class _Copy:
    """One copy of a function's body."""

    def __init__(self, inliner: _Inliner, function: Symbol) -> None:
        self._inliner, self._unit, self._opened = inliner, inliner.unit, inliner.opened
        self._function, self._definition = function, inliner.unit.definitions[function]
        self._changes = Changes(self._unit)
        self._number = str(next(inliner.numbers))
        self._result = ""
        self._targets: set[str] = set()  # the labels of ours that a goto names
        inliner.copied.append(function)
        if len(inliner.copied) > _MOST_COPIES:
            reason = "its calls lead to too many barriers. Call it from fewer places."
            raise Unsound(self._unit.token(function.mentions[0]), reason)

    def of_kernel(self) -> Code:
        """The body. A parameter that may change becomes a variable."""
        start: list[Code] = []
        kept: set[Symbol] = set()
        for parameter in self._definition.declarators[0].parameter_list:
            symbol = parameter.declarators[0].symbol
            if not symbol:
                continue
            if uses_of(self._unit, symbol).isdisjoint(("write", "address")):
                kept.add(symbol)
            else:
                start.append(joined(parameter, "=", symbol.name, ";"))
        self._rename(kept, {})
        return self._printed(joined(*start, self._body()))

    def of_call(self, arguments: Iterable[Part], objects: dict[int, str], result: str) -> Code:
        """Statements in place of a call. `objects` names the images and samplers among them."""
        self._result = result
        symbols = parameters_of(self._unit, self._function)
        self._rename((), {symbols[index]: name for index, name in objects.items()})
        start: list[Code] = []
        parameters = self._definition.declarators[0].parameter_list
        for index, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
            if index in objects:
                continue
            if symbols[index]:
                start.append(joined(self._printed(joined(parameter)), "= (", argument, ");"))
            else:
                start.append(evaluate(joined("(void)", enclosed(argument))))
        return joined(*start, self._printed(self._body()))

    def _rename(self, kept: Iterable[Symbol], aliases: dict[Symbol | None, str]) -> None:
        keep_own_name(self._changes, self._function)
        for symbol in self._inliner.locals[self._function]:
            if symbol not in kept and symbol.mentions:
                name = aliases.get(symbol) or self._name_of(symbol)
                for mention in symbol.mentions:
                    self._changes.rename(mention, name)

    def _name_of(self, symbol: Symbol) -> str:
        return private_name(self._unit, symbol.mentions[0], symbol.name, self._number)

    def _printed(self, code: Code) -> Code:
        """The code as tokens, in which the function's labels have names of this copy's."""
        own = self._own_labels()
        at = self._definition.declarators[0]
        holder = Node(at.start, at.start)
        self._changes.replace(holder, *code)
        return (
            [
                token.respelled(f"clcompat_{self._number}_{token.text}") if token in own else token
                for token in self._changes.printed(holder)
            ],
        )

    def _own_labels(self) -> set[Token]:
        unit, found = self._unit, set()
        for jump in tree.within(self._definition, unit.every(tree.Jump)):
            if jump.keyword == "goto":
                found.add(unit.tokens_of(jump)[1])
        for labelled in tree.within(self._definition, unit.every(tree.Labelled)):
            for index in range(labelled.start, labelled.statement.start):
                is_in_case = any(case.start <= index < case.end for case in labelled.cases)
                if (
                    unit.texts[index + 1] == ":"
                    and unit.texts[index] != "default"
                    and not is_in_case
                ):
                    found.add(unit.tokens[unit.positions[index]])
        return found

    def _body(self) -> Code:
        body, end = self._definition.body, self._inliner.fresh("end")
        assert body
        for jump in self._inliner.labels.jumps_out_of(body):
            if isinstance(jump, tree.Return):
                self._replace_return(jump, None if jump is body.items[-1] else end)
        return joined(*map(self._statement, body.items), self._label(end))

    def _replace_return(self, jump: tree.Return, end: str | None) -> None:
        value: Part = None
        for operand in jump.operands:
            value = assign(self._result, enclosed(operand)) if self._result else evaluate(operand)
        self._changes.replace(jump, *block(value, self._goto(end) if end else None))

    def _goto(self, name: str) -> Code:
        self._targets.add(name)
        return goto(name)

    def _label(self, name: str) -> Part:
        return label(name) if name in self._targets else None

    def _statement(self, node: Node) -> Code:
        """Statements that do what this one does. Their variables may outlive it."""
        if node not in self._opened:
            return (node,)
        match node:
            case tree.Compound():
                return joined(*map(self._statement, node.items))
            case tree.Labelled():
                return joined(labels_alone(self._unit, node), self._statement(node.statement))
            case tree.If():
                otherwise = node.otherwise and joined(
                    "else", block(self._statement(node.otherwise))
                )
                then = block(self._statement(node.then))
                return joined(self._choose(node.test), if_(CHOICE, then), otherwise)
            case tree.Loop():
                return self._loop(node)
            case tree.Switch():
                return self._switch(node)
            case tree.Declaration():
                return self._declaration(node)
        assert isinstance(node, tree.SimpleStatement)
        if type(node) is tree.ExpressionStatement:
            return self._effect(node.operands[0])
        return joined(*map(self._hoist, node.operands), node)

    def _choose(self, test: Expression | None) -> Code:
        if test is None:
            return assign(CHOICE, "1")
        return joined(self._hoist(test), assign(CHOICE, joined("!!", enclosed(test))))

    def _catch(self, node: tree.Loop | tree.Switch, targets: dict[str, str]) -> None:
        """Turn the statement's own `break` and `continue` into gotos."""
        for jump in self._inliner.labels.jumps_out_of(node.body):
            if jump.keyword in jumps_caught_by(node) and not self._changes.is_replaced(jump):
                self._changes.replace(jump, *self._goto(targets[jump.keyword]))

    def _loop(self, node: tree.Loop) -> Code:
        end, step = self._inliner.fresh("end"), self._inliner.fresh("step")
        self._catch(node, {"break": end, "continue": step})
        first = node.first and self._statement(node.first)
        turn = joined(self._statement(node.body), self._label(step))
        if node.step:
            turn = joined(turn, self._effect(node.step))
        test = self._choose(node.test)
        if node.keyword == "do":
            loop = do_while(turn, test, test=CHOICE)
        elif node.test and any(self._declares(part) for part in tree.walk(node.test)):
            loop = do_while(test, if_(CHOICE, block(turn, self._choose(None))), test=CHOICE)
        else:  # PoCL fails on nests of loops that are left in the middle
            loop = joined(test, if_(CHOICE, block(do_while(turn, test, test=CHOICE))))
        return joined(first, loop, self._label(end))

    def _declares(self, node: Node) -> bool:
        """Whether it brings names with it, so that its text cannot stand twice."""
        return node in self._opened or isinstance(node, tree.StatementExpression | tree.Tagged)

    def _switch(self, node: tree.Switch) -> Code:
        end = self._inliner.fresh("end")
        self._catch(node, {"break": end})
        if not (type_ := spelled(node.test.type)):
            raise Unsound(self._unit.token(node.test), "cast this value to an integer type.")
        return joined(
            self._hoist(node.test),
            assign(CHOICE, enclosed(node.test)),
            f"switch (({type_}){CHOICE})",
            block(self._statement(node.body)),
            self._label(end),
        )

    def _declaration(self, node: tree.Declaration) -> Code:
        """Declare each variable on its own, after the barriers of its initialiser."""
        parts: list[Part] = list(node.specifiers.parts)
        statements: list[Code] = []
        for declarator in node.declarators:
            if len(statements) == 1:  # only the first may define a struct
                parts = [self._without_definition(part) for part in node.specifiers.parts]
            hoisted = declarator.initialiser and self._hoist(declarator.initialiser)
            statements.append(joined(hoisted, *parts, declarator, ";"))
        return joined(*statements)

    def _without_definition(self, specifier: Node) -> Part:
        if isinstance(specifier, tree.Tagged) and specifier.members is not None:
            return joined(*Declarations(self._changes).reference(specifier))
        return specifier

    def _effect(self, node: Expression) -> Code:
        hoisted = self._hoist(node)
        if tree.bare(node) in self._inliner.calls:
            return hoisted
        return joined(hoisted, evaluate(joined("(void)", enclosed(node))))

    def _hoist(self, node: Node) -> Code:
        """Statements that pass an expression's barriers. What is left of it stays in its place."""
        if node not in self._opened:
            return ()
        match node:
            case tree.Call() if node in self._inliner.calls:
                return self._barrier(node) if built_in_name(node) else self._call(node)
            case tree.StatementExpression():
                return self._statement_expression(node)
            case tree.Binary(mark=","):
                self._changes.replace(node, *enclosed(node.right))
                return joined(self._effect(node.left), self._hoist(node.right))
            case tree.Intrinsic(chosen=Expression() as chosen):
                self._changes.replace(node, *enclosed(chosen))
                return self._hoist(chosen)
            case tree.BlockLiteral():
                raise Unsound(self._unit.token(node), "move the barrier out of this block literal.")
        test, skipped = conditional_operands(node) or (None, [])
        if test and not isinstance(test.type, types.Vector) and self._opened.intersection(skipped):
            return self._conditional(node, test)
        return joined(*map(self._hoist, node.children()))

    def _conditional(self, node: Node, test: Expression) -> Code:
        """Pass the barriers of the operand of ?:, && or || that is evaluated."""
        holds, end, other = map(self._inliner.fresh, ("test", "end", "other"))
        start = joined(self._hoist(test), declare("int", holds, joined("!!", enclosed(test))))
        if isinstance(node, tree.Binary):
            self._changes.replace(node, f"({holds} {node.mark}", node.right, ")")
            is_decided = f"!{holds}" if node.mark == "&&" else holds
            return joined(start, if_(is_decided, goto(end)), self._hoist(node.right), label(end))
        assert isinstance(node, tree.Conditional)
        if not node.chosen:
            raise Unsound(self._unit.token(node), "write the middle operand of this ?: out.")
        self._changes.replace(node, f"({holds} ?", node.chosen, ":", node.other, ")")
        chosen = joined(if_(f"!{holds}", goto(other)), self._hoist(node.chosen), goto(end))
        return joined(start, chosen, label(other), self._hoist(node.other), label(end))

    def _statement_expression(self, node: tree.StatementExpression) -> Code:
        *rest, last = node.body.items
        if node.type == types.VOID or type(last) is not tree.ExpressionStatement:
            self._changes.replace(node, "((void)0)")
            return self._statement(node.body)
        [value] = last.operands
        statements = joined(*map(self._statement, rest), self._hoist(value))
        if not (type_ := spelled(node.type)):
            self._changes.replace(node, *enclosed(value))
            return statements
        result = self._inliner.fresh("value")
        self._changes.replace(node, result)
        return joined(statements, declare(type_, result, enclosed(value)))

    def _barrier(self, call: tree.Call) -> Code:
        self._changes.replace(call, "((void)0)")
        if all(map(is_fixed_text, call.arguments)):
            return evaluate(self._unit.tokens_of(call))
        return joined(*map(self._effect, call.arguments), evaluate(FULL_BARRIER))

    def _call(self, call: tree.Call) -> Code:
        callee = call.function
        if not isinstance(callee, Symbol):
            raise Unsound(self._unit.token(call), "we cannot tell which overload this call means.")
        result, start = "", joined(*map(self._hoist, call.arguments))
        if call.type != types.VOID:
            result = self._inliner.fresh("value")
            start = joined(start, result_variable(result, callee, self._unit.definitions[callee]))
        self._changes.replace(call, result or "((void)0)")
        objects = {
            index: self._changes.printed(name)[0].text
            for index, name in enumerate(map(tree.bare, call.arguments))
            if isinstance(name, tree.Name) and is_object(name.type)
        }
        return joined(start, _Copy(self._inliner, callee).of_call(call.arguments, objects, result))
