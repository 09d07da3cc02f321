"""The form of a large kernel, in which each basic operation on doubles is one call.

A small kernel has the quick paths of its operations inline. With hundreds of those, a compiler
takes far longer than the kernel runs.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..._analysis.calls import CallGraph, callees_of
from ..._language import tree
from ..._language.printer import Changes, Piece
from ..._language.symbols import BuiltIn, Symbol
from ..._language.tree import Expression
from ..._language.types import DOUBLE
from ..._language.unit import Unit
from ..._passes.editing.routines import Routines
from .lanewise import OPERATORS

_MARKS = ("+", "-", "*", "/", "+=", "-=", "*=", "/=")
_BUILT_INS = ("sqrt", "sin", "cos", "exp", "log")


def large_functions(unit: Unit, large_from: int, separate: bool) -> list[Symbol]:
    """The functions that only large kernels reach, each after its callees."""
    if not large_from:
        return []
    graph = CallGraph(unit)
    entries = graph.entries(separate)
    sizes = _sizes(graph, entries)
    small = set(graph.reached_from(entry for entry in entries if sizes[entry] < large_from))
    return [function for function in sizes if function not in small]


def _sizes(graph: CallGraph, entries: list[Symbol]) -> dict[Symbol, int]:
    """How many basic operations each function that is reached would have with all calls inlined."""
    operations = list(_basic_operations(graph.unit))
    sizes: dict[Symbol, int] = {}
    for function in graph.reached_from(entries):
        if function in graph.calls:
            own = tree.within(graph.unit.definitions[function], operations)
            callees = [callee for call in graph.calls[function] for callee in callees_of(call)]
            sizes[function] = len(own) + sum(sizes.get(callee, 0) for callee in callees)
    return sizes


def _basic_operations(unit: Unit) -> Iterator[Expression]:
    for node in unit.every(tree.Pair, tree.Call):
        match node:
            case _ if node.type is not DOUBLE or node.fault:
                pass
            case tree.Call(function=BuiltIn(name=name)) if name in _BUILT_INS:
                yield node
            case tree.Pair() if node.mark in _MARKS and node.right.type is DOUBLE:
                if unit.context.folder.value(node) is None:
                    yield node


class CalledOperations:
    """The basic operations of large functions. The lowering hands them over, to be written last.

    Only then is it known which results go straight on to another call. Where calls are chained,
    such a result stays a struct: see called.cl.
    """

    def __init__(
        self, changes: Changes, routines: Routines, functions: list[Symbol], is_chained: bool
    ) -> None:
        self._changes, self._routines, self._is_chained = changes, routines, is_chained
        self._taken: dict[Expression, None] = {}
        self._cuts: dict[Expression, list[tree.Binary]] = {}  # by the last link of their chain
        self._variables: dict[Expression, str] = {}  # which holds the value at each cut
        self._eligible: set[Expression] = set()
        operations = list(_basic_operations(changes.unit)) if functions else []
        for function in functions:
            self._eligible.update(tree.within(changes.unit.definitions[function], operations))

    def takes(self, node: Expression) -> bool:
        """Take the node if it is such an operation, and return whether it is."""
        if node in self._eligible:
            self._taken[node] = None
        return node in self._eligible

    def takes_chain(self, links: list[tree.Binary], longest_nest: int) -> bool:
        """The same for a long sum or product, from its last link to its first.

        It is cut into statements, each of which hands its value to the next in a variable.
        """
        if not self._eligible.issuperset(links):
            return False
        self._taken.update(dict.fromkeys(links))
        self._cuts[links[0]] = links[longest_nest::longest_nest][::-1]
        for cut in self._cuts[links[0]]:
            self._variables[cut] = f"clcompat_so_far_{links[0].mark_at}"
        return True

    def write(self) -> None:
        for node in self._taken:
            if node in self._cuts:
                self._changes.replace(node, *self._statements(node))
            elif node in self._variables:
                self._changes.replace(node, self._variables[node])
            elif isinstance(node, tree.Assignment):
                self._changes.replace(node, "(", node.left, "=", *self._value(node), ")")
            elif self._is_passed_on(node):
                self._changes.replace(node, *self._call(node))
            else:
                self._changes.replace(node, *self._value(node))

    def _statements(self, last: Expression) -> list[Piece]:
        name = self._variables[self._cuts[last][0]]
        pieces: list[Piece] = [f"({{ ulong {name};"]
        for cut in self._cuts[last]:
            pieces += [f"{name} =", *self._value(cut), ";"]
        return [*pieces, *self._value(last), "; })"]

    def _is_passed_on(self, node: Expression) -> bool:
        above = self._changes.unit.above(node)
        return next(user for user in above if type(user) is not tree.Parentheses) in self._taken

    def _value(self, node: Expression) -> list[Piece]:
        return [*self._call(node), ".bits"] if self._is_chained else self._call(node)

    def _call(self, node: Expression) -> list[Piece]:
        if isinstance(node, tree.Call):
            assert node.function
            prefix = "clcompat_f64_chained_" if self._is_chained else "clcompat_f64_"
            routine = self._routines.require(prefix + node.function.name)
            return [f"{routine}(", node.arguments[0], ")"]
        assert isinstance(node, tree.Pair)
        kind = "chained" if self._is_chained else "called"
        routine = self._routines.require(f"clcompat_f64_{kind}_{OPERATORS[node.mark[0]]}")
        return [f"{routine}(", node.left, ",", node.right, ")"]
