"""Removes assembly without instructions, which only holds an optimiser back."""

from __future__ import annotations

from ..._language import tree
from ..._language.printer import Changes
from ..._language.unit import Unit
from . import Target


def drop_empty_assembly(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for node in unit.every(tree.Simple):
        if node.keyword == "asm" and all(type(tree.bare(it)) is tree.Name for it in node.operands):
            texts = [token.text for token in unit.tokens_of(node)]
            first = texts.index("(") + 1
            # An output that is tied to an input is a move.
            has_output = any(it.startswith('"=') for it in texts)
            if texts[first] == '""' and texts[first + 1] in (":", ")") and not has_output:
                changes.replace(node, ";")
    return changes.result()
