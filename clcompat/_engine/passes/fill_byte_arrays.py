"""Has a function's array of bytes filled item by item, and not copied from a constant."""

from __future__ import annotations

from ..._language import literals, tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.types import Array, Record, Type
from ..._language.unit import Unit
from . import Target

# An initialiser that starts with this is no constant.
AT_RUN_TIME = "((void)get_work_dim(), "


def fill_byte_arrays(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for symbol in unit.symbols:
        if symbol.kind == "variable" and symbol.storage.space == "private" and symbol.definition:
            declarator = symbol.definition[1]
            if declarator.initialiser and _starts_with_bytes(symbol.type):
                _fill(changes, declarator.initialiser, declarator.type)
    return changes.result()


def _is_bytes(type_: Type) -> bool:
    element = types.element_of(type_.element) if isinstance(type_, Array) else None
    return element is not None and element.bits == 8


def _starts_with_bytes(type_: Type) -> bool:
    while not _is_bytes(type_):
        match type_:
            case Array(element=inner) | Record(fields=[Symbol(type=inner), *_]):
                type_ = inner
            case _:
                return False
    return True


def _fill(changes: Changes, value: Expression, whole: Type) -> None:
    match tree.bare(value):
        case tree.String(texts=texts) if isinstance(value.type, Array):
            numbers = [unit & 0xFF for text in texts for unit in literals.units(text)]
            # An array may be too short for the last zero, and a longer one is filled with zeros.
            is_unsized = isinstance(whole, Array) and whole.length is None and _is_bytes(whole)
            first, *rest = [f"'\\{number:o}'" for number in numbers + [0] * is_unsized or [0]]
            changes.replace(value, "{" + ", ".join([f"{AT_RUN_TIME}{first})", *rest]) + "}")
        case tree.Braces(items=[only]) if _is_bytes(value.type) and isinstance(only.type, Array):
            _fill(changes, only, whole)
            changes.replace(value, only)
        case tree.Braces(items=items):
            items = [it.operand if isinstance(it, tree.Designated) else it for it in items]
            for item in items:
                _fill(changes, item, types.UNKNOWN)
            plain = [
                it for it in items if types.element_of(it.type) and type(it) is not tree.Braces
            ]
            if any(changes.unit.context.folder.value(it) != 0 for it in plain):
                changes.wrap(plain[0], AT_RUN_TIME, ")")
