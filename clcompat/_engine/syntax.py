"""The declarations of an expanded program. Statements and types are left to the real compiler."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .edits import Edits
from .macros import Malformed
from .tokens import Token

SPACES = {
    prefix + name: name
    for name in ("global", "local", "constant", "private", "generic")
    for prefix in ("", "__")
}
ACCESS = {p + name for name in ("read_only", "write_only", "read_write") for p in ("", "__")}
INLINE = {"inline", "__inline", "__inline__"}
_QUALIFIERS = {
    *("const", "volatile", "restrict", "__restrict", "__restrict__", "__const", "__volatile__"),
    *("static", "extern", "typedef", "register", "auto", "kernel", "__kernel", "pipe"),
    *SPACES,
    *ACCESS,
    *INLINE,
}
_ATTRIBUTES = {"__attribute__", "__attribute", "__kernel_exec", "kernel_exec"}
_SIMPLE_TYPES = {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned"}
_OTHER_TYPES = re.compile(
    r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|bool|\w+_t|cl_mem_fence_flags"
    r"|atomic_(u?int|u?long|float|double|half|flag)|memory_(order|scope)"
)
KEYWORDS = {"return", "else", "do", "goto", "case", "default", "sizeof", "vec_step"}
KEYWORDS |= {"if", "for", "while", "switch", "break", "continue", "asm", "__asm", "__asm__"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}

Role = Literal["global", "local", "parameter", "field", "typedef", "enumerator", "function"]


class Unpaired(Malformed):
    def __init__(self, bracket: Token) -> None:
        self.bracket = bracket


@dataclass(eq=False)
class Declaration:
    """Specifiers, and the names declared with them."""

    start: int
    specifiers_end: int = 0
    end: int = 0  # at the token that ends it
    words: dict[str, int] = field(default_factory=dict)  # qualifiers and attribute names
    type_name: str = ""  # a struct's is "struct " and its tag
    type_at: int | None = None
    alias: Variable | None = None  # the typedef that it uses
    variables: list[Variable] = field(default_factory=list)

    @property
    def space_at(self) -> int | None:
        return next((index for word, index in self.words.items() if word in SPACES), None)

    @property
    def space(self) -> str:
        own = next((SPACES[word] for word in self.words if word in SPACES), "")
        return own or (self.alias.declaration.space if self.alias else "")

    @property
    def base_type(self) -> str:
        return self.alias.declaration.base_type if self.alias else self.type_name


@dataclass(eq=False)
class Variable:
    declaration: Declaration
    role: Role
    start: int
    scope_end: int
    owner: Function | None
    nested: bool = False  # in a block inside a function's own
    name: str = ""
    at: int = 0
    end: int = 0  # of the declarator, before any initialiser
    own_stars: int = 0
    own_dimensions: int = 0
    arguments_at: int | None = None
    initialiser: range | None = None

    @property
    def stars(self) -> int:
        alias = self.declaration.alias
        return self.own_stars + (alias.stars if alias else 0)

    @property
    def dimensions(self) -> int:
        alias = self.declaration.alias
        return self.own_dimensions + (alias.dimensions if alias else 0)

    @property
    def stop(self) -> int:
        return self.initialiser.stop if self.initialiser else self.end


@dataclass(eq=False)
class Function:
    head: Variable
    opening: int
    span: range = range(0)
    body: range | None = None  # with its braces
    parameters: list[Variable] = field(default_factory=list)
    locals: list[Variable] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.head.name

    def has(self, *words: str) -> bool:
        return any(word in self.head.declaration.words for word in words)

    @property
    def is_kernel(self) -> bool:
        return self.has("kernel", "__kernel", "__kernel_exec", "kernel_exec")


class Syntax:
    """Raises Unpaired if brackets do not pair."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens: list[Token] = []
        self._directives: dict[int, list[Token]] = defaultdict(list)
        for token in tokens:
            directive = token.kind == "directive"
            (self._directives[len(self.tokens)] if directive else self.tokens).append(token)
        # The empty strings let the parser look past either end.
        self.texts = [token.text for token in self.tokens] + [""] * 4
        self.partner = self._pair_brackets()
        self.functions: list[Function] = []
        self.variables: list[Variable] = []
        self.fields: dict[str, list[Variable]] = defaultdict(list)
        self.named: dict[str, list[Function]] = defaultdict(list)
        self._by_name: dict[str, list[Variable]] = defaultdict(list)
        index = 0
        while index < len(self.tokens):
            declaration = self._declaration(index, "global", len(self.tokens), None)
            index = max(declaration.end, index) + 1 if declaration else self.skip(index)

    def edits(self) -> Edits:
        return Edits(self.tokens, self._directives)

    def _pair_brackets(self) -> dict[int, int]:
        partner, open_ = {}, []
        for index, text in enumerate(self.texts):
            if text in _CLOSERS:
                open_.append(index)
            elif text in (")", "]", "}"):
                if not open_ or _CLOSERS[self.texts[open_[-1]]] != text:
                    raise Unpaired(self.tokens[open_[-1] if open_ else index])
                partner[index] = open_.pop()
                partner[partner[index]] = index
        if open_:
            raise Unpaired(self.tokens[open_[-1]])
        return partner

    def skip(self, index: int) -> int:
        """The index after this token, or after the whole group that it opens."""
        return max(self.partner.get(index, index), index) + 1

    def until(self, index: int, *marks: str) -> int:
        """The first of the marks at this level, or where the level ends."""
        while self.texts[index] not in (*marks, ")", "]", "}", ""):
            index = self.skip(index)
        return index

    def items(self, opening: int) -> list[range]:
        """What commas separate inside a pair of brackets."""
        found, index = [], opening + 1
        while index < self.partner[opening]:
            found.append(range(index, self.until(index, ",")))
            index = found[-1].stop + 1
        return found

    def is_name(self, index: int) -> bool:
        return 0 <= index < len(self.tokens) and self.tokens[index].kind == "name"

    def starts_type(self, index: int) -> bool:
        text = self.texts[index]
        if declared := self.lookup(index):
            return declared.role == "typedef"
        known = text in _SIMPLE_TYPES or text in _QUALIFIERS or text in ("struct", "union", "enum")
        return known or _OTHER_TYPES.fullmatch(text) is not None

    def lookup(self, index: int) -> Variable | None:
        """What the name at this index refers to, unless that is a function or a field."""
        if self.texts[index - 1] in (".", "->", "struct", "union", "enum", "goto"):
            return None
        candidates = self._by_name.get(self.texts[index], [])
        for position in reversed(range(bisect_right(candidates, index, key=lambda it: it.at))):
            if index < candidates[position].scope_end:
                return candidates[position]
        return None

    def uses(self, variable: Variable) -> list[int]:
        span = range(variable.at + 1, variable.scope_end)
        return [i for i in span if self.texts[i] == variable.name and self.lookup(i) is variable]

    def calls(self, span: range | None = None) -> Iterator[int]:
        """The index of each name that is called in a function's body."""
        for body in [function.body for function in self.functions] if span is None else [span]:
            for index in body or ():
                called = self.texts[index + 1] == "(" and self.is_name(index)
                if called and self.texts[index] not in KEYWORDS and not self.lookup(index):
                    yield index

    def _attribute(self, index: int, declaration: Declaration) -> int:
        while self.texts[index] in _ATTRIBUTES and self.texts[index + 1] == "(":
            end = self.skip(index + 1)
            names = {self.texts[index], *(text.strip("_") for text in self.texts[index:end])}
            wanted = names & {"overloadable", "__kernel_exec", "kernel_exec"}
            declaration.words.update(dict.fromkeys(wanted, index))
            index = end
        return index

    def specifiers(self, index: int, role: Role, scope_end: int) -> Declaration:
        found = Declaration(index)
        while self.is_name(index := self._attribute(index, found)):
            text, following = self.texts[index : index + 2]
            # These two were plain names before OpenCL C 2.0.
            plain = text in ("pipe", "generic") and not self.is_name(index + 1) and following != "*"
            if text in _QUALIFIERS and not plain:
                found.words[text] = index
            elif text in _SIMPLE_TYPES:
                found.type_name = f"{found.type_name} {text}".strip()
            elif found.type_name or text in KEYWORDS:
                break
            elif text in ("struct", "union", "enum"):
                index = self._tagged(index, found, scope_end) - 1
            elif (
                self.starts_type(index)
                or self.is_name(index + 1)
                or (role != "local" and following == "*")
            ):
                alias = self.lookup(index)
                found.type_name, found.type_at = text, index
                found.alias = alias if alias and alias.role == "typedef" else None
            else:
                break
            index += 1
        found.specifiers_end = index
        return found

    def _tagged(self, index: int, declaration: Declaration, scope_end: int) -> int:
        keyword = self.texts[index]
        index = self._attribute(index + 1, declaration)
        declaration.type_name = f"{keyword} {self.texts[index] if self.is_name(index) else index}"
        index += self.is_name(index)
        if self.texts[index] != "{":
            return index
        if keyword == "enum":
            for item in filter(None, self.items(index)):
                name, at = self.texts[item.start], item.start
                self._add(
                    Variable(declaration, "enumerator", at, scope_end, None, name=name, at=at)
                )
        elif declaration.type_name not in self.fields:
            member, fields = index + 1, self.fields[declaration.type_name]
            while member < self.partner[index]:
                inner = self._declaration(member, "field", scope_end, None)
                fields += inner.variables if inner else ()
                member = self.until(member, ";") + 1
        return self.skip(index)

    def _add(self, variable: Variable) -> None:
        self.variables.append(variable)
        if variable.name and variable.role != "field":
            self._by_name[variable.name].append(variable)

    def _declaration(
        self, index: int, role: Role, scope_end: int, owner: Function | None, nested: bool = False
    ) -> Declaration | None:
        found = self.specifiers(index, role, scope_end)
        if not found.type_name and not found.words:
            return None
        index = found.specifiers_end
        role = "typedef" if "typedef" in found.words else role
        while self.texts[index] not in (";", "") and index <= scope_end:
            variable = Variable(found, role, index, scope_end, owner, nested)
            index = self._declarator(variable)
            if self.texts[index] in ("=", ":"):
                variable.initialiser = range(index + 1, index := self.until(index + 1, ",", ";"))
            found.variables.append(variable)
            if variable.arguments_at is None or role == "typedef":
                self._add(variable)
            elif role == "global":
                index = self._function(variable, variable.arguments_at)
            if self.texts[index] != "," or role == "parameter":
                break
            index += 1
        found.end = index
        return found

    def _declarator(self, variable: Variable) -> int:
        index, groups = variable.start, 0
        while True:
            index = self._attribute(index, variable.declaration)
            text = self.texts[index]
            qualifier = text in _QUALIFIERS and text not in ("pipe", "generic")
            if text not in ("*", "(") and not qualifier:
                break
            variable.own_stars += text == "*"
            groups += text == "("
            index += 1
        variable.at = index
        if self.is_name(index):
            variable.name = self.texts[index]
            index += 1
        while True:
            index = self._attribute(index, variable.declaration)
            text = self.texts[index]
            if text not in ("[", "(") and not (text == ")" and groups):
                break
            variable.own_dimensions += text == "["
            variable.arguments_at = index if text == "(" else variable.arguments_at
            groups -= text == ")"
            index = self.skip(index)
        variable.end = index
        return index

    def _function(self, head: Variable, opening: int) -> int:
        head.role = "function"
        function = Function(head, opening)
        last = head.end
        if self.texts[last] == "{":
            function.body = range(last, self.skip(last))
            last = function.body.stop - 1
        function.span = range(head.declaration.start, last + 1)
        for item in self.items(opening):
            if parameter := self._declaration(item.start, "parameter", last, function):
                is_void = self.texts[item.start : item.stop] == ["void"]
                function.parameters += () if is_void else parameter.variables
        self.functions.append(function)
        self.named[function.name].append(function)
        if function.body:
            self._block(function, function.body)
        return last

    def _block(self, function: Function, body: range) -> None:
        ends: list[int] = []
        index = body.start
        while index < body.stop - 1:
            text, loop = self.texts[index], self.texts[index - 1 : index + 1] == ["for", "("]
            ends += [self.partner[index]] if text == "{" else []
            if text == "}":
                ends.pop()
            index += 1
            if (text in ("{", "}", ";") or loop) and self.is_name(index):
                end = self.statement_end(self.partner[index - 1] + 1) if loop else ends[-1]
                found = self._declaration(index, "local", end, function, loop or len(ends) > 1)
                function.locals += found.variables if found else ()
                index = max(found.end, index) if found else index

    def statement_end(self, index: int) -> int:
        text = self.texts[index]
        if text not in ("if", "for", "while", "switch"):
            return self.skip(index) if text == "{" else self.until(index, ";") + 1
        end = self.statement_end(self.skip(index + 1))
        return self.statement_end(end + 1) if text == "if" and self.texts[end] == "else" else end
