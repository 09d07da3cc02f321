"""The type of an expression, and its value if that is a constant, found without a compiler."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from . import conditions
from .conditions import PRECEDENCE
from .expressions import ASSIGNMENT, is_cast, is_written, operators
from .macros import Malformed
from .syntax import Declaration, Syntax, Variable

BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
BITS |= {f"u{name}": bits for name, bits in BITS.items()}
FLOATS = {"half": 16, "float": 32, "double": 64}

_ALIASES = {"size_t": "ulong", "uintptr_t": "ulong", "ptrdiff_t": "long", "intptr_t": "long"}
_NUMERIC = re.compile(rf"({'|'.join([*BITS, *FLOATS])})(2|3|4|8|16)?")
_CONVERSION = re.compile(rf"(?:convert|as)_({_NUMERIC.pattern})(?:_\w+)?")
_WORK_ITEM = re.compile(r"get_(?:(?:global|local|group)_(?:id|size|offset)|num_groups)")
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9][0-9]{0,32})(u?l*u?)")
_COMPONENTS = re.compile(r"[xyzw]{1,4}|[sS]([0-9a-fA-F]+)")
_TESTS = ("==", "!=", "<", ">", "<=", ">=")


@dataclass(frozen=True)
class Value:
    base: str = ""  # "uint", "float", "struct point", ...; empty if unknown
    width: int = 1
    depth: int = 0  # of pointers and array dimensions
    number: int | None = None

    @property
    def bits(self) -> int:
        """Of an integer, or of each in a vector. 0 for anything else."""
        return 0 if self.depth else BITS.get(self.base, 0)

    @property
    def is_float(self) -> bool:
        return self.base in FLOATS and not self.depth

    def holding(self, number: int | None) -> Value:
        if number is None or not self.bits:
            return replace(self, number=None)
        lowest = 0 if self.base[0] == "u" else -(2 ** (self.bits - 1))
        return replace(self, number=(number - lowest) % 2**self.bits + lowest)

    def promoted(self) -> Value:
        narrow = self.width == 1 and not self.depth and (self.base == "bool" or 0 < self.bits < 32)
        return replace(self, base="int") if narrow else self


def named(name: str) -> Value:
    words = name.split()
    if words and {"signed", "unsigned", "char", "short", "int", "long"}.issuperset(words):
        size = next((word for word in ("char", "short", "long") if word in words), "int")
        return Value("u" * ("unsigned" in words) + size)
    numeric = _NUMERIC.fullmatch(_ALIASES.get(name, name))
    return Value(numeric[1], int(numeric[2] or 1)) if numeric else Value(name)


def declared(variable: Variable) -> Value:
    depth = variable.stars + variable.dimensions
    return replace(named(variable.declaration.base_type), depth=depth)


def _literal(text: str) -> Value:
    integer = _INTEGER.fullmatch(text.lower())
    if not integer:
        return Value("float" if text[-1] in "fF" else "double")
    digits, suffix = integer.groups()
    number = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    choices = ["int", "uint", "long", "ulong"][2 if "l" in suffix else 0 :]
    for base in choices[1::2] if "u" in suffix else choices:
        skipped = base == "uint" and digits[0] != "0" and "u" not in suffix
        if not skipped and Value(base).holding(number).number == number:
            return Value(base, number=number)
    return Value()


def _common(left: Value, right: Value) -> Value:
    """The type that the usual arithmetic conversions give."""
    both = [left.promoted().holding(None), right.promoted().holding(None)]
    if left.depth or right.depth:
        return Value() if left.depth and right.depth else max(both, key=lambda it: it.depth)
    if not all(it.bits for it in both) and not any(it.is_float or it.width > 1 for it in both):
        return Value()
    return max(both, key=lambda it: (it.width, FLOATS.get(it.base, 0), it.bits, it.base[:1] == "u"))


def _binary(left: Value, mark: str, right: Value) -> Value:
    if mark in ("&&", "||"):
        truths = {None if it.number is None else bool(it.number) for it in (left, right)}
        decisive = mark == "||"
        truth = decisive if decisive in truths else None if None in truths else not decisive
        return Value("int").holding(truth)
    if mark in ("<<", ">>"):
        result = left.promoted()
        if left.number is None or right.number is None or not result.bits:
            return result.holding(None)
        count = right.number % result.bits
        return result.holding(left.number << count if mark == "<<" else left.number >> count)
    common = _common(left, right)
    result = Value("int") if mark in _TESTS and common.width == 1 else common
    a, b = common.holding(left.number).number, common.holding(right.number).number
    if a is None or b is None or (mark in "/%" and b == 0):
        return result
    suffix = "u" * (common.base[0] == "u")
    first, second = (["-", str(-n)] if n < 0 else [f"{n}{suffix}"] for n in (a, b))
    return result.holding(conditions.evaluate([*first, mark, *second]))


class Values:
    """Whatever cannot be told for certain is left unknown."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self._known: dict[range, Value] = {}
        self._variables: dict[Variable, Value] = {}

    def of(self, span: range) -> Value:
        if span not in self._known:
            try:
                self._known[span] = self._expression(self.bare(span))
            except RecursionError:
                return Value()
        return self._known[span]

    def bare(self, span: range) -> range:
        """Without the parentheses around it."""
        texts, partner = self.syntax.texts, self.syntax.partner
        while span and texts[span.start] == "(" and partner[span.start] == span.stop - 1:
            span = span[1:-1]
        return span

    def root(self, span: range) -> int | None:
        """The index of the binary operator that is applied last."""
        found = [it for it in operators(self.syntax, span) if self.syntax.texts[it[1]] != ":"]
        if not found:
            return None
        level = min(found)[0]
        loosest = [index for other, index in found if other == level]
        return loosest[0] if level in (ASSIGNMENT, PRECEDENCE["?"]) else loosest[-1]

    def colon(self, question: int) -> int:
        """The `:` of a `?`."""
        index = self.syntax.until(question + 1, "?", ":", ";")
        while self.syntax.texts[index] == "?":
            index = self.syntax.until(self.colon(index) + 1, "?", ":", ";")
        return min(index, len(self.syntax.tokens))

    def _expression(self, span: range) -> Value:
        if not span:
            return Value()
        at = self.root(span)
        if at is None:
            return self._unary(span)
        mark, left = self.syntax.texts[at], self.of(range(span.start, at))
        if mark == "?":
            colon = self.colon(at)
            yes, no = self.of(range(at + 1, colon)), self.of(range(colon + 1, span.stop))
            chosen = None if left.number is None else (yes if left.number else no).number
            return _common(yes, no).holding(chosen)
        if PRECEDENCE[mark] == ASSIGNMENT:
            return left.holding(None)
        right = self.of(range(at + 1, span.stop))
        return right if mark == "," else _binary(left, mark, right)

    def _unary(self, span: range) -> Value:
        syntax, text = self.syntax, self.syntax.texts[span.start]
        if text == "sizeof":
            inner = self.bare(span[1:])
            sized = self._type(inner) if syntax.starts_type(inner.start) else self.of(inner)
            bits = 0 if sized.depth else (BITS | FLOATS).get(sized.base, 0)
            return Value("ulong").holding(bits // 8 * (sized.width + (sized.width == 3)) or None)
        if is_cast(syntax, span.start):
            end = syntax.partner[span.start]
            target, operand = self._type(range(span.start + 1, end)), range(end + 1, span.stop)
            if target.width == 1:
                return target.holding(self.of(operand).number)
            if syntax.texts[operand.start] == "(" and syntax.skip(operand.start) < span.stop:
                return Value()  # a component of a vector literal, or of what is being cast
            return target
        if text not in ("+", "-", "~", "!", "*", "&", "++", "--"):
            return self._postfix(span)
        inner_value = self.of(span[1:]).promoted() if text in "+-~" else self.of(span[1:])
        number = inner_value.number
        if text in ("*", "&"):
            depth = inner_value.depth + (1 if text == "&" else -1)
            return replace(inner_value, depth=depth, number=None) if depth >= 0 else Value()
        if text == "!":
            return Value("int").holding(None if number is None else not number)
        results = {} if number is None else {"+": number, "-": -number, "~": ~number}
        return inner_value.holding(results.get(text))

    def _type(self, span: range) -> Value:
        declaration: Declaration = self.syntax.specifiers(span.start, "parameter", span.stop)
        rest = self.syntax.texts[declaration.specifiers_end : span.stop]
        inherited = declared(declaration.alias).depth if declaration.alias else 0
        depth = inherited + rest.count("*") + rest.count("[")
        return replace(named(declaration.base_type), depth=depth)

    def _postfix(self, span: range) -> Value:
        syntax, last = self.syntax, span.stop - 1
        text = syntax.texts[last]
        if len(span) == 1:
            return self._primary(last)
        if text in ("++", "--"):
            return self.of(span[:-1]).holding(None)
        if text == "]" and syntax.partner[last] > span.start:
            whole = range(span.start, syntax.partner[last])
            return self._element(whole, range(whole.stop + 1, last))
        if text == ")" and syntax.partner[last] == span.start + 1:
            return self._call(span.start)
        if syntax.texts[last - 1] in (".", "->"):
            return self._member(self.of(span[:-2]), text)
        return Value()

    def _element(self, whole: range, subscript: range) -> Value:
        array = self.of(whole)
        if not array.depth:
            return Value()
        element = replace(array, depth=array.depth - 1)
        table = self.syntax.lookup(whole.start) if len(whole) == 1 else None
        position = self.of(subscript).number
        if table and table.initialiser and not table.stars and position is not None:
            opening = table.initialiser.start
            if self.syntax.texts[opening] == "{" and _is_const(table):
                items = self.syntax.items(opening)
                plain = all(self.syntax.texts[item.start] != "[" for item in items)
                if plain and 0 <= position < len(items):
                    return element.holding(self.of(items[position]).number)
        return element

    def _member(self, whole: Value, name: str) -> Value:
        for field in self.syntax.fields.get(whole.base, ()):
            if field.name == name:
                return declared(field)
        if whole.width == 1:
            return Value()
        chosen = _COMPONENTS.fullmatch(name)
        return Value(whole.base, len(chosen[1] or name) if chosen else (whole.width + 1) // 2)

    def _call(self, at: int) -> Value:
        name = self.syntax.texts[at]
        if results := {declared(function.head) for function in self.syntax.named.get(name, ())}:
            return results.pop() if len(results) == 1 else Value()
        if conversion := _CONVERSION.fullmatch(name):
            return named(conversion[1])
        if _WORK_ITEM.fullmatch(name):
            return Value("ulong")
        arguments = [self.of(item) for item in self.syntax.items(at + 1)]
        real = name.startswith("read_imagef") or any(it.base in FLOATS for it in arguments)
        return Value("float") if real else Value()

    def _primary(self, index: int) -> Value:
        token = self.syntax.tokens[index]
        if token.kind == "number":
            return _literal(token.text)
        if variable := self.syntax.lookup(index):
            if variable not in self._variables:
                self._variables[variable] = declared(variable)  # its initialiser may name it
                self._variables[variable] = self._variable(variable)
            return self._variables[variable]
        if token.text in ("true", "false") or token.text[0] == "'":
            try:
                simple = len(token.text) <= 4 or token.kind == "name"
                return Value("int").holding(conditions.evaluate([token.text]) if simple else None)
            except Malformed:
                return Value("int")
        real = re.fullmatch(r"M_\w+|(?:FLT|DBL)_(?:MAX|MIN|EPSILON)|INFINITY|NAN", token.text)
        return Value("float") if real else Value()

    def _variable(self, variable: Variable) -> Value:
        if variable.role == "enumerator":
            return Value("int").holding(self._enumerator(variable.at))
        value = declared(variable)
        scalar = value.bits and value.width == 1
        if not scalar or not variable.initialiser or "volatile" in variable.declaration.words:
            return value
        if not _is_const(variable) and (variable.role != "local" or self.may_change(variable)):
            return value
        return value.holding(self.of(variable.initialiser).number)

    def _enumerator(self, at: int) -> int | None:
        texts = self.syntax.texts
        if texts[at + 1] == "=":
            return self.of(range(at + 2, self.syntax.until(at, ","))).number
        opening = self.syntax.partner[self.syntax.until(at)]
        before = [item.start for item in self.syntax.items(opening) if item.start < at]
        previous = self.of(range(before[-1], before[-1] + 1)).number if before else -1
        return None if previous is None else previous + 1

    def may_change(self, variable: Variable, within: range | None = None) -> bool:
        """Whether it is written, or handed to something that might write it."""
        syntax, texts = self.syntax, self.syntax.texts
        for use in syntax.uses(variable):
            if within is not None and use not in within:
                continue
            start, end = use - 1, use + 1
            while texts[start] == "(" and texts[end] == ")" and not syntax.is_name(start - 1):
                start, end = start - 1, end + 1
            if is_written(syntax, use) or PRECEDENCE.get(texts[end]) == ASSIGNMENT:
                return True
            if texts[start] == "&" or {texts[start], texts[end]} & {"++", "--"}:
                return True
            if texts[start] in ("(", ",") and texts[end] in (",", ")"):
                # The callee may be a macro from a header or an option that was not given.
                callee = texts[syntax.partner.get(syntax.until(end), 0) - 1]
                if callee not in syntax.named and callee not in ("if", "while", "switch"):
                    return True
        return False


def _is_const(variable: Variable) -> bool:
    return "const" in variable.declaration.words or variable.declaration.space == "constant"
