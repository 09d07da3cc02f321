"""Names the filter in a sampler that leaves it out. The default is the nearest pixel."""

from __future__ import annotations

from .._analysis.flags import flags_of
from .._analysis.target import Target
from .._language import tree, types
from .._language.printer import Changes
from .._language.unit import Unit


def complete_samplers(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for node in unit.every(tree.Implicit):
        if node.type == types.SAMPLER and types.is_integer(node.operand.type):
            flags = flags_of(unit, node.operand)
            if all(flag.startswith(("CLK_ADDRESS_", "CLK_NORMALIZED_")) for flag in flags):
                changes.wrap(node, "((", ") | CLK_FILTER_NEAREST)")
    return changes.result()
