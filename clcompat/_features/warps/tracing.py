"""Follows a kernel's statements, and those of its helpers at each call, to make its trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..._analysis.calls import CallGraph, built_in_name, parameters_of
from ..._analysis.jumps import Labels
from ..._analysis.uses import use_of
from ..._language import tree, types
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.types import Pointer
from ..sub_groups.calls import attributes_of
from .events import Arrival, Doubt, Event, NextTurn, Place, Trace
from .paths import Path, joined
from .terms import ONE, Atom, Term, Turns, nest_of
from .traced_expressions import FENCES, TracedExpressions
from .work_groups import BARRIERS

_MOST_STATEMENTS = 100_000
_SMALL = 150  # tokens of a helper that may be read for the sake of its result alone


class TooLong(Exception):
    """The kernel's helpers call one another too often to follow."""


class Tracer:
    """What the traces of a unit's kernels have in common."""

    def __init__(self, graph: CallGraph) -> None:
        self.unit, self.labels, self._graph = graph.unit, Labels(graph.unit), graph
        self.goto_loops = _goto_loops(self.labels)
        direct = [function for function in graph.calls if self._has_events(function)]
        self.eventful = set(graph.reaching(direct))
        self._written: dict[Node, list[Symbol]] = {}

    def _has_events(self, function: Symbol) -> bool:
        """Whether it may reach local memory, or has a barrier or a fence."""
        for node in tree.within(self.unit.definitions[function], self.unit.every(Expression)):
            if type(node) is tree.Call and built_in_name(node) in (*BARRIERS, *FENCES):
                return True
            if node.storage and node.storage.space == "local":
                return True
            if type(node.type) is Pointer and node.type.qualifiers.space in (
                "local",
                "generic",
                "",
            ):
                return True
        return False

    def written_in(self, statement: Node) -> list[Symbol]:
        """The variables that a statement assigns."""
        if statement not in self._written:
            found = [
                name.symbol
                for name in tree.within(statement, self.unit.every(tree.Name))
                if name.symbol and name.symbol.owner and use_of(self.unit, name) == "write"
            ]
            self._written[statement] = list(dict.fromkeys(found))
        return self._written[statement]

    def trace(self, function: Symbol) -> Trace:
        """That of a kernel, or of a function that another unit may call. Raises TooLong."""
        trace = _Walk(self, function).run()
        for reached in self._graph.reached_from([function]):
            for call in self._graph.calls.get(reached, ()):
                if built_in_name(call) in ("get_local_id", "get_global_id") and call.arguments:
                    dimension = self.unit.context.folder.integer(call.arguments[0])
                    trace.named |= {0, 1, 2} if dimension is None else {0, 1, 2} & {dimension}
        return trace


def _goto_loops(labels: Labels) -> dict[Node, Node]:
    """The last statement of each loop that gotos make, by its first. Two that overlap are one."""
    spans = [
        labels.span(goto) for goto, label in labels.of_goto.items() if label.start < goto.start
    ]
    lasts: dict[Node, Node] = {}
    for span in sorted(spans, key=lambda span: -span[0].start):
        ends = [span[-1], *(lasts[statement] for statement in span if statement in lasts)]
        lasts[span[0]] = max(ends, key=lambda statement: statement.end)
    return lasts


@dataclass
class _Frame:
    """One call of a function."""

    function: Symbol
    guard: tuple[Term, ...]  # at its start
    loop: Turns | None  # around the call
    labels: dict[Node, Event] = field(default_factory=lambda: defaultdict(Event))
    jumps: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by keyword
    switches: list[tuple[Path, Term]] = field(default_factory=list)  # with their tests


class _Walk(TracedExpressions):
    def __init__(self, tracer: Tracer, function: Symbol) -> None:
        super().__init__(tracer.unit, function)
        self._tracer, self._labels = tracer, tracer.labels
        self._frames: list[_Frame] = []
        self._count = 0

    def run(self) -> Trace:
        function = self.trace.function
        for attribute in attributes_of(function, "reqd_work_group_size"):
            sizes = [
                self.value(size) for size in attribute.arguments if isinstance(size, Expression)
            ]
            if len(sizes) == 3 and all(size.constant for size in sizes):
                self.algebra.sizes = sizes
                self.trace.required_shape = [size.constant or 1 for size in sizes]
        self._function(
            function, [self._given(symbol) for symbol in parameters_of(self.unit, function)]
        )
        return self.trace

    def _given(self, parameter: Symbol | None) -> Term:
        type_ = parameter.type if parameter else types.VOID
        if isinstance(type_, Pointer) and type_.qualifiers.space == "local":
            return Term.of(Atom("memory"))
        return self.algebra.unknown() if self.trace.function.is_kernel else self.algebra.anything()

    def call_of_helper(self, call: tree.Call, arguments: list[Term]) -> Term:
        function = call.function
        if not isinstance(function, Symbol) or function not in self.unit.definitions:
            self.note_pointers(call)
            self.note_volatile_memory(call, arguments)
            return self.algebra.anything()
        if any(frame.function is function for frame in self._frames):
            return self.algebra.anything()
        definition = self.unit.definitions[function]
        gives_index = types.is_integer(call.type) and definition.end - definition.start < _SMALL
        if function in self._tracer.eventful or (gives_index and len(self._frames) < 4):
            return self._function(function, arguments)
        return self.algebra.anything()

    def _function(self, function: Symbol, arguments: list[Term]) -> Term:
        body, caller = self.unit.definitions[function].body, self.path
        assert body
        frame = _Frame(function, caller.guard, self.algebra.loop)
        values = {
            parameter: argument
            for parameter, argument in zip(
                parameters_of(self.unit, function), arguments, strict=False
            )
            if parameter and self.is_followed(parameter)
        }
        self.path = Path(values, caller.guard, caller.last, caller.is_live)
        self._frames.append(frame)
        self._statement(body)
        self._frames.pop()
        end = joined(self.algebra, [*frame.jumps["return"], self.path])
        self.path = Path(caller.values, caller.guard, end.last, caller.is_live)
        return end.values.get(function) or self.algebra.anything()

    def statement_expression(self, node: tree.StatementExpression) -> Term:
        match node.body.items:
            case [*rest, tree.ExpressionStatement(operands=[last])]:
                if not any(item in self._tracer.goto_loops for item in rest):
                    self._statements(rest)
                    return self.value(last)
        self._statement(node.body)
        return self.algebra.anything()

    def _statements(self, items: Sequence[Node]) -> None:
        """Read those of a block, with the loops that gotos make of them."""
        algebra, outer = self.algebra, self.algebra.loop
        for item in items:
            if last := self._tracer.goto_loops.get(item):
                depth = len(self.statements)
                algebra.loop = Turns(item, last, algebra.loop, depth, is_of_gotos=True)
            self._statement(item)
            while algebra.loop and algebra.loop is not outer and algebra.loop.last.end <= item.end:
                algebra.loop = algebra.loop.outer

    def _statement(self, node: Node) -> None:
        self._count += 1
        if self._count > _MOST_STATEMENTS:
            raise TooLong
        if isinstance(node, tree.Compound):
            self._statements(node.items)
        elif isinstance(node, tree.Labelled):
            self._label(node)
            self._statement(node.statement)
        elif self.path.is_live or tree.within(node, self.unit.every(tree.Labelled)):
            outer, arrival = self.statements, Arrival(Place(node, "statement"))
            self.happen(arrival)
            self.statements += (arrival,)
            self._contents(node)
            self.statements = outer

    def _contents(self, node: Node) -> None:
        match node:
            case tree.Declaration():
                for declarator in node.declarators:
                    self.declare(declarator.symbol, declarator.initialiser)
            case tree.If():
                self._chain_of_ifs(node)
            case tree.Loop(keyword="do", test=Expression() as test) if (
                self.unit.context.folder.value(test) == 0
            ):
                self._once(node.body)
            case tree.Loop():
                self._loop(node)
            case tree.Switch():
                self._switch(node)
            case tree.Jump():
                self._jump(node)
            case tree.ExpressionStatement(operands=[operand]):
                self.value(operand)
            case tree.Asm():
                self.trace.has_unseen_reads = True
                self._forget(self._tracer.written_in(node))

    def _forget(self, variables: Collection[Symbol]) -> None:
        for variable in variables:
            if variable in self.path.values:
                self.path.values[variable] = self.algebra.anything()

    def _chain_of_ifs(self, first: tree.If) -> None:
        """Read an `if` with each `else if`, which may repeat more often than Python can recurse."""
        branches = []
        node: Node | None = first
        while isinstance(node, tree.If) and (node is first or self.path.is_live):
            test = self.value(node.test)
            otherwise = self.path.where(self.algebra.negation(test))
            self.path = self.path.where(test)
            passed = len(self.before_barriers)
            self._statement(node.then)
            for event in self.before_barriers[passed:]:  # the others do not wait there
                otherwise.also_after(event, test)
            branches.append((self.path, test))
            if node.otherwise or not self.path.is_live:
                otherwise.also_after(self.path.last, test)
            self.path, node = otherwise, node.otherwise
        if node:
            self._statement(node)
        for branch, test in reversed(branches):
            if not self.path.is_live:
                branch.also_after(self.path.last, test)
            self.path = joined(self.algebra, [branch, self.path])

    def _jump(self, jump: tree.Jump) -> None:
        frame = self._frames[-1]
        for operand in jump.operands:
            self.path.values[frame.function] = self.value(operand)
        around = nest_of(self.algebra.loop)[len(nest_of(frame.loop)) :]
        for loop in reversed(around):
            if loop.is_of_gotos or jump.keyword != "continue":
                loop.exits += self.path.guard[len(frame.guard) :]
            if not loop.is_of_gotos and jump.keyword in ("break", "continue"):
                break
        if label := self._labels.of_goto.get(jump):
            repeated = [
                loop for loop in around if loop.is_of_gotos and loop.node.start <= label.start
            ]
            if repeated and label.start < jump.start:
                self.happen(NextTurn(repeated[-1]))
            frame.labels[label].before.append(self.path.last)
        else:
            frame.jumps[jump.keyword].append(self.path.copy())
        self.path.is_live = False

    def _label(self, label: tree.Labelled) -> None:
        frame = self._frames[-1]
        if label in self._labels.switch_of and frame.switches:
            start, test = frame.switches[-1]
            is_only_case = len(label.cases) == 1 and "default" not in self._labels.words(label)
            is_chosen = self.algebra.anything()
            if is_only_case:
                is_chosen = self.algebra.apply("==", test, self.value(label.cases[0]))
            entered = start.where(is_chosen)
            entered.also_after(self.path.last, test)
            self.path = joined(self.algebra, [entered, self.path])
        if self._labels.gotos.get(label):
            self.happen(frame.labels[label])
            self.path.guard, self.path.is_live = frame.guard, True
            self._forget(self._tracer.written_in(self.unit.definitions[frame.function]))

    def _switch(self, node: tree.Switch) -> None:
        frame, test = self._frames[-1], self.value(node.test)
        start, outer = self.path.copy(), frame.jumps.pop("break", [])
        frame.switches.append((start, test))
        self.path.is_live = False
        self._statement(node.body)
        frame.switches.pop()
        ends = [*frame.jumps["break"], self.path]
        if not any("default" in self._labels.words(case) for case in self._labels.cases[node]):
            ends.append(start)
        last, frame.jumps["break"] = self.path.last, outer
        self.path = joined(self.algebra, ends)
        self.path.also_after(last, test)

    def _once(self, body: Node) -> None:
        """Read the body of `do ... while (0)`, as macros have it."""
        jumps = self._frames[-1].jumps
        outer = {keyword: jumps.pop(keyword, []) for keyword in ("break", "continue")}
        self._statement(body)
        self.path = joined(self.algebra, [*jumps["break"], *jumps["continue"], self.path])
        jumps |= outer

    def _loop(self, node: tree.Loop) -> None:
        algebra, frame = self.algebra, self._frames[-1]
        if node.first:
            self._contents(node.first)
        start = self.path.copy()
        is_entered = ONE if node.keyword == "do" else self._foreseen(node.test)
        if is_entered.constant == 0 and not self._labels.is_entered(node.body):
            return
        loop = algebra.loop = Turns(node, node, algebra.loop, len(self.statements))
        carried = {
            variable: algebra.unknown(start.values[variable], operation="carried")
            for variable in self._tracer.written_in(node)
            if variable in start.values
        }
        self.path.values |= carried
        outer = {keyword: frame.jumps.pop(keyword, []) for keyword in ("break", "continue")}
        self.happen(head := Event())
        ends = self._turn(node, loop)
        if self.path.is_live:
            head.before.append(NextTurn(loop, before=[self.path.last]))
        for variable, value in carried.items():
            assert value.atom
            algebra.extend(value.atom, self.path.values.get(variable, value))
        if head in ends:  # the test has no events, so the first turn can be told from the others
            ends = [self.path.last] if self.path.is_live else []
            if not is_entered.constant:
                ends.append(Doubt(before=[start.last]))
        ends += [path.last for path in frame.jumps["break"]]
        frame.jumps |= outer
        algebra.loop = loop.outer
        self.path = Path(start.values, start.guard, Event(before=ends), bool(ends))
        for variable, value in carried.items():
            self.path.values[variable] = algebra.unknown(value, *loop.exits)

    def _foreseen(self, test: Expression | None) -> Term:
        """The value of a loop's test at first, if reading it has no effect."""
        if not test:
            return ONE
        path, known = self.path, len(self.trace.accesses)
        known_global = len(self.trace.global_accesses)
        self.path = path.copy()
        value = self.value(test)
        has_effects = self.path.last is not path.last or self.path.values != path.values
        self.path = path
        del self.trace.accesses[known:], self.trace.global_accesses[known_global:]
        return self.algebra.anything() if has_effects else value

    def _turn(self, node: tree.Loop, loop: Turns) -> list[Event]:
        """Read one turn. Returns the event after which the test may end the loop, if it may."""
        ends = [] if node.keyword == "do" else self._test(node.test, loop)
        self._statement(node.body)
        self.path = joined(self.algebra, [*self._frames[-1].jumps["continue"], self.path])
        if node.step:
            self.value(node.step)
        return self._test(node.test, loop) if node.keyword == "do" else ends

    def _test(self, test: Expression | None, loop: Turns) -> list[Event]:
        condition = self.value(test) if test else ONE
        ends = [self.path.last] if self.path.is_live and not condition.constant else []
        loop.test = condition
        loop.exits.append(condition)
        self.path = self.path.where(condition)
        return ends
