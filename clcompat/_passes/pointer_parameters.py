"""Spells an array parameter that has an address space as the pointer that it is."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from .._analysis.target import Target
from .._language import keywords, tree, types
from .._language.errors import Unsound
from .._language.printer import Changes, Piece
from .._language.symbols import Symbol
from .._language.unit import Unit
from .editing.declarations import Declarations, private_name


def pointer_parameters(unit: Unit, target: Target) -> Unit:
    return as_pointers(unit, filter(_has_space, array_parameters(unit)))


def array_parameters(unit: Unit) -> list[tree.Declaration]:
    parameters = [item for listed in unit.every(tree.Parameters) for item in listed.items]
    return [parameter for parameter in parameters if isinstance(parameter.type, types.Array)]


def as_pointers(unit: Unit, parameters: Iterable[tree.Declaration]) -> Unit:
    """The unit with these array parameters spelled as pointers."""
    changes = Changes(unit)
    elements = _Elements(changes)
    for parameter in parameters:
        declarator, specifiers = parameter.declarators[0], parameter.specifiers
        match declarator.derivations:
            case [tree.Dimension() as dimension, *_]:
                inside = [token.text for token in unit.tokens_of(dimension)[1:]]
                star = " ".join(["(*", *_leading_qualifiers(inside)])
                if declarator.name:
                    changes.wrap(declarator.name, star, ")")
                    changes.remove(dimension)
                else:
                    changes.replace(dimension, f"{star})")
            case _:
                named, typedef = _typedef_in(unit, specifiers)
                changes.rename(named, elements.name(typedef))
                changes.after(specifiers, "*")
    return changes.result()


def _has_space(parameter: tree.Declaration) -> bool:
    """Whether an array's elements have an address space. Those of `global int *a[2]` have not."""
    for part in parameter.declarators[0].derivations:
        if isinstance(part, tree.Star):
            return any(
                type(word) is tree.Word and word.text in keywords.SPACES for word in part.parts
            )
    return bool(parameter.specifiers.qualifiers.space)


def _leading_qualifiers(texts: list[str]) -> list[str]:
    """The qualifiers in `a[static restrict 4]`, which are the pointer's."""
    leading = takewhile(lambda text: text in keywords.QUALIFIERS or text == "static", texts)
    return [text for text in leading if text != "static"]


def _typedef_in(unit: Unit, specifiers: tree.Specifiers) -> tuple[tree.TypeName, Symbol]:
    named = specifiers.part(tree.TypeName)
    if not named or not named.symbol or not named.symbol.declarations:
        raise Unsound(unit.token(specifiers), "write this array parameter as a pointer.")
    return named, named.symbol


class _Elements:
    """For each typedef of an array, a typedef of its element, which is put after it."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._unit = changes, changes.unit
        self._declarations = Declarations(changes)
        self._names: dict[Symbol, str] = {}

    def name(self, typedef: Symbol) -> str:
        if typedef not in self._names:
            self._names[typedef] = self._declare(typedef)
        return self._names[typedef]

    def _declare(self, typedef: Symbol) -> str:
        declaration, declarator = typedef.declarations[0]
        assert declarator.name
        name, copy = private_name(self._unit, declarator, typedef.name), Changes(self._unit)
        copy.rename(declarator.name, name)
        if declarator.derivations:
            copy.remove(declarator.derivations[0])
        else:
            named, inner = _typedef_in(self._unit, declaration.specifiers)
            copy.rename(named, self.name(inner))
        for part in [*declaration.specifiers.parts, *declarator.attributes]:
            if isinstance(part, tree.Attributes):
                if any(attribute.name.strip("_") != "aligned" for attribute in part.items):
                    reason = f"write each parameter of the type {typedef.name} as a pointer."
                    raise Unsound(self._unit.token(part), reason)
                copy.remove(part)  # the array is aligned, and not each element
        pieces: list[Piece] = []
        for part in declaration.specifiers.parts:
            if isinstance(part, tree.Tagged) and part.members is not None:
                pieces += self._declarations.reference(part)
            else:
                pieces.append(copy.printed(part))
        self._changes.after(declaration, *pieces, copy.printed(declarator), ";")
        return name
