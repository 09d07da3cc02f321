"""Where a program asks for double precision."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set

from ..._analysis.calls import built_in_name
from ..._analysis.target import Target
from ..._language import literals, tree, types
from ..._language.unit import Unit

_NAMED = re.compile(r"(convert_|as_|atomic_)?double(2|3|4|8|16)?(_rt[enpz])?")
_EXTREMES = ("DBL_MIN", "DBL_MAX")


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


def extremes(unit: Unit, target: Target) -> Iterator[tree.Node]:
    """The detector of arithmetic on DBL_MIN and DBL_MAX, which as floats are 0 and infinity."""
    for name in unit.every(tree.Name):
        is_drivers = name.symbol is not None and name.symbol.kind == "macro"
        if name.text in _EXTREMES and is_drivers and _is_computed_with(unit, name):
            yield name


def may_have_extremes(words: Set[str], target: Target) -> bool:
    return not words.isdisjoint(_EXTREMES)


def _is_computed_with(unit: Unit, value: tree.Node) -> bool:
    """Whether the value is an operand. One that is only stored in a float comes out the same."""
    while isinstance(parent := unit.parents[value], tree.Wrapper | tree.Conditional):
        value = parent
    match parent:
        case tree.Binary() | tree.Assignment():
            return parent.mark not in ("=", ",")
        case tree.Call():  # no driver with doubles takes one beside a float
            return len(parent.arguments) == 1 and bool(built_in_name(parent))
    return False


def is_constant(word: str) -> bool:
    """Whether the token is a literal or a limit that is a double. m-pi sees to M_PI."""
    if word.strip("_") in (*_EXTREMES, "DBL_EPSILON", "HUGE_VAL"):  # clang has __DBL_MAX__ too
        return True
    literal = literals.read(word)
    return literal is not None and literal[1] in (types.DOUBLE, types.LONG_DOUBLE)
