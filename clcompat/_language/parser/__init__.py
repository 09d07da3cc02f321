"""Tokens in, tree out. The parser knows of names only whether each is a type."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import Unreadable
from ..tokens import Token
from ..tree import Compound
from . import statements
from .cursor import Cursor


def parse(tokens: Sequence[Token]) -> tuple[Compound, list[Unreadable]]:
    """The tree of tokens that hold no directive, and why each Unparsed node in it is one.

    Raises Unreadable if the brackets do not pair, or nest too deeply.
    """
    cursor = Cursor(tokens)
    return Compound(0, len(tokens), statements.items(cursor, len(tokens))), cursor.problems
