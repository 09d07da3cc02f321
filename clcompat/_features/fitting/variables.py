"""Gives a folded kernel's variables an element for each work-item that a real one plays."""

from __future__ import annotations

from collections.abc import Iterator

from ..._analysis.calls import built_in_name
from ..._analysis.uniformity import Uniformity
from ..._analysis.uses import names_of, use_of, uses_of
from ..._language import tree, types
from ..._language.constants import is_const
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Declaration, Declarator, Node
from ..._passes.editing.declarations import Declarations
from ..._passes.editing.statements import (
    Code,
    assign,
    block,
    declare,
    enclosed,
    joined,
    statement_expression,
)
from . import arrays
from .inlining import is_object
from .stretches import Stretch, Stretches
from .work_items import PLAY, is_work_item_function

_PLAIN = (tree.Name, tree.Constant, tree.Binary, tree.Cast, tree.Parentheses, tree.Implicit)


class Variables:
    """Takes the declarations that outlive a stretch out of it. They are to stand at the top.

    Such a variable becomes an array. That has one element if the variable is uniform, so that the
    compiler sees it. One that follows from the ids is computed again in each stretch.
    """

    def __init__(
        self, changes: Changes, stretches: Stretches, plays: int, flow: Uniformity
    ) -> None:
        self._changes, self._unit = changes, changes.unit
        self._stretches, self._plays = stretches, plays
        self._flow = flow
        self._uniform: set[Symbol] = set()
        self._recomputed: dict[Symbol, tree.Expression] = {}  # in the order of their declarations
        self._constants: set[Symbol] = set()
        self._expanded: set[Symbol] = set()

    def hoist(self) -> Code:
        """Make the changes within the stretches, and return the declarations."""
        found = [node for node in self._stretches.statements if isinstance(node, Declaration)]
        for declaration in found:
            for declarator in declaration.declarators:
                if declarator.symbol and self._is_constant(declarator.symbol, declarator):
                    self._constants.add(declarator.symbol)
        moved = self._outliving(found)
        for declarator in (each for declaration in moved for each in declaration.declarators):
            symbol, value = declarator.symbol, declarator.initialiser
            if not symbol or not self._is_per_work_item(symbol):
                continue
            if (
                value
                and self._is_fixed(symbol)
                and all(map(self._follows_from_ids, tree.walk(value)))
            ):
                self._recomputed[symbol] = value
                continue
            self._expanded.add(symbol)
            if self._is_uniform(symbol):
                self._uniform.add(symbol)
            for name in names_of(symbol):
                self._changes.after(name, self._index(symbol))
        hoisted = list(map(self._take, moved))
        for number, literal in enumerate(self._outliving_literals()):
            hoisted.append(self._literal(literal, f"clcompat_literal{number}"))
        return joined(*hoisted)

    def around(self, stretch: Stretch) -> tuple[Code, Code]:
        """Statements for before a stretch's loop over the plays, and for the start of each play."""
        whole = Node(stretch[0].start, stretch[-1].end)
        names = tree.within(whole, self._unit.every(tree.Name))
        saved, restored = [], []
        written = (
            name.symbol
            for name in names
            if name.symbol in self._uniform and use_of(self._unit, name) == "write"
        )
        for number, symbol in enumerate(dict.fromkeys(filter(None, written))):
            place, copy = symbol.name + self._index(symbol), f"clcompat_saved{number}"
            saved.append(declare(f"__typeof__({place})", copy, place))
            restored.append(assign(place, copy))
        needed = {name.symbol for name in names}
        for symbol, value in reversed(self._recomputed.items()):
            if symbol in needed:
                restored.insert(0, self._computed(symbol))
                needed.update(
                    node.symbol for node in tree.walk(value) if isinstance(node, tree.Name)
                )
        return joined(*saved), joined(*restored)

    def _computed(self, symbol: Symbol) -> Code:
        value = self._unit.tokens_of(self._recomputed[symbol])
        return declare(f"const {symbol.type}", symbol.name, enclosed(value))

    def _index(self, symbol: Symbol) -> str:
        index = "[0]" if symbol in self._uniform else f"[{PLAY}]"
        return f"{index}[0]" if arrays.padding_of(self._unit, symbol) > 1 else index

    def _is_fixed(self, symbol: Symbol) -> bool:
        is_number = isinstance(symbol.type, types.Scalar) and types.is_integer(symbol.type)
        return (
            is_number and uses_of(self._unit, symbol) <= {"read"} and not symbol.qualifiers.volatile
        )

    def _follows_from_ids(self, node: Node) -> bool:
        """Whether this part of an expression is cheap, harmless, and the same at any time."""
        match node:
            case tree.Name(symbol=Symbol(kind="variable") as symbol):
                return symbol in self._recomputed or (
                    symbol in self._constants and self._is_fixed(symbol)
                )
            case tree.Name(symbol=Symbol(kind="parameter") as symbol):
                return self._is_fixed(symbol)
            case tree.Call():
                return is_work_item_function(built_in_name(node))
            case tree.Binary(mark="/" | "%"):
                return (self._unit.context.folder.integer(node.right) or 0) > 0
            case tree.Unary():
                return node.mark in "+-~!"
            case tree.Expression():
                return isinstance(node, _PLAIN)
        return True

    def _is_uniform(self, symbol: Symbol) -> bool:
        is_value = isinstance(symbol.type, types.Scalar | types.Vector | types.Pointer)
        return is_value and not any(map(self._flow.is_varying, names_of(symbol)))

    def _literal(self, literal: tree.CompoundLiteral, name: str) -> Code:
        """Give a literal a place that outlives its stretch. Returns the declaration of that."""
        own = Changes(self._unit)
        is_const = bool(literal.storage and literal.storage.const)
        arrays.make_assignable(own, literal.to, literal.to.declarators[0], literal.type, is_const)
        place = f"{name}[{PLAY}]"
        first = arrays.initialised(place, literal.type, literal.value)
        self._changes.replace(literal, "(*", *statement_expression(first, value=f"&{place}"), ")")
        return joined(
            "__typeof__", enclosed(self._printed(own, literal.to)), f"{name}[{self._plays}];"
        )

    def _outliving_literals(self) -> Iterator[tree.CompoundLiteral]:
        for literal in self._unit.every(tree.CompoundLiteral):
            if self._stretches.of(literal) and use_of(self._unit, literal) == "address":
                blocks = (node for node in self._unit.above(literal) if type(node) is tree.Compound)
                if next(blocks) in self._stretches.opened:
                    yield literal

    def _is_constant(self, symbol: Symbol, declarator: Declarator) -> bool:
        """Whether it has one value throughout, which is known at the top of the kernel."""
        if symbol.kind != "variable" or not (is_const(symbol) and declarator.initialiser):
            return False
        if self._unit.context.folder.value(declarator.initialiser) is not None:
            return True
        return not any(
            isinstance(node, tree.Call | tree.StatementExpression | tree.CompoundLiteral)
            or (isinstance(node, tree.Name) and self._is_run_time_value(node.symbol))
            for node in tree.walk(declarator.initialiser)
        )

    def _is_run_time_value(self, symbol: Symbol | None) -> bool:
        if not symbol or symbol.kind not in ("variable", "parameter"):
            return False
        return symbol.owner is not None and symbol not in self._constants

    def _is_per_work_item(self, symbol: Symbol) -> bool:
        if symbol.kind != "variable" or symbol in self._constants or is_object(symbol.type):
            return False
        return symbol.storage.space == "private" and not symbol.lives_forever

    def _outliving(self, declarations: list[Declaration]) -> list[Declaration]:
        """Those that another stretch may need, and those that their types depend on."""
        moved: list[Declaration] = []
        needed: set[Symbol | None] = set()
        for declaration in reversed(declarations):
            symbols = [declarator.symbol for declarator in declaration.declarators]
            tagged = declaration.specifiers.part(tree.Tagged)
            stays = symbols and not (tagged and tagged.members is not None)
            if stays and needed.isdisjoint(symbols) and all(map(self._is_short_lived, symbols)):
                continue
            moved.append(declaration)
            for part in self._hoisted_parts(declaration):
                needed.update(node.symbol for node in tree.walk(part) if type(node) is tree.Name)
        return moved[::-1]

    def _hoisted_parts(self, declaration: Declaration) -> list[Node]:
        parts: list[Node] = [declaration.specifiers]
        for declarator in declaration.declarators:
            is_expanded = declarator.symbol and self._is_per_work_item(declarator.symbol)
            parts += declarator.derivations if is_expanded else [declarator]
        return parts

    def _is_short_lived(self, symbol: Symbol | None) -> bool:
        if not symbol or not self._is_per_work_item(symbol):
            return False
        stretch = self._stretches.of(symbol.mentions[0])
        is_near = stretch is not None and all(
            name.end <= stretch[-1].end for name in names_of(symbol)
        )
        return is_near and "address" not in uses_of(self._unit, symbol)

    def _take(self, declaration: Declaration) -> Code:
        """Leave only the first values in a declaration's place. Returns what declares its names."""
        symbols = [declarator.symbol for declarator in declaration.declarators]
        if not any(symbol and self._is_per_work_item(symbol) for symbol in symbols):
            tokens = self._printed(Changes(self._unit), declaration)
            self._changes.replace(declaration, ";")
            return tokens
        hoisted: list[Code] = []
        first_values: list[Code] = []
        for declarator in declaration.declarators:
            own = Changes(self._unit)
            tagged = declaration.specifiers.part(tree.Tagged)
            if tagged and tagged.members is not None and declaration.declarators[1:]:
                reference = Declarations(own).reference(tagged)
                if hoisted:  # only the first may define it
                    own.replace(tagged, *reference)
            if declarator.symbol and declarator.symbol in self._recomputed:
                hoisted.append(self._computed(declarator.symbol))
            elif declarator.symbol and declarator.symbol in self._expanded:
                hoisted.append(self._array(own, declaration, declarator, declarator.symbol))
                if declarator.initialiser:
                    place = declarator.symbol.name + self._index(declarator.symbol)
                    first_values.append(
                        arrays.initialised(place, declarator.symbol.type, declarator.initialiser)
                    )
            else:
                hoisted.append(joined(self._printed(own, declaration.specifiers, declarator), ";"))
        self._changes.replace(declaration, *block(*first_values))
        return joined(*hoisted)

    def _printed(self, own: Changes, *nodes: Node) -> Code:
        """Nodes for the top of the kernel, where only the types of its variables count."""
        for node in nodes:
            for name in tree.walk(node):
                if isinstance(name, tree.Name) and name.symbol and name.symbol in self._expanded:
                    if not own.is_replaced(name):  # as an initialiser that is left out
                        own.after(name, self._index(name.symbol))
        return (own.printed(*nodes),)

    def _array(
        self, own: Changes, declaration: Declaration, declarator: Declarator, symbol: Symbol
    ) -> Code:
        """The declaration of an array that has the variable once for each work-item."""
        assert declarator.name
        count, padding = (
            1 if symbol in self._uniform else self._plays,
            arrays.padding_of(self._unit, symbol),
        )
        own.after(declarator.name, f"[{count}][{padding}]" if padding > 1 else f"[{count}]")
        arrays.make_assignable(own, declaration, declarator, symbol.type, symbol.qualifiers.const)
        if not declarator.initialiser:
            return joined(self._printed(own, declaration.specifiers, declarator), ";")
        own.remove(declarator.initialiser)
        [tokens] = self._printed(own, declaration.specifiers, declarator)
        assert isinstance(tokens, list)
        return joined(tokens[:-1], ";")  # less the =
