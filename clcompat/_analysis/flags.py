"""Which of the driver's flags an expression joins. Their values are the driver's to choose."""

from __future__ import annotations

from .._language import tree
from .._language.symbols import Symbol
from .._language.tree import Expression
from .._language.unit import Unit

UNKNOWN = ""


def flags_of(unit: Unit, node: Expression) -> list[str]:
    """The names of the driver's constants in it. Any other part but zero gives UNKNOWN."""
    folder = unit.context.folder
    match node := tree.bare(node):
        case tree.Binary(mark="|" | "+"):
            return flags_of(unit, node.left) + flags_of(unit, node.right)
        case tree.Name(symbol=Symbol(kind="macro")):
            return [node.text]
        case tree.Cast():
            return flags_of(unit, node.operand)
        case tree.Conditional(chosen=Expression() as chosen):
            if (test := folder.value(node.test)) is not None:
                return flags_of(unit, chosen if test else node.other)
        case tree.Name(symbol=Symbol() as symbol) if value := _value_of(unit, symbol):
            return flags_of(unit, value)
    return [] if folder.value(node) == 0 else [UNKNOWN]


def _value_of(unit: Unit, symbol: Symbol) -> Expression | None:
    if symbol.kind == "enumerator":
        enumerator = unit.parents[symbol.mentions[0]]
        return enumerator.value if isinstance(enumerator, tree.Enumerator) else None
    is_fixed = symbol.qualifiers.const or symbol.qualifiers.space == "constant"
    value = symbol.definition[1].initialiser if is_fixed and symbol.definition else None
    is_circular = value and any(node in symbol.mentions for node in tree.walk(value))
    return None if is_circular else value
