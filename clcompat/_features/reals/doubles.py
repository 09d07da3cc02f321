"""Where a program asks for double precision."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set

from ..._analysis.target import Target
from ..._language import literals, predefined, tree, types
from ..._language.unit import Unit

_NAMED = re.compile(r"(convert_|as_|atomic_)?double(2|3|4|8|16)?(_rt[enpz])?")


def mentions(unit: Unit) -> Iterator[tree.Word | tree.Name | tree.TypeName]:
    """Each mention of the type, or of a built-in that is named for it. A literal is none."""
    for node in unit.nodes:
        if type(node) is tree.Word:
            if node.text == "double":
                yield node
        elif (type(node) is tree.Name or type(node) is tree.TypeName) and "double" in node.text:
            if _NAMED.fullmatch(node.text) and not (node.symbol and node.symbol.is_declared):
                yield node


def named(unit: Unit, target: Target) -> Iterator[tree.Node]:
    """The detector of mentions."""
    yield from mentions(unit)


def may_be_named(words: Set[str], target: Target) -> bool:
    return any("double" in word for word in words)


def values(unit: Unit, target: Target) -> Iterator[tree.Node]:
    """The detector of mentions, and of literals and the driver's constants too."""
    yield from mentions(unit)
    for node in unit.every(tree.Expression):
        is_limit = isinstance(node, tree.Name) and node.text.startswith("DBL_")
        if is_limit or types.element_of(tree.as_written(node).type) is types.DOUBLE:
            yield node


def limits(unit: Unit, target: Target) -> Iterator[tree.Node]:
    """The detector of the driver's constants that describe doubles, such as DBL_MAX."""
    for name in unit.every(tree.Name):
        if _is_limit(name.text) and name.symbol and name.symbol.kind == "macro":
            yield name


def may_have_limits(words: Set[str], target: Target) -> bool:
    return any(map(_is_limit, words))


def _is_limit(word: str) -> bool:
    return word.startswith("DBL_") or word == "HUGE_VAL"


def is_constant(word: str) -> bool:
    """Whether the token is a literal or a driver's macro that a compiler makes a double."""
    if _is_limit(word):
        return True
    if word.startswith("M_"):
        return word.removeprefix("M_") in predefined.REALS
    literal = literals.read(word)
    return literal is not None and literal[1] in (types.DOUBLE, types.LONG_DOUBLE)
