"""Which statements every work-item of a team runs together. It errs towards saying "not all".

A value is *varying* if it may differ between work-items. A statement is *divergent* if only some
of them may run it. Each leads to more of the other. One walk links these facts to their causes.
There a node stands for the fact that its value varies, and a function for that of its result.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from .._language import tree
from .._language.symbols import BuiltIn, Symbol
from .._language.tree import Expression, Node
from .._language.types import Array
from .calls import CallGraph, built_in_name, callees_of, parameters_of
from .implications import Fact, Implications
from .jumps import Labels, jumps_caught_by
from .versions import Versions

# By keyword, the fact that only some work-items leave a statement by such a jump.
_Jumps = dict[str, Fact]

_VARYING_BUILT_INS = re.compile(
    r"get_(?:local|global)_(?:linear_)?id|atom(?:ic)?_.*|.*sub_group.*|work_group_scan_.*"
    r"|.*_pipe.*|printf|enqueue_.*|.*_event|__builtin_mem.*"
)


def conditional_operands(node: Node) -> tuple[Expression, list[Expression]] | None:
    """The test of a ?:, && or ||, and the operands that it may skip."""
    match node:
        case tree.Conditional():
            return node.test, [operand for operand in (node.chosen, node.other) if operand]
        case tree.Binary(mark="&&" | "||"):
            return node.left, [node.right]
    return None


def differs_by_itself(call: tree.Call) -> bool:
    """Whether a built-in's result may differ between work-items even if its arguments do not."""
    is_known = isinstance(call.function, BuiltIn)
    return not is_known or _VARYING_BUILT_INS.fullmatch(built_in_name(call)) is not None


class Uniformity:
    """The analysis of some functions, which must include the callers of each.

    `is_shared` tells whether a built-in, called in a function, gives the whole team one value
    whatever its arguments. So do the program's `shared_functions`. With `is_in_step`, no write to
    local memory races with a read, so all read the same from one address even if it is volatile.

    A loop in which only some take a `continue` is no fork, since they meet again in each turn.
    Its body is then among `leaving`.
    """

    def __init__(
        self,
        graph: CallGraph,
        functions: Collection[Symbol],
        is_shared: Callable[[Symbol, str], bool],
        *,
        is_in_step: bool = False,
        shared_functions: Collection[Symbol] = (),
    ) -> None:
        self.labels = Labels(graph.unit)
        self._unit = graph.unit
        self._functions = functions
        self._is_shared = is_shared
        self._is_in_step = is_in_step
        self._shared_functions = shared_functions
        self._facts = Implications()
        self._versions = Versions(self._unit, functions, self.labels, self._facts)
        self._divergent: dict[Node, Fact] = defaultdict(Fact)
        self._forks: dict[Node, Fact] = defaultdict(Fact)
        self._leaving: dict[Node, _Jumps] = {}
        self._partial: dict[Symbol, Fact] = defaultdict(Fact)
        self._read_other_functions(graph)
        self._read_labels()
        for function, definition in self._unit.definitions.items():
            if function in functions and definition.body:
                self._read_function(function, definition.body)
        holding = self._facts.holding
        # Statements and calls that only some may run.
        self.divergent = {node for node, fact in self._divergent.items() if fact in holding}
        # Ifs, loops and switches in which they may part.
        self.forks = {node for node, fact in self._forks.items() if fact in holding}
        # Statements that only some may jump out of.
        self.leaving = {
            node for node, jumps in self._leaving.items() if holding.intersection(jumps.values())
        }
        # Functions that only some may call.
        self.partial = {function for function, fact in self._partial.items() if fact in holding}

    def is_varying(self, node: Expression) -> bool:
        """Whether the value of an expression in one of the functions may differ in the team."""
        return node in self._facts.holding

    def _read_other_functions(self, graph: CallGraph) -> None:
        """Take the result of a function that is not analysed for varying, if anything in it is."""
        with_source = [
            function
            for function, definition in self._unit.definitions.items()
            if function not in self._functions
            if any(self._is_source(function, node) for node in tree.walk(definition))
        ]
        for function in graph.reaching(with_source):
            if function not in self._functions:
                self._facts.add(function)

    def _is_source(self, function: Symbol, node: Node) -> bool:
        """Whether a node may differ between work-items even if its operands do not."""
        if type(node) is tree.Name or type(node) is tree.Binary:  # as most are
            return self._is_volatile(node)
        match node:
            case tree.Call() if name := built_in_name(node):
                return differs_by_itself(node) and not self._is_shared(function, name)
            case tree.Call():
                callees = list(callees_of(node))
                return not callees or any(
                    callee not in self._unit.definitions for callee in callees
                )
            case tree.CompoundLiteral(type=Array()):  # it may be written through its address
                return True
            case tree.Unary(mark="&") if isinstance(tree.bare(node.operand), tree.CompoundLiteral):
                return True
            case Expression():
                return self._is_volatile(node)
        return isinstance(node, tree.Asm)

    def _is_volatile(self, node: Expression) -> bool:
        if node.storage is None or not node.storage.volatile:
            return False
        return not (self._is_in_step and node.storage.space == "local")

    def _read_labels(self) -> None:
        """Link each label to the jumps that lead to it, and each goto to what it passes over."""
        link, divergent = self._facts.link, self._divergent
        for label, switch in self.labels.switch_of.items():
            link(divergent[label], self._forks[switch])
        for goto, label in self.labels.of_goto.items():
            is_uneven = self._facts.either(divergent[goto], divergent[label])
            *between, last = self.labels.span(goto)
            if not between or last is not label:  # or else all meet there again
                between.append(last)
            for statement in between:
                link(is_uneven, divergent[statement])

    def _read_function(self, function: Symbol, body: tree.Compound) -> None:
        self._function, self._body = function, body
        self._statement(body, self._partial[function])

    def _statement(self, node: Node, cause: Fact) -> _Jumps:
        """Read a statement, which is divergent if the cause holds."""
        divergent = self._divergent[node]
        self._facts.link(cause, divergent)
        jumps: _Jumps = {}
        match node:
            case tree.Compound():
                jumps = self._sequence(node.items, divergent, is_body=node is self._body)
            case tree.Labelled():
                jumps = self._statement(node.statement, divergent)
            case tree.If():
                jumps = self._chain_of_ifs(node)
            case tree.Loop() | tree.Switch():
                jumps = self._loop_or_switch(node, divergent)
            case tree.Declaration():
                self._declaration(node, divergent)
            case tree.SimpleStatement():
                self._simple_statement(node, divergent)
                if isinstance(node, tree.Jump) and node.keyword != "goto":
                    jumps = {node.keyword: divergent}
        if jumps:
            self._leaving[node] = jumps
        return jumps

    def _sequence(self, statements: Sequence[Node], cause: Fact, is_body: bool = False) -> _Jumps:
        jumps: _Jumps = {}
        for statement in self._versions.through(statements, is_body=is_body):
            if own := self._statement(statement, cause):
                cause = self._facts.either(cause, *own.values())
                jumps = self._merged(jumps, own)
        return jumps

    def _merged(self, first: _Jumps, second: _Jumps) -> _Jumps:
        both = {
            keyword: self._facts.either(fact, second[keyword])
            for keyword, fact in first.items()
            if keyword in second
        }
        return first | second | both

    def _declaration(self, node: tree.Declaration, divergent: Fact) -> None:
        for declarator in node.declarators:
            if not declarator.symbol or declarator.symbol.kind != "variable":
                continue
            version = self._versions.declared(declarator.symbol)
            if declarator.initialiser:
                self._expression(declarator.initialiser, divergent)
                self._facts.link(declarator.initialiser, version)
                self._facts.link(divergent, version)

    def _simple_statement(self, node: tree.SimpleStatement, divergent: Fact) -> None:
        for operand in node.operands:
            self._expression(operand, divergent)
        if isinstance(node, tree.Asm):
            self._facts.add(node)
        elif isinstance(node, tree.Return):
            self._facts.link(self._facts.either(divergent, *node.operands), self._function)

    def _chain_of_ifs(self, first: tree.If) -> _Jumps:
        """Read an `if` with each `else if`, which may repeat more often than Python can recurse."""
        chain = []
        node: Node | None = first
        fork = self._divergent[first]
        while isinstance(node, tree.If):
            divergent = self._divergent[node]
            self._facts.link(fork, divergent)
            self._expression(node.test, divergent)
            fork = self._forks[node] = self._facts.either(node.test, divergent)
            chain.append((node, self._sequence([node.then], fork)))
            node = node.otherwise
        jumps = self._sequence([node], fork) if node else {}
        for link, jumps_of_branch in reversed(chain):
            if jumps := self._merged(jumps, jumps_of_branch):
                self._leaving[link] = jumps
        return jumps

    def _loop_or_switch(self, node: tree.Loop | tree.Switch, divergent: Fact) -> _Jumps:
        fork = self._forks[node]
        self._facts.link(divergent, fork)
        if isinstance(node, tree.Loop):
            if node.first:
                self._statement(node.first, divergent)
            if node.step:
                self._expression(node.step, fork)
        if node.test:
            self._expression(node.test, fork)
            self._facts.link(node.test, fork)
        jumps = self._sequence([node.body], fork)
        for keyword, fact in jumps.items():
            if keyword != "continue" or isinstance(node, tree.Switch):
                self._facts.link(fact, fork)
        caught = jumps_caught_by(node)
        return {keyword: fact for keyword, fact in jumps.items() if keyword not in caught}

    def _expression(self, root: Expression, cause: Fact) -> None:
        """Read an expression, which is divergent if the cause holds."""
        pending: list[tuple[Node, Fact]] = [(root, cause)]
        while pending:
            node, divergent = pending.pop()
            self._divergent[node] = divergent
            if self._is_source(self._function, node):
                self._facts.add(node)
            if type(node) is tree.Name:
                self._name(node, divergent)
            elif type(node) is tree.StatementExpression or type(node) is tree.BlockLiteral:
                self._facts.add(node)
                for fact in self._statement(node.body, divergent).values():
                    self._facts.link(fact, self._divergent[self._body])
            elif isinstance(node, Expression):
                self._operation(node, divergent)
                if choice := conditional_operands(node):
                    test, skipped = choice
                    by_some = self._facts.either(divergent, test)
                    pending += [(test, divergent), *((operand, by_some) for operand in skipped)]
                else:
                    pending += [(child, divergent) for child in node.children()]

    def _name(self, name: tree.Name, divergent: Fact) -> None:
        variable = name.symbol
        if not variable or variable.kind not in ("variable", "parameter"):
            return
        if variable in self._versions.escaped:
            self._facts.add(name)
        version = self._versions.of(variable)
        self._facts.link(version, name)
        if writer := self._versions.writers.get(name):
            self._facts.link(writer, version)
            self._facts.link(divergent, version)

    def _operation(self, node: Expression, divergent: Fact) -> None:
        """Have a node vary with its operands, and with the result of a function that it calls."""
        if isinstance(node, tree.Call):
            if self._is_shared(self._function, built_in_name(node)):
                return
            for callee in callees_of(node):
                self._enter(callee, node, divergent)
                if callee in self._shared_functions:
                    return
                self._facts.link(callee, node)
        for child in node.children():
            self._facts.link(child, node)

    def _enter(self, callee: Symbol, call: tree.Call, divergent: Fact) -> None:
        """Pass what is known at a call on to the function that it calls."""
        if callee not in self._functions:
            return
        self._facts.link(divergent, self._partial[callee])
        parameters = parameters_of(self._unit, callee)
        for parameter, argument in zip(parameters, call.arguments, strict=False):
            if parameter:
                self._facts.link(argument, parameter)
