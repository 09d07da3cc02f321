"""Finding operators and their operands among the tokens of a function."""

from __future__ import annotations

from collections.abc import Iterator

from .conditions import PRECEDENCE
from .syntax import KEYWORDS, Syntax

ASSIGNMENT = PRECEDENCE["="]
_CONTROL = ("if", "for", "while", "switch")
_STATEMENT_WORDS = KEYWORDS - {"sizeof", "vec_step"}


def is_cast(syntax: Syntax, opening: int) -> bool:
    """Whether these parentheses hold the type of a cast or of a vector literal."""
    if syntax.texts[opening] != "(" or not syntax.starts_type(opening + 1):
        return False
    return not syntax.is_name(opening - 1) or syntax.texts[opening - 1] in _STATEMENT_WORDS


def _ends_value(syntax: Syntax, index: int) -> bool:
    text = syntax.texts[index]
    if text == ")":
        opening = syntax.partner[index]
        return not is_cast(syntax, opening) and syntax.texts[opening - 1] not in _CONTROL
    if text in ("++", "--"):
        return _ends_value(syntax, index - 1)
    return text == "]" or (syntax.tokens[index].kind != "mark" and text not in KEYWORDS)


def precedence(syntax: Syntax, index: int) -> int | None:
    """That of a binary operator; None for any other token."""
    text = syntax.texts[index]
    if text in ("*", "&", "+", "-") and not _ends_value(syntax, index - 1):
        return None
    return PRECEDENCE.get(text)


def operators(syntax: Syntax, span: range) -> Iterator[tuple[int, int]]:
    """Precedence and index of each binary operator outside brackets."""
    index = span.start
    while index < span.stop:
        if index > span.start and (level := precedence(syntax, index)) is not None:
            yield level, index
        index = syntax.skip(index)


def right_operand(syntax: Syntax, operator: int) -> range:
    level = PRECEDENCE[syntax.texts[operator]]
    level -= level <= PRECEDENCE["?"]  # these group to the right
    rest = range(operator + 1, syntax.until(operator + 1, ";"))
    questions = 0
    for other, index in operators(syntax, rest):
        questions += {"?": 1, ":": -1}.get(syntax.texts[index], 0)
        if questions < 0 or (other <= level and not questions):
            return range(rest.start, index)
    return rest


def left_operand(syntax: Syntax, operator: int) -> range:
    level = PRECEDENCE[syntax.texts[operator]]
    index = operator - 1
    while (text := syntax.texts[index]) not in ("(", "[", "{", "}", ";", "", *_STATEMENT_WORDS):
        other = precedence(syntax, index)
        if other is not None and other < level + (level <= PRECEDENCE["?"]):
            break
        if text == ")" and syntax.texts[syntax.partner[index] - 1] in _CONTROL:
            break
        index = syntax.partner.get(index, index) - 1
    return range(index + 1, operator)


def operand_of_cast(syntax: Syntax, opening: int) -> range:
    start = syntax.skip(opening)
    rest = range(start, syntax.until(start, ";"))
    return range(start, next((index for _, index in operators(syntax, rest)), rest.stop))


def statement(syntax: Syntax, index: int) -> range:
    """The stretch between the semicolons or braces around a token."""
    start = end = index
    while syntax.texts[start - 1] not in (";", "{", "}", ""):
        start -= 1
    while syntax.texts[end] not in (";", "{", "}", ""):
        end += 1
    return range(start, end)


def access(syntax: Syntax, use: int) -> range:
    """The name here, with its subscripts, its members and any parentheses around it."""
    start, stop = use, use + 1
    while True:
        if syntax.texts[stop] in ("[", ".", "->"):
            stop = syntax.skip(stop) + (syntax.texts[stop] != "[")
        elif (syntax.texts[start - 1], syntax.texts[stop]) == ("(", ")") and (
            not syntax.is_name(start - 2) or syntax.texts[start - 2] in ("return", "else", "do")
        ):
            start, stop = start - 1, stop + 1
        else:
            return range(start, stop)


def is_written(syntax: Syntax, use: int) -> bool:
    """Whether the name here, or an element or member of it, is assigned to or incremented."""
    span = access(syntax, use)
    around = (syntax.texts[span.start - 1], syntax.texts[span.stop])
    return "++" in around or "--" in around or PRECEDENCE.get(around[1]) == ASSIGNMENT
