"""`long long` and constants such as 1ULL, which OpenCL compilers make 128 bits wide."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..conditions import PRECEDENCE
from ..draft import Draft, Job, Unsound
from ..edits import Edits
from ..expressions import is_cast, left_operand, precedence, right_operand
from ..syntax import INLINE, Function, Syntax
from ..values import Value, Values, declared
from .editing import edit

_LITERAL = re.compile(r"(\d\w*?)(?:ll(u?))", re.IGNORECASE)
_CURE = "this driver crashes on long long, which is 128 bits wide. For 64 bits, write {}."
# The low 64 bits of these depend on those of the operands alone.
_MODULAR = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "<<": operator.lshift},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
}
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


@dataclass
class _Wide:
    """An expression of 128 bits."""

    span: range
    unsigned: bool
    number: int | None  # if it is a constant, which the compiler works out
    exact: bool = True  # 64 bits hold all of it

    def settle(self, number: int) -> None:
        self.number, self.exact = number, 0 <= number < 2 ** (63 + self.unsigned)


def narrow_long_long(draft: Draft, job: Job) -> bool:
    """Make a constant 64 bits wide where the result stays the same, and refuse the rest."""

    def change(syntax: Syntax, edits: Edits) -> None:
        values = Values(syntax)
        for function in _compiled(syntax):
            _refuse_the_type(syntax, function)
            for index in function.body or ():
                found = _LITERAL.fullmatch(syntax.texts[index])
                if found and _reaches_the_device(values, function, index):
                    edits.rename(index, f"{found[1]}L{found[2]}")

    return edit(draft, change)


def _compiled(syntax: Syntax) -> Iterator[Function]:
    """The compiler drops a static or inline function that nothing calls."""
    pending = [it for it in syntax.functions if it.is_kernel or not it.has("static", *INLINE)]
    seen = set(pending)
    while pending:
        if (function := pending.pop()).body:
            yield function
            names = {syntax.texts[index] for index in syntax.calls(function.body)}
            called = [it for name in names for it in syntax.named.get(name, ()) if it not in seen]
            seen.update(called)
            pending += called


def _refuse_the_type(syntax: Syntax, function: Function) -> None:
    for variable in [function.head, *function.parameters, *function.locals]:
        wide = variable.declaration.base_type.split().count("long") == 2
        if wide and variable.role != "typedef":
            raise Unsound(syntax.tokens[variable.at], "error: " + _CURE.format("long or ulong"))
    for index in function.body or ():
        if is_cast(syntax, index):
            wide = syntax.specifiers(index + 1, "local", index).base_type.split().count("long") == 2
            if wide and syntax.tokens[syntax.skip(index)].kind != "number":
                raise Unsound(syntax.tokens[index], "error: " + _CURE.format("long or ulong"))


def _reaches_the_device(values: Values, function: Function, index: int) -> bool:
    """Follow the constant outwards until it is narrowed. Raises Unsound if its width matters."""
    syntax = values.syntax
    literal = values.of(range(index, index + 1))
    wide = _Wide(range(index, index + 1), "u" in syntax.texts[index].lower(), None, False)
    if literal.number is None:
        return False
    wide.settle(literal.number)
    while (sound := _step(values, function, wide)) is None:
        pass
    if not sound and wide.number is None:
        raise Unsound(syntax.tokens[index], "error: " + _CURE.format("UL or L, not ULL or LL"))
    return wide.number is None


def _step(values: Values, function: Function, wide: _Wide) -> bool | None:
    """Take in the next operator. At the last, return whether 64 bits give the same result."""
    syntax = values.syntax
    before, after = wide.span.start - 1, wide.span.stop
    mark = syntax.texts[before]
    left, right = precedence(syntax, before), precedence(syntax, after)
    if mark == "(" and syntax.partner[before] == after:
        if syntax.is_name(before - 1) and syntax.texts[before - 1] != "return":
            return wide.exact
        wide.span = range(before, after + 1)
        return None
    if mark in ("-", "~") and left is None:
        wide.span, wide.exact = range(before, after), False
        if wide.number is not None:
            wide.settle(-wide.number - (mark == "~"))
        return None
    if mark == ")" and is_cast(syntax, syntax.partner[before]):
        return wide.exact or bool(values.of(range(syntax.partner[before], after)).bits)
    if mark in ("!", "case") or (left is None and right is None):
        return wide.exact or mark == "[" or (mark == "return" and declared(function.head).bits > 0)
    if right is None or (left is not None and left >= right):
        other = left_operand(syntax, before)
        wide.span = range(other.start, after)
        return _binary(wide, mark, _target(values, other), wide_first=False)
    other = right_operand(syntax, after)
    wide.span = range(wide.span.start, other.stop)
    return _binary(wide, syntax.texts[after], values.of(other), wide_first=True)


def _target(values: Values, span: range) -> Value:
    """Also for the left of `=` in a declaration."""
    variable = next((it for it in values.syntax.variables if it.at == span.stop - 1), None)
    return declared(variable) if variable else values.of(span)


def _binary(wide: _Wide, mark: str, other: Value, *, wide_first: bool) -> bool | None:
    if mark == ":" or (mark == "?" and not wide_first):
        wide.number = None
        return False
    if mark in ("=", ",", "&&", "||", "?") or other.is_float:
        return wide.exact or (mark == "=" and other.bits > 0)
    assigns = PRECEDENCE[mark] == PRECEDENCE["="]
    mark, count = mark.removesuffix("=") if assigns else mark, other.number
    if mark in ("<<", ">>") and not wide_first:
        return True
    if mark in ("<<", ">>") and (count is None or not 0 <= count < 64):
        wide.number = None if count is None else wide.number
        return False
    natural = count >= 0 if count is not None else other.base[:1] == "u" or other.depth > 0
    small = wide.number is not None and 0 <= wide.number < 2**63
    constant, wide.number = wide.number if count is not None and not assigns else None, None
    if mark in _COMPARISONS:
        wide.number = constant
        return wide.exact and (natural or small)
    if mark not in _MODULAR and not (wide.exact and (natural or (small and not wide.unsigned))):
        wide.number = constant
        return False
    if assigns:
        return True
    if constant is not None and count is not None:
        a, b = (constant, count) if wide_first else (count, constant)
        others = {">>": operator.rshift, "/": operator.floordiv, "%": operator.mod}
        wide.settle((_MODULAR | others)[mark](a, b) if b or mark not in "/%" else 0)
    elif mark == "&":
        wide.exact = wide.exact or natural
    elif mark in _MODULAR:
        wide.exact = wide.exact and natural and mark in "|^"
    return None
