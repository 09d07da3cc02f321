"""Names the filter in a sampler that leaves it out. The default is the nearest pixel."""

from __future__ import annotations

from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.unit import Unit
from . import Target


def complete_samplers(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for node in unit.every(tree.Implicit):
        if node.type == types.SAMPLER and (flags := _flags(node.operand)):
            if all(it.startswith(("CLK_ADDRESS_", "CLK_NORMALIZED_")) for it in flags):
                changes.wrap(node, "((", ") | CLK_FILTER_NEAREST)")
    return changes.result()


def _flags(node: Expression) -> list[str]:
    """The driver's constants that it joins. Anything else is "", and may be a filter."""
    match node := tree.bare(node):
        case tree.Binary(mark="|" | "+"):
            return _flags(node.left) + _flags(node.right)
        case tree.Name(symbol=Symbol(kind="macro")):
            return [node.text]
    return [""]
