"""Where each access of a program may get its address from. Oclgrind's reports do not say.

The answers err towards "may": they ignore the order of statements, and which call is which.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from ..._analysis.divisions import integer_divisions
from ..._language import tree, types
from ..._language.source import Place
from ..._language.symbols import Symbol
from ..._language.unit import Unit

Spot = tuple[str, int, int]  # a file, a line and a column
Argument = tuple[str, str]  # the names of a kernel and of its parameter
Source = Spot | Argument  # an integer division, or what an argument's buffer holds at the launch

_Edges = dict[Hashable, list[Hashable]]
_Label = TypeVar("_Label")


def spot(place: Place) -> Spot:
    return place.name, place.line, place.column


@dataclass(frozen=True)
class Flows:
    """What a program's accesses depend on."""

    pointers: dict[Spot, set[Argument]] = field(default_factory=dict)  # that an access may use
    # What may decide an address or a divisor, or whether an access or a barrier is reached.
    steering: dict[Spot, set[Source]] = field(default_factory=dict)
    values: dict[tuple[str, int], set[Source]] = field(default_factory=dict)  # any value of a line
    stored: dict[Source, set[Argument]] = field(default_factory=dict)  # the buffers it may reach


def flows_of(unit: Unit) -> Flows:
    graph, flows = _Graph(unit), Flows()
    arguments: dict[Hashable, set[Argument]] = {
        parameter: {(kernel.name, parameter.name)}
        for kernel in unit.definitions
        if kernel.is_kernel
        for parameter in _parameters(unit, kernel)
        if parameter and _is_buffer(parameter)
    }
    sources: dict[Hashable, set[Source]] = {("in", each): {*arguments[each]} for each in arguments}
    sources |= {node: {spot(unit.token(node).place)} for node in integer_divisions(unit)}
    pointers, reaching = _spread(arguments, graph.pointers), _spread(sources, graph.values)
    for parameter, argument in arguments.items():
        for source in reaching["in", parameter]:
            flows.stored.setdefault(source, set()).update(argument)
    for node in graph.control:
        found = reaching[node] | reaching[graph.control[node]]
        if found and isinstance(node, tree.Expression):
            flows.values.setdefault(spot(unit.token(node).place)[:2], set()).update(found)
        if (accessed := _accessed(node)) is not None:
            for at in _spots(unit, node):
                steering = flows.steering.setdefault(at, set())
                steering.update(reaching[graph.control[node]])
                for each in accessed:
                    address = each if isinstance(node, tree.Call) else ("at", each)
                    steering.update(reaching[address], reaching["at", node])
                    flows.pointers.setdefault(at, set()).update(pointers[each])
    for node in integer_divisions(unit):
        steering = flows.steering.setdefault(spot(unit.token(node).place), set())
        steering.update(reaching[node.right], reaching[graph.control.get(node)])
    return flows


def _is_buffer(parameter: Symbol) -> bool:
    return isinstance(parameter.type, types.Pointer) and parameter.type.qualifiers.space != "local"


def _parameters(unit: Unit, function: Symbol) -> list[Symbol | None]:
    declared = unit.definitions[function].declarators[0].parameter_list
    return [each.declarators[0].symbol if each.declarators else None for each in declared]


def _is_address(node: tree.Node) -> bool:
    return isinstance(tree.type_of(node), types.Pointer | types.Array)


def _is_carrier(node: tree.Node) -> bool:
    """Whether its value may be or hold a pointer."""
    is_number = isinstance(tree.type_of(node), types.Scalar | types.Vector)
    return isinstance(node, tree.Expression) and not is_number


def _is_element(node: tree.Node) -> bool:
    """Whether it names a part of something, or what a pointer leads to."""
    is_dereference = isinstance(node, tree.Unary) and node.mark == "*"
    return is_dereference or isinstance(node, tree.Subscript | tree.Member)


def _accessed(node: tree.Node) -> list[tree.Node] | None:
    """The lvalues or the pointers that a node reads or writes through. None if it is no access."""
    match node:
        case tree.Assignment():
            return [node.left]
        case tree.Step():
            return [node.operand]
        case tree.Call(function=function) if not isinstance(function, Symbol):
            return [argument for argument in node.arguments if _is_address(argument)]
    return [node] if _is_element(node) else None


def _spots(unit: Unit, node: tree.Node) -> set[Spot]:
    """The places at which clang may put an access."""
    tokens = [unit.token(node)]
    if not isinstance(node, tree.Assignment):
        tokens.append(unit.tokens[unit.positions[node.start]])
    if isinstance(node, tree.Member):
        tokens.append(unit.token(node.name))
    if isinstance(node, tree.Step) and node.is_postfix:
        tokens.append(unit.tokens[unit.positions[node.end - 1]])
    return {spot(token.place) for token in tokens}


def _spread(
    seeds: dict[Hashable, set[_Label]], edges: _Edges
) -> defaultdict[Hashable, set[_Label]]:
    """For each vertex, the labels of the seeds that lead to it."""
    found: defaultdict[Hashable, set[_Label]] = defaultdict(set)
    pending = list(seeds.items())
    while pending:
        vertex, labels = pending.pop()
        if new := labels - found[vertex]:
            found[vertex] |= new
            pending += [(following, new) for following in edges.get(vertex, ())]
    return found


class _Graph:
    """What flows where. A vertex is a node or a symbol for its value, or one of these:

    ("at", x) for an lvalue's address, ("in", x) for what its memory holds, and ("if", x) for
    whether a node is reached.
    """

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self.values: _Edges = defaultdict(list)
        self.pointers: _Edges = defaultdict(list)
        self.control: dict[tree.Node, Hashable] = {}  # the vertex that decides if a node is reached
        for function, definition in unit.definitions.items():
            assert definition.body
            self.control[definition.body] = ("if", function)
            for node in tree.walk(definition.body):
                self._add_control(node, function)
                self._add(node, function)

    def _add_control(self, node: tree.Node, function: Symbol) -> None:
        outer = self.control[node]
        test = _test_of(node)
        if test or isinstance(node, tree.Loop):
            self.values[outer].append(("if", node))
            self.values[test].append(("if", node))
        for child in node.children():
            is_chosen = isinstance(node, tree.Loop) or (test and child is not test)
            self.control[child] = ("if", node) if is_chosen else outer
        if isinstance(node, tree.Jump):
            left: Hashable = function
            if node.keyword in ("break", "continue"):
                kinds = (tree.Loop, tree.Switch) if node.keyword == "break" else tree.Loop
                left = next((up for up in self._unit.above(node) if isinstance(up, kinds)), left)
            self.values[outer].append(("if", left))

    def _alias(self, source: Hashable, target: Hashable) -> None:
        """Have the target lead to the memory that the source does."""
        self.pointers[source].append(target)
        self.values["in", source].append(("in", target))
        self.values["in", target].append(("in", source))

    def _give(self, value: tree.Node, target: Hashable) -> None:
        self.values[value].append(target)
        self.values[self.control[value]].append(target)
        if _is_carrier(value):
            self._alias(value, target)

    def _add(self, node: tree.Node, function: Symbol) -> None:
        match node:
            case tree.Name(symbol=Symbol() as symbol):
                self.values[symbol].append(node)
                self._alias(symbol, node)
                self._load(node)
            case tree.Declarator(symbol=Symbol() as symbol, initialiser=tree.Node() as value):
                self._give(value, symbol)
                if isinstance(value, tree.Braces):
                    self.values[value].append(("in", symbol))
            case tree.Return(operands=[value]):
                self._give(value, function)
            case tree.Call(function=Symbol() as callee) if callee in self._unit.definitions:
                parameters = _parameters(self._unit, callee)
                for argument, parameter in zip(node.arguments, parameters, strict=False):
                    self._give(argument, parameter)
                self.values[self.control[node]].append(("if", callee))
                self.values[callee].append(node)
                if _is_carrier(node):
                    self._alias(callee, node)
            case tree.Unary(mark="&"):
                self.values["at", node.operand].append(node)
                self._alias(node.operand, node)
            case tree.Parentheses() | tree.Member(is_arrow=False):
                self.values["at", node.operand].append(("at", node))
                self.values[node.operand].append(node)
                self._alias(node.operand, node)
            case tree.Expression():
                self._add_operation(node)

    def _add_operation(self, node: tree.Expression) -> None:
        for child in node.children():
            self.values[child].append(("at", node) if _is_element(node) else node)
            is_copy = isinstance(node, tree.Assignment) and not _is_address(node)
            if _is_carrier(child) and (_is_carrier(node) or _is_element(node)) and not is_copy:
                self._alias(child, node)
        if _is_element(node):
            self.values["at", node].append(node)
            self._load(node)
        elif isinstance(node, tree.Call):
            self._add_built_in(node)
        elif isinstance(node, tree.Assignment | tree.Step):
            target = node.left if isinstance(node, tree.Assignment) else node.operand
            if _is_address(node):
                for variable in _variables(target):
                    self._alias(node, variable)
            name = tree.bare(target)
            stored = name.symbol if isinstance(name, tree.Name) else ("in", target)
            self.values[node].append(stored)
            self.values[self.control[node]].append(stored)

    def _add_built_in(self, call: tree.Call) -> None:
        """It may read and write through each of its pointers, at an offset that it is given."""
        pointers = [argument for argument in call.arguments if _is_address(argument)]
        for pointer in pointers:
            self.values["in", pointer].append(call)
            self.values[call].append(("in", pointer))
            self.values[self.control[call]].append(("in", pointer))
        if pointers and call.name and call.name.text.startswith(("vload", "vstore", "async_")):
            skips_data = call.name.text.startswith("vstore")
            for argument in call.arguments[skips_data:]:
                self.values[argument].append(("at", call))

    def _load(self, node: tree.Expression) -> None:
        if not _is_address(node):
            self.values["in", node].append(node)


def _test_of(node: tree.Node) -> tree.Node | None:
    """The child that decides whether the others are reached."""
    if isinstance(node, tree.If | tree.Loop | tree.Switch | tree.Conditional):
        return node.test
    return node.left if isinstance(node, tree.Binary) and node.mark in ("&&", "||") else None


def _variables(lvalue: tree.Node) -> Iterator[Symbol]:
    """The variables in which an lvalue may lie."""
    for node in tree.walk(lvalue):
        if isinstance(node, tree.Name) and node.symbol and _is_carrier(node):
            yield node.symbol
