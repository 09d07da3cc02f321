"""Has each function inlined that takes or returns a 3-vector, however that is wrapped."""

from __future__ import annotations

from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..analysis.uses import names_of
from . import Target


def inline_three_vectors(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for function, definition in unit.definitions.items():
        assert isinstance(function.type, types.Function)
        is_called = any(names_of(function)) or (target.separate and not function.is_kernel)
        if is_called and any(map(_has_three, (function.type.result, *function.type.parameters))):
            heads = [
                node
                for declaration, declarator in function.declarations
                for node in (declaration.specifiers, declarator)
            ]
            given = [
                it for head in heads for it in tree.walk(head) if isinstance(it, tree.Attribute)
            ]
            for attribute in dict.fromkeys(given):
                if attribute.name in ("noinline", "optnone"):
                    changes.remove(attribute)
            if not any(it.name == "always_inline" for it in given):
                changes.before(definition.specifiers, "__attribute__((__always_inline__))")
    return changes.result()


def _has_three(type_: types.Type) -> bool:
    within = map(types.innermost, [type_, *(it.type for it in types.fields_within(type_))])
    return any(isinstance(it, types.Vector) and it.width == 3 for it in within)
