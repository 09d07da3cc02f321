"""Joins the units of a linked program into one source, so that a variant can be made of it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ..._language import tree
from ..._language.printer import Changes
from ..._language.source import quote
from ..._language.symbols import Symbol
from ..._language.tokens import Token, spell
from ..._language.unit import Unit

_TYPE_KINDS = ("typedef", "tag", "enumerator")

_Text = tuple[str, ...]


def merged(units: Sequence[Unit]) -> str:
    """What is a unit's own is renamed. A type that several define alike is kept once."""
    merger = _Merger(units)
    tokens = [token for number, unit in enumerate(units) for token in merger.add(unit, number)]
    lines = []
    for place, on_line in groupby(tokens, _line_of):
        lines += [f"#line {place[1]} {quote(place[0])}", spell(on_line)]
    return "\n".join([*lines, ""])


def _line_of(token: Token) -> tuple[str, int, Token | None]:
    return token.place.name, token.place.line, token if token.is_directive else None


class _Merger:
    def __init__(self, units: Sequence[Unit]) -> None:
        # The names of functions and variables, which no other unit's type may have.
        self._taken = {
            symbol.name
            for unit in units
            for symbol in filter(_is_at_top, unit.symbols)
            if symbol.kind not in _TYPE_KINDS
        }
        self._types: dict[tuple[bool, str], _Text] = {}  # by whether it is a tag, and its name

    def add(self, unit: Unit, number: int) -> list[Token]:
        changes = Changes(unit)
        renamed: set[Symbol] = set()
        repeated: set[tree.Node] = set()
        for symbol in sorted(filter(_is_at_top, unit.symbols), key=_place_of_definition):
            if symbol.kind not in _TYPE_KINDS:
                is_only_inline = "inline" in symbol.words and "extern" not in symbol.words
                is_own = not symbol.is_kernel and ("static" in symbol.words or is_only_inline)
            elif symbol.kind != "tag" and symbol.name in self._taken:
                is_own = True
            elif symbol.kind == "tag" and not symbol.body:
                is_own = False
            else:
                item = _item_of(unit, symbol.body or symbol.mentions[0])
                text = tuple(unit.texts[item.start : item.end])
                key = symbol.kind == "tag", symbol.name
                is_known = key in self._types
                is_own = self._types.setdefault(key, text) != text
                is_own |= is_known and _mentions_any(item, renamed)
                if is_known and not is_own:
                    repeated.add(item)
            if is_own:
                renamed.add(symbol)
                for mention in symbol.mentions:
                    changes.rename(mention, f"clcompat_{number}_{symbol.name}")
        for item in repeated:
            if _declares_only_types(item):
                changes.remove(item)
        return changes.result().tokens


def _is_at_top(symbol: Symbol) -> bool:
    return (
        symbol.is_declared
        and not symbol.owner
        and symbol.kind not in ("field", "parameter")
        and bool(symbol.mentions)
    )


def _place_of_definition(symbol: Symbol) -> int:
    return (symbol.body or symbol.mentions[0]).end


def _item_of(unit: Unit, node: tree.Node) -> tree.Node:
    """The declaration at program scope that holds a node."""
    *_, item, _ = [node, *unit.above(node)]
    return item


def _mentions_any(item: tree.Node, symbols: set[Symbol]) -> bool:
    named = (
        node
        for node in tree.walk(item)
        if isinstance(node, tree.Name | tree.TypeName | tree.Tagged)
    )
    return any(node.symbol in symbols for node in named)


def _declares_only_types(item: tree.Node) -> bool:
    return isinstance(item, tree.Declaration) and (
        not item.declarators or bool(item.specifiers.words("typedef"))
    )
