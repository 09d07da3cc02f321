"""Which names occur in a program, and in the code that we have put into it."""

from __future__ import annotations

import re
from itertools import pairwise

from .._analysis import declared, free_names
from .._catalogue.workaround import Names
from .._language import builtins
from .._language.errors import TooLarge, Unreadable
from .._language.unit import Unit
from . import parsing, reading
from .draft import Draft

_WORD = re.compile(r"\w+")


def anywhere(draft: Draft, names: Names) -> set[str]:
    """Those of the names that the program's files hold, that it pastes, or that a pass adds.

    Branches that are dropped count too, since a later step may have the program take them.
    """
    usage = reading.usage(draft)
    found = names.among(usage.words)
    if usage.pastes and (unit := _written(draft)):
        found |= names.among(unit.words)
    return found | names.among(_added(draft))


def compiled(draft: Draft) -> frozenset[str]:
    """The preprocessed tokens, with the words of pragmas and those that passes add.

    For a program that we cannot preprocess, they are the words of its files.
    """
    unit = _written(draft)
    if not unit:
        return reading.usage(draft).words

    def collect() -> frozenset[str]:
        pragmas = " ".join(token.text for _, token in unit.directives)
        return unit.words.union(_WORD.findall(pragmas), _added(draft))

    return draft.given.memo.get(("compiled words", draft), collect)


def _written(draft: Draft) -> Unit | None:
    try:
        return parsing.written(draft)
    except (Unreadable, TooLarge):
        return None


def _added(draft: Draft) -> frozenset[str]:
    """The words that passes have brought, such as the built-ins that our routines call."""

    def collect() -> frozenset[str]:
        if not draft.has_passes:
            return frozenset()
        try:
            now = frozenset().union(*(unit.words for unit in parsing.units(draft)))
        except (Unreadable, TooLarge):
            return frozenset()
        new = now - parsing.written(draft).words
        return frozenset(word for word in new if not word.startswith("clcompat_"))

    return draft.given.memo.get(("added words", draft), collect)


def may_be_declared(draft: Draft, names: set[str]) -> set[str]:
    """Those of the names that stand where a declaration could. All, if we cannot preprocess it."""
    unit = _written(draft) if names else None
    if not unit:
        return names
    key = ("declared", unit, frozenset(names))
    return set(draft.given.memo.get(key, lambda: declared.possible(unit, names)))


def users_own(draft: Draft, names: set[str]) -> set[str]:
    """Those of the names that mean something of the user's wherever the compiler will see them."""
    macros = names & reading.usage(draft).macros
    unit = _written(draft)
    if not unit:
        return macros
    own = macros - unit.words
    suspects = may_be_declared(draft, names)
    if suspects:  # most are variables with a built-in's name, such as `step`, and need no tree
        own |= declared.never_called(unit, suspects.intersection(builtins.names()))
    if suspects - own:
        own |= suspects - draft.given.memo.get(("free", unit), lambda: free_names.of(unit))
    return own - _added(draft)


def declared_by_user(draft: Draft, names: set[str]) -> set[str]:
    """Those of the names that the program declares, or defines as macros."""
    found = names & reading.usage(draft).macros
    unit = _written(draft) if names else None
    if unit and (suspects := may_be_declared(draft, names)):
        found |= suspects & {symbol.name for symbol in unit.symbols if symbol.is_declared}
    return found


def may_be_enclosed(draft: Draft, names: set[str]) -> bool:
    """Whether one of the names may be called in parentheses of its own, as in `(sqrt)(x)`."""
    unit = _written(draft) if names else None
    if not unit:
        return False
    return any(name.text in names and after.text == ")" for name, after in pairwise(unit.tokens))
