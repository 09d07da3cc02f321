"""Lints on declarations and literals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..source import encode
from ..tokens import Token
from ..values import BITS, FLOATS, Values, declared

_CHARACTER = re.compile(rb"\\(?:x[0-9a-fA-F]+|[0-7]{1,3}|.)|.", re.DOTALL)


def missing_brackets(values: Values) -> Iterator[tuple[Token, str]]:
    syntax = values.syntax
    for variable in syntax.variables:
        value, given = declared(variable), variable.initialiser
        scalar = value.width == 1 and value.base in (*BITS, *FLOATS, "bool")
        if not given or variable.dimensions or not (scalar or variable.stars):
            continue
        first, name = syntax.texts[given.start], variable.name
        if first == "{" and (count := len(syntax.items(given.start))) > 1:
            problem = f"'{name}' is not an array, so it keeps only the first of its {count} values"
        elif first[0] == '"' and len(given) == 1 and not variable.stars:
            problem = f"'{name}' is not an array, so it cannot hold a string"
        else:
            continue
        yield syntax.tokens[variable.at], f"{problem}; declare it as '{name}[]'"


def missing_address_space(values: Values) -> Iterator[tuple[Token, str]]:
    syntax = values.syntax
    for function in syntax.functions:
        for parameter in function.parameters if function.is_kernel else ():
            declaration = parameter.declaration
            # An unknown word may be a macro, defined by the host, that stands for the space.
            known = declaration.type_at is None or syntax.starts_type(declaration.type_at)
            alone = syntax.texts[parameter.end] in (",", ")")
            known |= alone and len(declaration.type_name.split()) == 1 and parameter.own_stars > 0
            if declared(parameter).depth and known and declaration.space in ("", "private"):
                yield (
                    syntax.tokens[parameter.at],
                    f"the kernel's pointer '{parameter.name}' points to private memory, which the "
                    "host cannot pass; put __global (or __constant or __local) before its type",
                )


def multi_character(values: Values) -> Iterator[tuple[Token, str]]:
    tokens = values.syntax.tokens
    for index, token in enumerate(tokens):
        text = token.text
        if text[0] != "'" or text[-1] != "'" or tokens[index - 1].text in ("L", "u", "U"):
            continue
        if (count := len(_CHARACTER.findall(encode(text[1:-1])))) > 1:
            cure = f"the number {int(text[1:-1])}" if re.fullmatch("'[0-9]{1,9}'", text) else ""
            yield (
                token,
                f"{text} is a multi-character constant: an int made of {count} bytes, whose value "
                f"depends on the compiler; write {cure or 'one character, a number or a string'}",
            )
