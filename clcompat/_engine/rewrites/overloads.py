"""Calls and vector arithmetic that only a driver without doubles finds unambiguous.

There a literal such as 0.5 is a float. So we cast to float each operand that is a double only
because of such literals, and leave alone those that hold a double which the user declared.
Likewise for size_t, which has 32 bits on some drivers.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from .. import expressions, probes
from ..conditions import PRECEDENCE
from ..diagnostics import read_log
from ..draft import Draft, Job
from ..edits import Edits
from ..probes import Type
from ..syntax import Syntax
from ..tokens import Token, written
from .editing import edit

_DOUBLE_LITERAL = re.compile(r"(?i)(\d*\.\d*(e[+-]?\d+)?|\d+e[+-]?\d+|0x[\da-f.]+p[+-]?\d+)")
_DOUBLE_MACRO = re.compile(r"M_(?!\w*_[FH]$)[A-Z0-9_]+|HUGE_VAL")
_DOUBLE_TYPE = re.compile(r"(convert_)?double\d*")
_DOUBLE = Type("double")
_GIVES_SIZE = re.compile(r"get_(global|local|group|num|enqueued)_\w+|sizeof")
# For built-ins with parameters of mixed types: how many, from the first, are floating-point.
_FLOATING = dict.fromkeys(("ldexp", "pown", "rootn", "vstore_half"), 1)


@dataclass(frozen=True)
class _Operand:
    span: range
    type: Type | None
    narrowed: Type | None

    @property
    def literal_double(self) -> bool:
        return self.type == _DOUBLE and self.narrowed not in (None, _DOUBLE)

    @property
    def size(self) -> bool:
        """Whether it has 64 bits only because size_t has."""
        return self.type == Type("ulong") and self.narrowed == Type("uint")

    @property
    def real_double(self) -> bool:
        return bool(self.type and self.type.base == "double" and not self.literal_double)

    @property
    def integer(self) -> bool:
        return bool(self.type and self.type.is_integer and self.type.width == 1)


def resolve_overloads(draft: Draft, job: Job) -> bool:
    diagnostics = job.diagnostics
    tokens = draft.expanded()
    if tokens and draft.compiler and not any(item.token for item in diagnostics):
        # Only a compile of the expanded program tells which use of a macro is at fault.
        output = draft.render(tokens)
        diagnostics = [
            item
            for log in draft.compiler(output.text, draft.words).logs
            for item in read_log(log, output)
            if any(pattern.search(item.message) for pattern in job.workaround.diagnostics)
        ]

    def change(syntax: Syntax, edits: Edits) -> None:
        index_of = {token: index for index, token in enumerate(syntax.tokens)}
        blamed = {index_of[it.token] for it in diagnostics if it.token in index_of}
        sites = {index: spans for index in sorted(blamed) if all(spans := _operands(syntax, index))}
        sites = {index: spans for index, spans in sites.items() if spans}
        questions = [
            (spans[-1], [form for span in spans for form in _both_forms(syntax, span)])
            for spans in sites.values()
        ]
        for index, types in zip(sites, probes.types(draft, syntax, questions), strict=True):
            operands = list(map(_Operand, sites[index], types[::2], types[1::2]))
            if syntax.is_name(index):
                _resolve_call(draft, syntax, edits, index, operands)
            else:
                _cast(edits, "float", [it for it in operands if it.literal_double])
                for vector in (it.type for it in operands if it.type and it.type.width > 1):
                    if vector.base in ("int", "uint"):
                        _cast(edits, vector.base, [it for it in operands if it.size])

    return edit(draft, change)


def _operands(syntax: Syntax, index: int) -> list[range]:
    text = syntax.texts[index]
    if syntax.is_name(index):
        return syntax.items(index + 1) if syntax.texts[index + 1] == "(" else []
    if text not in PRECEDENCE:
        return []
    right = expressions.right_operand(syntax, index)
    if text == "?":
        return [right, expressions.right_operand(syntax, right.stop)]
    return [expressions.left_operand(syntax, index), right]


def _both_forms(syntax: Syntax, span: range) -> list[list[Token]]:
    """An expression as written, and as a driver without doubles and with 32-bit sizes reads it."""
    tokens = syntax.tokens[span.start : span.stop]
    narrowed = []
    for index, token in zip(span, tokens, strict=True):
        variable = syntax.lookup(index)
        sized = variable and variable.declaration.base_type == "size_t" and not variable.stars
        if token.kind == "number" and _DOUBLE_LITERAL.fullmatch(token.text):
            narrowed.append(token.respelled(token.text + "f"))
        elif token.text == "size_t":
            narrowed.append(token.respelled("uint"))
        elif sized or _GIVES_SIZE.fullmatch(token.text):
            narrowed += [*written("(uint)", token), token]
        else:
            narrowed += written("1.0f", token) if _DOUBLE_MACRO.fullmatch(token.text) else [token]
    return [tokens, narrowed]


def _cast(edits: Edits, to: str, operands: Sequence[_Operand]) -> None:
    for operand in operands:
        edits.wrap(operand.span, f"({to})(", ")")


def _resolve_call(
    draft: Draft, syntax: Syntax, edits: Edits, index: int, operands: list[_Operand]
) -> None:
    name = syntax.texts[index]
    built_in = name not in syntax.named
    bases = {it.type.base if it.type else "" for it in operands}
    if built_in and name in ("mul24", "mad24") and all(it.integer for it in operands):
        if bases <= {"uint", "ulong"}:
            _cast(edits, "uint", operands)
        else:
            # Neither overload takes both a negative int and a large uint; `*` is right for both.
            edits.remove([index])
            edits.replace(operands[0].span.stop, "*")
            for operand in operands[1:-1]:
                edits.replace(operand.span.stop, "+")
            _cast(edits, "uint" if bases & {"uint", "ulong"} else "int", operands)
    elif built_in and name in ("min", "max", "clamp") and bases == {"uint", "ulong"}:
        _cast(edits, "ulong", [it for it in operands if it.integer])  # size_t may be either
    elif any(it.real_double for it in operands):
        draft.remarks[
            f"{syntax.tokens[index].place}: {name} is given a double beside another type, which "
            "no driver accepts. Cast the arguments to one type."
        ] = None
    else:
        chosen = [it for it in operands if it.literal_double]
        if built_in and name in draft.catalogue.lists.get("floating-functions", ()):
            chosen += [it for it in operands[: _FLOATING.get(name)] if it.integer]
        scalars = all(it.type and it.type.is_number and it.type.width == 1 for it in operands)
        if chosen and built_in and scalars and name != "select" and _among_doubles(syntax, index):
            floats = [it for it in operands if it.type == Type("float")]
            _cast(edits, "double", [it for it in chosen + floats if it.type != _DOUBLE])
        else:
            _cast(edits, "float", chosen)


def _among_doubles(syntax: Syntax, index: int) -> bool:
    """Whether the result goes into double arithmetic, which a float result would spoil."""
    span = expressions.statement(syntax, index)
    met = [syntax.lookup(other) for other in span]
    for other in span:
        if syntax.texts[other - 1] in (".", "->"):
            members = chain.from_iterable(syntax.fields.values())
            met += [member for member in members if member.name == syntax.texts[other]]
        for function in syntax.named.get(syntax.texts[other], ()):
            met += [function.head, *function.parameters]
    if "return" in syntax.texts[span.start : index]:
        met += [function.head for function in syntax.functions if index in function.span]
    types = [variable.declaration.base_type for variable in met if variable]
    return any(map(_DOUBLE_TYPE.fullmatch, [*types, *syntax.texts[span.start : span.stop]]))
