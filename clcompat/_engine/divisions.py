"""Making each integer division test its divisor, for `clcompat run --sanitize`."""

from __future__ import annotations

from .expressions import left_operand, right_operand
from .syntax import Syntax
from .tokens import Token
from .values import Values


def guarded(syntax: Syntax) -> list[Token]:
    """The program with its divisors inside CLCOMPAT_DIVISOR, which the caller defines."""
    edits, values = syntax.edits(), Values(syntax)
    for function in syntax.functions:
        for index in function.body or ():
            if syntax.texts[index] not in ("/", "%", "/=", "%="):
                continue
            spans = left_operand(syntax, index), right_operand(syntax, index)
            if values.of(spans[1]).number or any(values.of(span).is_float for span in spans):
                continue
            left, right = (
                [it.respelled(it.text) for it in syntax.tokens[s.start : s.stop]] for s in spans
            )
            edits.after(index, "CLCOMPAT_DIVISOR((", left, "), (", right, "), (")
            edits.after(spans[1].stop - 1, "))")
    return edits.result()
