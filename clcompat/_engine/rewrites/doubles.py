"""Doubles on a device that has none."""

from __future__ import annotations

import re

from ..draft import Draft, Job, Unsound
from ..edits import Edits
from ..expressions import operand_of_cast
from ..source import Place
from ..syntax import Syntax
from ..values import Values
from .editing import edit, parse

_DOUBLE = re.compile(r"(convert_|as_|atomic_)?double(2|3|4|8|16)?(_rt[enpz])?")


def _mentions(syntax: Syntax) -> list[int]:
    own = {variable.name for variable in syntax.variables}
    return [i for i, text in enumerate(syntax.texts) if _DOUBLE.fullmatch(text) and text not in own]


def doubles(draft: Draft) -> Place | None:
    syntax = parse(draft)
    return (
        next((syntax.tokens[index].place for index in _mentions(syntax)), None) if syntax else None
    )


def _holds_double(syntax: Syntax, type_name: str, seen: frozenset[str] = frozenset()) -> bool:
    fields = [] if type_name in seen else syntax.fields.get(type_name, [])
    return bool(_DOUBLE.fullmatch(type_name)) or any(
        _holds_double(syntax, field.declaration.base_type, seen | {type_name}) for field in fields
    )


def demote_double(draft: Draft, job: Job) -> bool:
    """Turn double into float, except where the host or the program relies on its bytes."""

    def change(syntax: Syntax, edits: Edits) -> None:
        _refuse_layout_changes(syntax)
        mentions = _mentions(syntax)
        for index in mentions:
            edits.rename(index, syntax.texts[index].replace("double", "float"))
        for index, text in enumerate(syntax.texts if mentions else ()):
            if text.startswith("DBL_") and not syntax.lookup(index):
                edits.rename(index, text.replace("DBL_", "FLT_"))

    if not edit(draft, change):
        return False
    pragma = re.compile(r"#pragma OPENCL EXTENSION cl_\w+_fp64")
    draft.tokens = [token for token in draft.tokens or () if not pragma.match(token.text)]
    return True


def _refuse_layout_changes(syntax: Syntax) -> None:
    cure = "so demote-double would change its layout. Use float there, in the host too."
    for function in syntax.functions:
        for parameter in function.parameters if function.is_kernel else ():
            if _holds_double(syntax, parameter.declaration.base_type):
                problem = f"the argument {parameter.name!r} of {function.name} holds a double"
                raise Unsound(syntax.tokens[parameter.at], f"{problem}, {cure}")
    for variable in syntax.variables:
        shared = variable.declaration.space == "global" and variable.stars
        in_union = any(variable in it for k, it in syntax.fields.items() if k.startswith("union"))
        if (shared or in_union) and _holds_double(syntax, variable.declaration.base_type):
            raise Unsound(syntax.tokens[variable.at], f"{variable.name!r} holds a double, {cure}")
    for index, text in enumerate(syntax.texts):
        reinterprets = re.match(r"as_(double|u?long)", text) is not None
        if text == "(" and syntax.texts[syntax.partner[index] - 1] == "*":
            cast = syntax.specifiers(index + 1, "local", index)
            operand = Values(syntax).of(operand_of_cast(syntax, index))
            reinterprets = any(_holds_double(syntax, it) for it in (cast.base_type, operand.base))
        if reinterprets and _mentions(syntax):
            raise Unsound(syntax.tokens[index], f"this may read the bytes of a double, {cure}")
