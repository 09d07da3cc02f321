"""Which writes of a private variable a read of it may see.

Each statement that writes a variable starts a new *version* of it. A version is a fact, such as
"it may differ between work-items", which holds if it holds for a value that may have been stored.
So a counter that one loop starts at a work-item's id, and the next at zero, is two things.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from .._language import tree
from .._language.symbols import Symbol
from .._language.tree import Node
from .._language.unit import Unit
from .implications import Fact, Implications
from .jumps import Labels
from .uses import names_of, use_of


class Versions:
    """The versions of some functions' variables, during one walk in the order of the text."""

    def __init__(
        self, unit: Unit, functions: Collection[Symbol], labels: Labels, facts: Implications
    ) -> None:
        self.escaped: set[Symbol] = set()  # those whose address is taken
        self.writers: dict[tree.Name, Node] = {}  # for a name that is written, what writes it
        self._facts = facts
        self._current: dict[Symbol, Fact] = {}
        for symbol in unit.symbols:
            if symbol.owner in functions and symbol.kind in ("variable", "parameter"):
                if symbol.storage.space == "private":
                    self._read_uses(unit, symbol)
        self._written = sorted(self.writers, key=lambda name: name.start)
        # These may be entered in their middle, so the order of their text tells nothing.
        self._tangled: set[Node] = {switch.body for switch in unit.every(tree.Switch)}
        for goto in labels.of_goto:
            self._tangled.update(labels.span(goto))
        self._is_tangled = False

    def _read_uses(self, unit: Unit, variable: Symbol) -> None:
        for name in names_of(variable):
            use = use_of(unit, name)
            if use == "address":
                self.escaped.add(variable)
            elif use == "write":
                self.writers[name] = next(
                    node
                    for node in unit.above(name)
                    if isinstance(node, tree.Assignment | tree.Step | tree.Asm)
                )

    def of(self, variable: Symbol) -> Fact:
        """The version that is read or written at this place. A parameter's first is its symbol."""
        if variable not in self._current:
            self._current[variable] = self._facts.either(variable)
        return self._current[variable]

    def declared(self, variable: Symbol) -> Fact:
        """The version that a variable's declaration starts."""
        if not self._is_tangled:
            self._current[variable] = Fact()
        return self.of(variable)

    def through(self, statements: Sequence[Node], *, is_body: bool = False) -> Iterator[Node]:
        """Each of some adjacent statements, with the versions that are in force within it.

        Their writes also reach the versions of the statement that holds them, unless they are
        the body of a function.
        """
        if self._is_tangled:
            yield from statements
            return
        outer: dict[Symbol, Fact] = {}
        for is_tangled, adjacent in groupby(statements, self._tangled.__contains__):
            run = list(adjacent)
            for group in [run] if is_tangled else [[statement] for statement in run]:
                overwritten = () if is_tangled else _overwritten(group[0])
                for variable in self._written_in(group):
                    old = self.of(variable)
                    new = Fact() if variable in overwritten else self._facts.either(old)
                    self._current[variable] = new
                    if not is_body and variable.mentions[0].start < statements[0].start:
                        self._facts.link(new, outer.setdefault(variable, old))
                self._is_tangled = is_tangled
                yield from group
                self._is_tangled = False
        self._current |= outer

    def _written_in(self, statements: list[Node]) -> set[Symbol]:
        stretch = Node(statements[0].start, statements[-1].end)
        return {name.symbol for name in tree.within(stretch, self._written) if name.symbol}


def _overwritten(statement: Node) -> set[Symbol]:
    """The variables to which a statement first of all gives a value that is not from their own."""
    first = statement.first if isinstance(statement, tree.Loop) else statement
    if not isinstance(first, tree.ExpressionStatement):
        return set()
    assigned: dict[Node, Symbol] = {}
    pending = list(first.operands)
    while pending:
        match tree.bare(pending.pop()):
            case tree.Binary(mark=",", left=left, right=right):
                pending += [left, right]
            case tree.Assignment(mark="=", left=tree.Name(symbol=Symbol() as variable) as name):
                assigned[name] = variable
    others = [node for node in tree.walk(first) if node not in assigned] if assigned else []
    return set(assigned.values()) - {node.symbol for node in others if isinstance(node, tree.Name)}
