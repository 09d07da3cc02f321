"""Keeps a merge of bits by a constant mask from joining the choice that takes its result.

With AVX-512, LLVM makes one masked `vpternlog` of `c ? x & m | y & ~m : y`, and gives it the truth
table for another order of the operands. On llvmpipe, any assignment in a branch is such a choice.
"""

from __future__ import annotations

from .._analysis.merges import merged_parts
from .._analysis.target import Target
from .._language.printer import Changes
from .._language.unit import Unit
from .editing import hiding


def hide_merges(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for part in reversed(dict.fromkeys(merged_parts(unit))):
        if unit.context.folder.value(part) is None and hiding.can_hide(changes, part):
            hiding.hide_bits(changes, part)
    hiding.finish(changes)
    return changes.result()
