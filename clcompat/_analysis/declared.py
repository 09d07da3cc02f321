"""Which names a program may declare, as far as its tokens tell. The tree then decides."""

from __future__ import annotations

from collections.abc import Sequence, Set

from .._language import keywords
from .._language.tokens import is_name
from .._language.unit import Unit

# What can stand before a declarator's name, apart from a word and opening parentheses.
_BEFORE_DECLARATOR = frozenset("*^,){}")
_BEFORE_EXPRESSION = keywords.STATEMENTS | keywords.MEASURES.keys()
_DEPTH = {"{": 1, "}": -1}


def possible(unit: Unit, names: Set[str]) -> set[str]:
    """Those of the names that stand where a declaration could have its name."""
    names = names - keywords.RESERVED
    if unit.words.isdisjoint(names):
        return set()
    texts = [";", *unit.texts, ";"]
    found, depth = set(), 0
    wanted = {"{", "}", *names}
    for index in [index for index, text in enumerate(texts) if text in wanted]:
        text = texts[index]
        if text in _DEPTH:
            depth += _DEPTH[text]
        elif text not in found and _may_be_declarator(texts, index, is_in_block=depth > 0):
            found.add(text)
    return found


def never_called(unit: Unit, names: Set[str]) -> set[str]:
    """Those of the names that no list of arguments follows, not even as in `(f)(x)`."""
    texts, called = [*unit.texts, ";"], set()
    for index in [index for index, text in enumerate(texts) if text in names]:
        after = index + 1
        while texts[after] == ")":
            after += 1
        if texts[after] == "(":
            called.add(texts[index])
    return set(names - called)


def _may_be_declarator(texts: Sequence[str], index: int, *, is_in_block: bool) -> bool:
    start = index
    while texts[start - 1] == "(":
        start -= 1
    before = texts[start - 1]
    follows_type = is_name(before) and before not in _BEFORE_EXPRESSION
    if is_in_block and texts[index + 1] == "(":
        # `a * f(x)` and `g(f(x))` are calls. A block can only have a prototype.
        return follows_type and start == index
    return follows_type or before in _BEFORE_DECLARATOR
