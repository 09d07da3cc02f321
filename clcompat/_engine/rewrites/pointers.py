"""Pointers without an address space: a copy of each helper for each way in which it is called."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field

from .. import expressions
from ..draft import Draft, Job, Unsound
from ..edits import Edits
from ..syntax import Declaration, Function, Syntax, Variable
from ..values import Values
from .build_options import lower_language
from .editing import edit, expand, parse
from .spaces import Reader, Value, is_open, one_space
from .storage import mutable_globals

_TAKES_POINTER = re.compile(r"v(load|store)\w*|fract|frexp|lgamma_r|modf|remquo|sincos")


def specialise_pointers(draft: Draft, job: Job) -> bool:
    return edit(draft, lambda syntax, edits: _Specialiser(syntax, draft).write(edits))


def avoid_generic_pointers(draft: Draft, job: Job) -> bool:
    """For a driver that compiles generic pointers, and takes them all for private ones."""
    syntax = parse(draft)
    if syntax is None:
        return False
    built_ins = [index for index in syntax.calls() if _TAKES_POINTER.fullmatch(syntax.texts[index])]
    if not built_ins and not any(map(is_open, syntax.variables)) and not any(_open_casts(syntax)):
        return False
    if not mutable_globals(draft):
        expand(draft)  # so that the program's tests of the language version stay as they were
        lowered = lower_language(draft)
        # A cast from an integer is no error in 1.2, where it gives a private pointer.
        return (_casts_an_integer(syntax) and specialise_pointers(draft, job)) or lowered
    if built_ins:
        raise Unsound(
            syntax.tokens[built_ins[0]],
            "this driver miscomputes built-ins that take a pointer in OpenCL C 2.0, and the "
            "program's variables at program scope need 2.0. Pass those as arguments.",
        )
    return specialise_pointers(draft, job)


def _open_casts(syntax: Syntax, span: range | None = None) -> Iterator[int]:
    reader = Reader(syntax, {}, lambda _: Value())
    for index in range(len(syntax.tokens)) if span is None else span:
        if expressions.is_cast(syntax, index):
            type_, depth = reader.cast(index)
            if depth and type_.space in ("", "generic"):
                yield index


def _casts_an_integer(syntax: Syntax) -> bool:
    values = Values(syntax)
    operands = (
        values.of(expressions.operand_of_cast(syntax, index)) for index in _open_casts(syntax)
    )
    return any(operand.bits and operand.number is None for operand in operands)


@dataclass(eq=False)
class _Copy:
    """A function with the spaces of its open pointers decided."""

    function: Function
    given: tuple[str, ...]  # for each parameter; "" for one that is not open
    spaces: dict[Variable, str]
    callees: dict[int, list[_Copy]] = field(default_factory=dict)
    casts: dict[int, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        # Digits, so that diagnostics show the name without them.
        order = ("", "private", "global", "local", "constant")
        code = "".join(str(order.index(space)) for space in self.given)
        unchanged = set(self.given) <= {"", "private"}
        return self.function.name if unchanged else f"clcompat_{code}_{self.function.name}"


class _Specialiser:
    def __init__(self, syntax: Syntax, draft: Draft) -> None:
        self._syntax = syntax
        self._separate = draft.request.separate
        self._fields: dict[Variable, str] = {}  # a field has one space in the whole program
        self._copies: dict[tuple[Function, tuple[str, ...]], _Copy] = {}
        self._aliases: dict[tuple[Variable, str], str] = {}

    def write(self, edits: Edits) -> None:
        copies = self._decide()
        for function in self._syntax.functions:
            own = [copy for copy in copies if self._declares(function, copy.function)]
            if own:
                self._write_function(edits, function, own)
            elif any(it.body for it in self._syntax.named[function.name]):
                edits.remove(function.span)  # never called, so no space suits its pointers
                edits.drop_directives(function.span[1:])
        for name, members in self._syntax.fields.items():
            for member in filter(is_open, members if name.startswith("union") else ()):
                if member not in self._fields:  # its value comes in through another member
                    at = self._syntax.tokens[member.at]
                    raise Unsound(at, "give this pointer in a union an address space.")
        for member, space in self._fields.items():
            self._qualify(edits, member.declaration, {member: space})
        for (alias, space), name in self._aliases.items():
            self._write_alias(edits, alias, space, name)
        changed = [token.text for token in edits.result() if token.kind != "directive"]
        if changed == self._syntax.texts[: len(self._syntax.tokens)]:
            edits.clear()

    def _declares(self, function: Function, definition: Function) -> bool:
        if function.body or function.name != definition.name:
            return function is definition
        types = [[p.declaration.base_type for p in it.parameters] for it in (function, definition)]
        return types[0] == types[1] or not function.has("overloadable")

    def _decide(self) -> list[_Copy]:
        called = {self._syntax.texts[index] for index in self._syntax.calls()}
        while True:
            fields, self._copies = dict(self._fields), {}
            roots = []
            for function in self._syntax.functions:
                has_open = any(map(is_open, function.parameters))
                exported = self._separate and not function.has("static")
                if function.is_kernel and has_open:
                    at = next(it.at for it in function.parameters if is_open(it))
                    raise Unsound(self._syntax.tokens[at], "a kernel's pointer needs __global.")
                if function.body and (not has_open or (exported and function.name not in called)):
                    roots.append(self._copy(function, ["private"] * len(function.parameters)))
            self._share_within_unions()
            if fields == self._fields:
                break
        for copy in roots:  # early passes also made copies for spaces that were not yet known
            roots += {it for each in copy.callees.values() for it in each} - set(roots)
        return sorted(roots, key=lambda copy: copy.given)

    def _share_within_unions(self) -> None:
        for name, members in self._syntax.fields.items():
            pointers = [it for it in members if it.stars] if name.startswith("union") else []
            if any(map(is_open, pointers)):
                known = [self._fields.get(it, it.declaration.space) for it in pointers]
                if space := one_space(self._syntax, pointers[0].at, *known):
                    self._fields |= dict.fromkeys(filter(is_open, pointers), space)

    def _copy(self, function: Function, arguments: list[str]) -> _Copy:
        pairs = list(zip(function.parameters, arguments, strict=True))
        given = tuple((space or "private") * is_open(parameter) for parameter, space in pairs)
        if (function, given) not in self._copies:
            spaces = {
                it: space for it, space in zip(function.parameters, given, strict=True) if space
            }
            copy = self._copies[function, given] = _Copy(function, given, spaces)
            self._infer(copy)
        return self._copies[function, given]

    def _infer(self, copy: _Copy) -> None:
        syntax, body = self._syntax, copy.function.body or range(0)
        reader: Reader = Reader(
            syntax, ChainMap(copy.spaces, self._fields), lambda at: self._call(copy, reader, at)
        )
        before = None
        while before != copy.spaces:
            before = dict(copy.spaces)
            for target, source in self._flows(copy.function, reader):
                if is_open(target):
                    spaces = self._fields if target.role == "field" else copy.spaces
                    value = reader.value(source)
                    found = (spaces.get(target, ""), value.space if value.depth else "")
                    if space := one_space(syntax, source.start, *found):
                        spaces[target] = space
        for index in syntax.calls(body):
            self._call(copy, reader, index)
        for index in _open_casts(syntax, body):
            operand = expressions.operand_of_cast(syntax, index)
            value = reader.value(operand)
            copy.casts[index] = value.space if value.depth else ""
            is_constant = not any(syntax.lookup(other) for other in operand)
            if not value.depth and not is_constant:
                raise Unsound(syntax.tokens[index], "give this cast an address space.")

    def _flows(self, function: Function, reader: Reader) -> Iterator[tuple[Variable, range]]:
        """Each variable, field or result that is given a value, and that value."""
        syntax = self._syntax
        for variable in function.locals:
            if variable.initialiser:
                yield from self._initialised(variable, variable.initialiser)
        declared = {variable.end for variable in function.locals}
        for index in function.body or ():
            if syntax.texts[index] == "return":
                yield function.head, range(index + 1, syntax.until(index, ";"))
            elif expressions.is_cast(syntax, index) and syntax.texts[syntax.skip(index)] == "{":
                literal = Variable(reader.cast(index)[0], "local", index, index, function)
                braces = syntax.skip(index)
                yield from self._initialised(literal, range(braces, syntax.skip(braces)))
            elif syntax.texts[index] == "=" and index not in declared:
                left = expressions.left_operand(syntax, index)
                last = left.stop - 1
                while syntax.texts[last] == "]":
                    last = syntax.partner[last] - 1
                target = syntax.lookup(last)
                if syntax.texts[last - 1] in (".", "->"):
                    container = reader.value(range(left.start, last - 1))
                    target = reader.member(container, syntax.texts[last])
                if target and reader.value(left).depth:
                    yield target, expressions.right_operand(syntax, index)

    def _initialised(self, variable: Variable, value: range) -> Iterator[tuple[Variable, range]]:
        syntax = self._syntax
        if syntax.texts[value.start] != "{":
            yield variable, value
            return
        fields = [] if variable.stars else syntax.fields.get(variable.declaration.base_type, [])
        for position, item in enumerate(syntax.items(value.start)):
            named = [
                it for it in fields if syntax.texts[item.start : item.start + 2] == [".", it.name]
            ]
            if named:
                yield from self._initialised(named[0], item[3:])
            elif position < len(fields) and not (
                variable.dimensions and syntax.texts[item.start] == "{"
            ):
                yield from self._initialised(fields[position], item)
            else:
                yield from self._initialised(variable, item)

    def _call(self, caller: _Copy, reader: Reader, at: int) -> Value:
        syntax = self._syntax
        items = syntax.items(at + 1)
        candidates = [
            f for f in syntax.named.get(syntax.texts[at], ()) if len(f.parameters) == len(items)
        ]
        if not candidates:
            return Value()
        head = candidates[0].head
        values = map(reader.value, items)
        spaces = [value.space if value.depth else "" for value in values]
        defined = [function for function in candidates if function.body]
        fitting = [
            function
            for function in defined
            if all(
                is_open(it) or not it.stars or space in ("", it.declaration.space)
                for it, space in zip(function.parameters, spaces, strict=True)
            )
        ]
        exact = [function for function in fitting if not any(map(is_open, function.parameters))]
        caller.callees[at] = [self._copy(it, spaces) for it in exact or fitting or defined]
        if is_open(head) and caller.callees[at]:
            callee = caller.callees[at][0]
            return Value(
                callee.spaces.get(callee.function.head, ""), head.stars, head.declaration.base_type
            )
        return reader.variable(head)

    def _write_function(self, edits: Edits, function: Function, copies: list[_Copy]) -> None:
        versions = []
        for copy in {copy.name: copy for copy in copies}.values():
            inner = self._syntax.edits()
            inner.rename(function.head.at, copy.name)
            if self._separate and copy.name != function.name and not function.has("static"):
                inner.before(function.span.start, "static")
            spaces = dict(copy.spaces)
            twins = zip(
                [function.head, *function.parameters],
                [copy.function.head, *copy.function.parameters],
                strict=False,
            )
            spaces |= {own: copy.spaces[twin] for own, twin in twins if twin in copy.spaces}
            variables = [function.head, *function.parameters, *function.locals]
            for declaration in dict.fromkeys(it.declaration for it in variables):
                self._qualify(inner, declaration, spaces)
            for index, space in copy.casts.items() if function.body else ():
                type_ = self._syntax.specifiers(index + 1, "local", index)
                self._qualify_specifiers(inner, type_, space)
            for index, callees in copy.callees.items() if function.body else ():
                if callees:
                    inner.rename(index, callees[0].name)
            versions += inner.result(function.span)
        if [t.text for t in versions] != [
            t.text for t in self._syntax.edits().result(function.span)
        ]:
            edits.remove(function.span)
            edits.drop_directives(function.span[1:])
            edits.replace(function.span.start, versions)

    def _qualify(self, edits: Edits, declaration: Declaration, spaces: dict[Variable, str]) -> None:
        wanted = [spaces.get(variable, "") for variable in declaration.variables]
        if wanted:
            self._qualify_specifiers(edits, declaration, wanted[0])
        for variable, space, previous in zip(
            declaration.variables[1:], wanted[1:], wanted, strict=False
        ):
            if space != previous:  # one set of specifiers cannot serve both
                again = self._syntax.edits()
                self._qualify_specifiers(again, declaration, space)
                specifiers = again.result(range(declaration.start, declaration.specifiers_end))
                edits.replace(variable.start - 1, ";", specifiers)

    def _qualify_specifiers(self, edits: Edits, declaration: Declaration, space: str) -> None:
        alias = declaration.alias
        if declaration.space == "generic" and declaration.space_at is not None:
            edits.remove([declaration.space_at])
        if space and alias and alias.stars and declaration.type_at is not None:
            name = f"clcompat_{len(self._syntax.tokens)}_{len(self._aliases)}_{alias.name}"
            edits.rename(declaration.type_at, self._aliases.setdefault((alias, space), name))
        elif space:
            edits.before(declaration.start, f"__{space}")

    def _write_alias(self, edits: Edits, alias: Variable, space: str, name: str) -> None:
        declaration = alias.declaration
        words = [word for word in declaration.words if word in ("const", "volatile")]
        type_ = " ".join([f"__{space}", *words, declaration.base_type, "*" * alias.stars])
        edits.after(declaration.end, f"typedef {type_} {name};")
