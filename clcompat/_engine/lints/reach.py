"""Whether a place in a function can run, as far as the conditions around it tell."""

from __future__ import annotations

from collections.abc import Iterator

from ..expressions import left_operand, right_operand
from ..values import Values

_JUMPS = ("return", "continue", "break", "goto")


def is_guarded(values: Values, index: int, operand: range) -> bool:
    """Whether a condition keeps this place from running, or tests what the operand is made of."""
    made_of = _origins(values, operand)
    for condition, wanted, governed in _conditions(values, index):
        if index not in governed:
            continue
        number = values.of(condition).number
        if number is not None and wanted is not None:
            if bool(number) != wanted:
                return True
        elif made_of & _origins(values, condition) and not _counts(values, condition, made_of):
            return True
    return False


def _counts(values: Values, condition: range, made_of: set[object]) -> bool:
    """Whether this is the test of the loop that declares the operand's variable."""
    variable = values.syntax.lookup(condition.start)
    return variable in made_of and variable is not None and variable.stop + 1 == condition.start


def _origins(values: Values, span: range) -> set[object]:
    """The variables that a stretch names, and the numbers that macros put there."""
    syntax = values.syntax
    found: set[object] = {syntax.lookup(index) for index in span}
    spelled = [token.macro for token in syntax.tokens[span.start : span.stop] if token.macro]
    return found - {None} | {token for token in spelled if token.kind == "number"}


def _conditions(values: Values, place: int) -> Iterator[tuple[range, bool | None, range]]:
    """Each condition before the place, what it must be, and the stretch that then runs."""
    syntax, texts = values.syntax, values.syntax.texts
    span = next((it.span for it in syntax.functions if place in it.span), None)
    for index in range(span.start if span else max(0, place - 200), place):
        text = texts[index]
        if text in ("&&", "||"):
            yield left_operand(syntax, index), text == "&&", right_operand(syntax, index)
        elif text == "?":
            condition, colon = left_operand(syntax, index), values.colon(index)
            yield condition, True, range(index, colon)
            yield condition, False, right_operand(syntax, colon)
        elif text in ("if", "while", "for", "switch") and texts[index + 1] == "(":
            start = syntax.skip(index + 1)
            condition, end = range(index + 2, start - 1), syntax.statement_end(start)
            if text == "for":
                first = syntax.until(index + 2, ";") + 1
                condition = range(first, syntax.until(first, ";"))
            yield condition, None if text == "switch" else True, range(start, end)
            if text == "if" and texts[end] == "else":
                yield condition, False, range(end, syntax.statement_end(end + 1))
            if text == "if" and _leaves(values, range(start, end)):
                yield condition, False, range(end, syntax.until(end))


def _leaves(values: Values, statement: range) -> bool:
    texts = values.syntax.texts
    if texts[statement.start] != "{":
        return texts[statement.start] in _JUMPS
    return texts[values.syntax.until(statement.start + 1, *_JUMPS)] in _JUMPS
