"""Values that take some bits from one operand and the rest from another, by a constant mask."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._language import tree, types
from .._language.symbols import Symbol
from .._language.tree import Expression
from .._language.unit import Unit
from . import evaluation
from .calls import built_in_name, callees_of
from .value_flow import ValueFlow, variable_of

_ANY_MASK = -1  # one that only the optimiser works out. It may keep any bit.
_MOST_DEPTH = 8  # of the operations that compute a mask
_MOST_ORIGINS = 60  # of one expression, which keeps the analysis linear


def merged_parts(unit: Unit) -> Iterator[Expression]:
    """For each merge in lanes of 32 or 64 bits: its masked operand, or the call that merges."""
    masks = _Masks(unit)
    for node in evaluation.run_nodes(unit):
        match node:
            case tree.Call(arguments=[_, _]) if built_in_name(node) == "copysign":
                parts: Sequence[Expression] = [node]
            case tree.Call(arguments=[_, _, mask]) if built_in_name(node) == "bitselect":
                parts = [node] if types.is_floating(node.type) or masks.values(mask) else []
            case tree.Pair() if _mark(node) in ("|", "^", "+") and types.is_integer(node.type):
                parts = _masked_operands(masks, node)
            case tree.Pair() if _mark(node) == "-" and masks.replaces_bits(node):
                parts = [node.right]
            case _:
                continue
        yield from (part for part in parts if types.bits_of(part.type) in (32, 64))


def _masked_operands(masks: _Masks, node: tree.Pair) -> list[Expression]:
    """The operand without which it is neither `x & m | y & ~m` nor `x ^ (x ^ y) & m`."""
    every_bit = (1 << types.bits_of(node.type)) - 1
    for right in masks.kept(node.right):
        if any((left | right) & every_bit == every_bit for left in masks.kept(node.left)):
            return [node.right]
    if _mark(node) == "|":
        return []
    operands = [node.right] if isinstance(node, tree.Assignment) else [node.left, node.right]
    return [operand for operand in operands if masks.is_masked_difference(operand)]


def _mark(node: Expression) -> str:
    """The operator, which is the same for `a | b` and `a |= b`."""
    return node.mark.removesuffix("=") if isinstance(node, tree.Pair) else ""


class _Masks:
    """The constant masks that an optimiser may find a value to be, or to be under."""

    def __init__(self, unit: Unit) -> None:
        self._folder = unit.context.folder
        self._flow = ValueFlow(unit)
        self._kept: dict[Expression, set[int]] = {}
        self._computed: dict[Expression, bool] = {}
        self._depth = 0
        self._known_origins: dict[Expression, list[Expression]] = {}

    def kept(self, node: Expression) -> set[int]:
        """The masks of the bits that it may keep of another value. One may have too many bits."""
        return {mask for origin in self._origins(node) for mask in self._kept_by(origin)}

    def values(self, node: Expression) -> set[int]:
        """The masks that it may be."""
        is_computed = any(map(self._is_computed_constant, self._origins(node)))
        return self._numbers(node) | ({_ANY_MASK} if is_computed else set())

    def is_masked_difference(self, node: Expression) -> bool:
        """Whether it may be `(x ^ y) & m` or `(x & m) - (y & m)`."""
        for masked in self._operations(node, "&"):
            for value, mask in ((masked.left, masked.right), (masked.right, masked.left)):
                if self._operations(value, "^") and self.values(mask):
                    return True
        differences = self._operations(node, "-", "^")
        return any(self.kept(each.left) & self.kept(each.right) for each in differences)

    def replaces_bits(self, difference: tree.Pair) -> bool:
        """Whether it may be `x + (y & m) - (x & m)`."""
        taken = self.kept(difference.right) if types.is_integer(difference.type) else set()
        sums = self._operations(difference.left, "+") if taken else []
        return any(taken & (self.kept(each.left) | self.kept(each.right)) for each in sums)

    def _kept_by(self, node: Expression) -> set[int]:
        if node not in self._kept and isinstance(node, tree.Pair):
            self._kept[node] = self._kept_by_operation(node)
        return self._kept.get(node, set())

    def _kept_by_operation(self, node: tree.Pair) -> set[int]:
        bits = types.bits_of(node.type)
        match _mark(node):
            case "&":
                return self.values(node.left) | self.values(node.right)
            case "%":
                return {each - 1 for each in self._numbers(node.right) if each.bit_count() == 1}
            case "<<" if self._operations(node.left, ">>", "/"):
                return {-1 << count % bits for count in self._numbers(node.right)}
            case "*" if self._operations(node.left, ">>", "/"):
                return {-factor for factor in self._numbers(node.right) if factor.bit_count() == 1}
            case ">>" if self._operations(node.left, "<<"):
                return {(1 << bits - count % bits) - 1 for count in self._numbers(node.right)}
            case "|":
                return {
                    ~mask for mask in self._numbers(node.left) | self._numbers(node.right) if mask
                }
            case "-" | "^":  # as in `x - x % 8` and `(x | 7) - 7`
                taken = self._operations(node.right, "&", "%")
                found = {~mask for part in taken for mask in self._kept_by(part)}
                if self._operations(node.left, "|"):
                    found |= {~number for number in self._numbers(node.right)}
                return found
        return set()

    def _is_computed_constant(self, node: Expression) -> bool:
        """Whether it may be like `~m`, `m - 1` or `1 << k`, where only the optimiser knows `m`."""
        match node:
            case tree.Unary(mark="~" | "-"):
                operands = [node.operand]
            case tree.Binary(mark="<<" | ">>"):
                operands = [node.left]
            case tree.Binary(mark="+" | "-" | "^" | "|"):
                operands = [node.left, node.right]
            case _:
                return False
        if node not in self._computed and self._depth < _MOST_DEPTH:
            self._computed[node] = False  # it may be computed from itself
            self._depth += 1
            self._computed[node] = self._folder.value(node) is None and all(
                map(self.values, operands)
            )
            self._depth -= 1
        return self._computed.get(node, False)

    def _numbers(self, node: Expression) -> set[int]:
        values = map(self._folder.value, self._origins(node))
        return {value for value in values if isinstance(value, int)}

    def _operations(self, node: Expression, *marks: str) -> list[tree.Pair]:
        """The operations on integers with these marks that it may be the result of."""
        pairs = (origin for origin in self._origins(node) if isinstance(origin, tree.Pair))
        return [pair for pair in pairs if _mark(pair) in marks and types.is_integer(pair.type)]

    def _origins(self, root: Expression) -> list[Expression]:
        """The expression, and those whose value it may pass on."""
        if root not in self._known_origins:
            found = [root]
            for node in found:
                if len(found) < _MOST_ORIGINS:
                    sources = self._sources(node)[:_MOST_ORIGINS]
                    found += [source for source in sources if source not in found]
            self._known_origins[root] = [node for node in found if types.is_integer(node.type)]
        return self._known_origins[root]

    def _sources(self, node: Expression) -> Sequence[Expression]:
        match node:
            case tree.Parentheses() | tree.Implicit() | tree.Cast() | tree.Designated():
                return [node.operand]
            case tree.Assignment(mark="=") | tree.Binary(mark=","):
                return [node.right]
            case tree.Conditional():
                return [node.chosen or node.test, node.other]
            case tree.VectorLiteral() | tree.Braces():
                return node.items
            case tree.Call() if built_in_name(node).startswith(("as_", "convert_")):
                return node.arguments
            case tree.Call():
                return [value for callee in callees_of(node) for value in self._given(callee)]
        variable = variable_of(node)
        return self._given(variable) if variable else []

    def _given(self, symbol: Symbol) -> Sequence[Expression]:
        """What it is given. An update such as `x &= m` stands for its right operand."""
        changes = self._flow.changes.get(symbol, [])[:_MOST_ORIGINS]
        updates = {each.right: each for each in changes if isinstance(each, tree.Assignment)}
        return [updates.get(value, value) for value in self._flow.given[symbol][:_MOST_ORIGINS]]
