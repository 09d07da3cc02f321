"""Working out which address space a pointer expression points into.

A wrong answer cannot pass in silence: the spaces are written into the program, and the real
compiler rejects any conversion between two of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from .. import expressions
from ..draft import Unsound
from ..syntax import Declaration, Syntax, Variable

_WIDE = ("size_t", "uintptr_t", "intptr_t", "ulong", "long", "unsigned long")


@dataclass(frozen=True)
class Value:
    space: str = ""  # of the innermost object; "" if not known
    depth: int = 0  # how many pointers or array dimensions lead to it
    type_name: str = ""


def is_open(variable: Variable) -> bool:
    """Whether this is a pointer that names no address space."""
    pointer = variable.stars or (variable.role == "parameter" and variable.dimensions)
    return bool(pointer) and variable.declaration.space in ("", "generic")


def one_space(syntax: Syntax, at: int, *spaces: str) -> str:
    known = sorted(set(spaces) - {""})
    if len(known) > 1:
        raise Unsound(
            syntax.tokens[at],
            f"this pointer is to __{known[0]} memory at times and to __{known[1]} at others, which "
            "needs a generic address space. Use one pointer for each.",
        )
    return known[0] if known else ""


class Reader:
    """Reads the expressions of one function, given the spaces of its open pointers."""

    def __init__(
        self, syntax: Syntax, known: Mapping[Variable, str], result_of: Callable[[int], Value]
    ) -> None:
        self._syntax = syntax
        self._known = known
        self._result_of = result_of

    def variable(self, variable: Variable, container: str = "") -> Value:
        declaration = variable.declaration
        if is_open(variable):
            space = self._known.get(variable, "")
        else:
            forever = variable.role == "global" or "static" in declaration.words
            space = declaration.space or container or ("global" if forever else "private")
        return Value(space, variable.stars + variable.dimensions, declaration.base_type)

    def value(self, span: range) -> Value:
        syntax = self._syntax
        operators = list(expressions.operators(syntax, span))
        if not operators:
            return self._unary(span) if span else Value()
        lowest = min(operators)[0]
        cuts = [index for level, index in operators if level == lowest]
        starts, stops = [span.start, *(cut + 1 for cut in cuts)], [*cuts, span.stop]
        parts = list(map(range, starts, stops))
        mark = syntax.texts[cuts[0]]
        if mark == "," or lowest == expressions.ASSIGNMENT:
            return self.value(parts[-1 if mark == "," else 0])
        if mark == "?":
            parts = [
                part for part in parts if part.stop == span.stop or syntax.texts[part.stop] == ":"
            ]
        pointers = [value for value in map(self.value, parts) if value.depth]
        if mark == "?" and pointers:
            return replace(
                pointers[0], space=one_space(syntax, cuts[0], *(p.space for p in pointers))
            )
        return pointers[0] if len(pointers) == 1 and mark in ("+", "-", "&", "|") else Value()

    def cast(self, opening: int) -> tuple[Declaration, int]:
        """The type in a cast's parentheses, and how many pointers deep it is."""
        syntax = self._syntax
        type_ = syntax.specifiers(opening + 1, "local", opening)
        rest = syntax.texts[type_.specifiers_end : syntax.partner[opening]]
        return type_, rest.count("*") + rest.count("[") + (type_.alias.stars if type_.alias else 0)

    def _unary(self, span: range) -> Value:
        syntax, text = self._syntax, self._syntax.texts[span.start]
        if text in ("&", "*", "++", "--"):
            inner = self.value(span[1:])
            return replace(inner, depth=max(0, inner.depth + {"&": 1, "*": -1}.get(text, 0)))
        if expressions.is_cast(syntax, span.start):
            type_, depth = self.cast(span.start)
            inner = self.value(range(syntax.skip(span.start), span.stop))
            if not depth:  # an address kept in an integer is still that address
                return inner if type_.base_type in _WIDE else Value()
            named = type_.space if type_.space != "generic" else ""
            return Value(named or (inner.space if inner.depth else ""), depth, type_.base_type)
        return self._postfix(span)

    def _postfix(self, span: range) -> Value:
        syntax, index = self._syntax, span.start
        if syntax.texts[index] == "(":
            value = self.value(range(index + 1, syntax.partner[index]))
        elif variable := syntax.lookup(index):
            address = self._address_in(variable, index)
            value = self.value(address) if address else self.variable(variable)
        elif syntax.texts[index].startswith('"'):
            value = Value("constant", 1, "char")
        elif syntax.is_name(index) and syntax.texts[index + 1] == "(":
            value = self._result_of(index)
        else:
            return Value()
        while (index := syntax.skip(index)) < span.stop:
            if syntax.texts[index] == "[":
                value = replace(value, depth=max(0, value.depth - 1))
            elif syntax.texts[index] in (".", "->"):
                member = self.member(value, syntax.texts[index + 1])
                value = self.variable(member, value.space) if member else Value(value.space)
        return value

    def _address_in(self, variable: Variable, use: int) -> range | None:
        """The value of an integer that may hold an address, if it has only that one."""
        plain = variable.declaration.base_type in _WIDE and not variable.stars + variable.dimensions
        if not plain or use < variable.stop:
            return None
        written = any(
            expressions.is_written(self._syntax, it) for it in self._syntax.uses(variable)
        )
        return None if written else variable.initialiser

    def member(self, container: Value, name: str) -> Variable | None:
        fields = self._syntax.fields.get(container.type_name, ())
        return next((field for field in fields if field.name == name), None)
