"""The value of an integer constant expression, as #if computes it."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence

from .macros import Malformed

PRECEDENCE = {
    mark: level
    for level, marks in enumerate(
        [
            ",",
            "= += -= *= /= %= &= |= ^= <<= >>=",
            *("? :", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"),
        ]
    )
    for mark in marks.split()
}

_Value = tuple[int, bool]  # and whether it is unsigned
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt},
    **{"<=": operator.le, ">=": operator.ge},
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    "/": lambda a, b: _quotient(a, b),
    "%": lambda a, b: a - _quotient(a, b) * b,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    ",": lambda a, b: b,
}
_ESCAPES = {"n": 10, "t": 9, "r": 13, "0": 0}


def _quotient(a: int, b: int) -> int:
    # Zero can only be the divisor in an operand that && or ?: passes over.
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _wrapped(number: int, unsigned: bool) -> _Value:
    return (number % 2**64 if unsigned else (number + 2**63) % 2**64 - 2**63), unsigned


def evaluate(texts: Sequence[str]) -> int:
    """Macros are expanded already, so that any name which is left counts as 0."""
    pending = ["", *reversed(texts)]
    try:
        value = _expression(pending, 0)
    except (IndexError, KeyError, ValueError, TypeError, RecursionError):
        raise Malformed from None
    if pending != [""]:
        raise Malformed
    return value[0]


def _expression(pending: list[str], least: int) -> _Value:
    left = _operand(pending)
    while pending[-1] != ":" and PRECEDENCE.get(pending[-1], -1) >= least:
        mark = pending.pop()
        if mark == "?":
            chosen = _expression(pending, 0)
            _expect(pending, ":")
            other = _expression(pending, PRECEDENCE[mark])
            left = _wrapped(chosen[0] if left[0] else other[0], chosen[1] or other[1])
            continue
        right = _expression(pending, PRECEDENCE[mark] + 1)
        unsigned = left[1] or (right[1] and mark not in ("<<", ">>"))
        a, b = _wrapped(left[0], unsigned)[0], _wrapped(right[0], unsigned)[0]
        if mark in _COMPARISONS:
            left = int(_COMPARISONS[mark](a, b)), False
        else:
            left = _wrapped(_ARITHMETIC[mark](a, b), unsigned)
    return left


def _expect(pending: list[str], mark: str) -> None:
    if pending.pop() != mark:
        raise Malformed


def _operand(pending: list[str]) -> _Value:
    text = pending.pop()
    if text == "(":
        value = _expression(pending, 0)
        _expect(pending, ")")
        return value
    if text in ("+", "-", "~", "!"):
        number, unsigned = _operand(pending)
        if text == "!":
            return int(not number), False
        return _wrapped({"+": number, "-": -number, "~": ~number}[text], unsigned)
    if text[0] == "'":
        return (_ESCAPES.get(text[2], ord(text[2])) if text[1] == "\\" else ord(text[1:-1])), False
    if text.isidentifier():
        return int(text == "true"), False
    digits = text.rstrip("uUlL")
    number = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    return _wrapped(number, "u" in text[len(digits) :].lower() or number >= 2**63)
