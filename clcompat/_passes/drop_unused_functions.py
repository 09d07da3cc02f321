"""Removes the functions that no kernel reaches, so that later passes and the driver read less."""

from __future__ import annotations

from collections import defaultdict

from .._analysis.target import Target
from .._language import tree, types
from .._language.printer import Changes
from .._language.unit import Unit
from .specialise_pointers import remove_definition


def drop_unused_functions(unit: Unit, target: Target) -> Unit:
    """It goes by names, so any mention keeps a function: in sizeof, or in an attribute's string.

    The target has the names that are mentioned outside the unit.
    """
    if target.separate:
        return unit
    helpers = {
        definition: function.name
        for function, definition in unit.definitions.items()
        if not function.is_kernel
    }
    mentioned: dict[str, set[str]] = defaultdict(set)  # by each helper; by all the rest under ""
    mentioned[""] |= target.names
    for item in unit.root.items:
        words = {text.strip('"') for text in unit.texts[item.start : item.end]}
        helper = helpers.get(item, "") if isinstance(item, tree.Declaration) else ""
        mentioned[helper] |= words - _prototyped(item)
    used, waiting = {""}, [""]
    while waiting:
        new = (mentioned.keys() & mentioned[waiting.pop()]) - used
        used |= new
        waiting += new
    changes = Changes(unit)
    for definition, name in helpers.items():
        if name not in used:
            remove_definition(changes, definition)
    return changes.result()


def _prototyped(item: tree.Node) -> set[str]:
    """The names of the functions that this only declares."""
    if not isinstance(item, tree.Declaration) or item.body:
        return set()
    symbols = [declarator.symbol for declarator in item.declarators]
    return {symbol.name for symbol in symbols if symbol and isinstance(symbol.type, types.Function)}
