"""Lints on integer division and shifts."""

from __future__ import annotations

from collections.abc import Iterator

from ..conditions import PRECEDENCE
from ..expressions import ASSIGNMENT, is_cast, left_operand, right_operand
from ..tokens import Token, spell
from ..values import Values, declared
from .reach import is_guarded


def zero_divisor(values: Values) -> Iterator[tuple[Token, str]]:
    syntax = values.syntax
    for index, text in enumerate(syntax.texts):
        if text not in ("/", "%", "/=", "%="):
            continue
        divisor = right_operand(syntax, index)
        if not _has_zero(values, divisor) or values.of(left_operand(syntax, index)).is_float:
            continue
        if not is_guarded(values, index, divisor):
            yield (
                syntax.tokens[index],
                "integer division by zero: AMD's CPU driver aborts, and others give -1, 0 or 1; "
                "correct the divisor, or test it first",
            )


def _has_zero(values: Values, span: range) -> bool:
    syntax, span, value = values.syntax, values.bare(span), values.of(span)
    if value.width == 1 or not value.bits or not is_cast(syntax, span.start):
        return value.number == 0
    rest = range(syntax.skip(span.start), span.stop)
    lanes = syntax.items(rest.start) if syntax.texts[rest.start] == "(" else [rest]
    return any(_has_zero(values, lane) for lane in lanes)


def shift_overflow(values: Values) -> Iterator[tuple[Token, str]]:
    syntax = values.syntax
    for index, text in enumerate(syntax.texts):
        if text in ("<<", ">>", "<<=", ">>="):
            left, count = left_operand(syntax, index), right_operand(syntax, index)
            problem = _shift_problem(values, left, count)
            if problem and not is_guarded(values, index, count):
                yield syntax.tokens[index], problem


def _shift_problem(values: Values, left: range, count: range) -> str:
    shifted, number = values.of(left).promoted(), values.of(count).number
    bits, mark = shifted.bits, values.syntax.texts[left.stop]
    if not bits:
        return ""
    shown = spell(values.syntax.tokens[left.start : left.stop])
    subject = f"'{shown}'" if len(shown) <= 30 else "the left operand"
    if number is not None and not 0 <= number < bits and not _rotates(values, count, bits):
        cure = _widening(values, left) if bits < 64 and 0 < number < 64 else "correct the count"
        return (
            f"{subject} is {bits} bits wide and OpenCL C wraps the count, so this shifts by "
            f"{number % bits} and not by {number}; {cure}"
        )
    if mark != "<<" or bits != 32 or shifted.width > 1 or shifted.number is None:
        return ""
    whole = range(left.start, count.stop)
    if number is None:
        highest = _highest(values, count)
        spoiled = f"a count of up to {highest} wraps" if 32 <= highest < 64 else ""
    else:
        exact = values.of(whole).number == shifted.number << number % bits
        spoiled = "" if exact else "the result overflows"
    if spoiled and _is_widened(values, whole):
        return (
            f"{subject} is 32 bits wide, so {spoiled} before the value is widened to 64 bits; "
            f"{_widening(values, left)}"
        )
    return ""


def _widening(values: Values, left: range) -> str:
    token = values.syntax.tokens[values.bare(left).start]
    if len(values.bare(left)) == 1 and token.kind == "number":
        return f"write {token.text.rstrip('uU')}UL"
    if values.of(left).width > 1:
        return f"widen it with convert_ulong{values.of(left).width}"
    return "make it a ulong first"


def _rotates(values: Values, count: range, bits: int) -> bool:
    """`x >> (32 - n)` with n = 0 is half of a rotation, and relies on the wrap."""
    count = values.bare(count)
    at = values.root(count)
    if at is None or values.syntax.texts[at] != "-" or values.of(count).number != bits:
        return False
    return values.of(range(count.start, at)).number == bits


def _highest(values: Values, count: range) -> int:
    """The largest count that a mask, a remainder or a counting loop is written to allow, or 0."""
    syntax, texts, count = values.syntax, values.syntax.texts, values.bare(count)
    at = values.root(count)
    if at is not None:
        limit = values.of(range(at + 1, count.stop)).number or 0
        return {"&": limit, "%": limit - 1}.get(texts[at], 0)
    counter = syntax.lookup(count.start) if len(count) == 1 else None
    if not counter or not counter.initialiser or texts[counter.declaration.start - 2] != "for":
        return 0
    test = counter.stop + 1
    if texts[test] != counter.name or texts[test + 1] not in ("<", "<="):
        return values.of(counter.initialiser).number or 0
    end = values.of(range(test + 2, syntax.until(test, ";"))).number or 0
    return end - (texts[test + 1] == "<")


def _is_widened(values: Values, span: range) -> bool:
    """Whether the value, perhaps after meeting others of 32 bits, becomes one of 64."""
    syntax, texts = values.syntax, values.syntax.texts
    while True:
        before, after = span.start - 1, span.stop
        if texts[before] == "(" and texts[after] == ")" and not syntax.is_name(before - 1):
            span = range(before, after + 1)
        elif texts[before] == "~":
            span = range(before, after)
        elif texts[before] == ")" and is_cast(syntax, syntax.partner[before]):
            return values.of(range(syntax.partner[before], after)).bits == 64
        elif marks := [at for at in (before, after) if texts[at] in ("&", "^", "|", "+", "-")]:
            at = max(marks, key=lambda at: PRECEDENCE[texts[at]])
            wider = range(left_operand(syntax, at).start, right_operand(syntax, at).stop)
            if values.of(wider).bits != 32 or len(wider) <= len(span):
                return values.of(wider).bits == 64
            span = wider
        elif texts[after] not in (";", ",", ")"):
            return False
        elif texts[before] == "return":
            return any(
                before in it.span and declared(it.head).bits == 64 for it in syntax.functions
            )
        elif PRECEDENCE.get(texts[before]) == ASSIGNMENT:
            target = syntax.lookup(before - 1)
            if target and target.at == before - 1:
                return declared(target).bits == 64
            return values.of(left_operand(syntax, before)).bits == 64
        else:
            return False
