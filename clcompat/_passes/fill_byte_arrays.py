"""Has a function's array of bytes filled item by item, and not copied from a constant."""

from __future__ import annotations

from .._analysis.target import Target
from .._language import literals, tree, types
from .._language.printer import Changes
from .._language.symbols import Symbol
from .._language.tree import Expression
from .._language.types import Array, Record, Type
from .._language.unit import Unit
from .editing.initialisers import AT_RUN_TIME
from .editing.names import uncover


def fill_byte_arrays(unit: Unit, target: Target) -> Unit:
    changes = Changes(unit)
    for symbol in unit.symbols:
        if symbol.kind == "variable" and symbol.storage.space == "private" and symbol.definition:
            declarator = symbol.definition[1]
            value = declarator.initialiser
            if value and (_starts_with_bytes(symbol.type) or _fills_bytes_by_string(value)):
                _fill(changes, value, symbol.type)
    if changes.are_made:
        uncover(changes, "get_work_dim")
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


def _fills_bytes_by_string(value: Expression) -> bool:
    """Whether a string stands for an array of bytes, somewhere within the braces."""
    return any(
        _is_bytes(part) and isinstance(item.type, Array) and not isinstance(item, tree.Braces)
        for braces in tree.walk(value)
        if isinstance(braces, tree.Braces)
        for item, part in zip(braces.items, braces.parts, strict=False)
    )


def _characters(string: tree.String, array: Type) -> str:
    """A character for each element. The array may lack room for the last zero, or have more."""
    numbers = [unit & 0xFF for text in string.texts for unit in literals.units(text)] + [0]
    length = (array.length if isinstance(array, Array) else None) or len(numbers)
    first, *rest = [f"'\\{number:o}'" for number in (numbers + [0] * length)[:length]]
    return ", ".join([f"{AT_RUN_TIME}{first})", *rest])


def _fill(changes: Changes, value: Expression, whole: Type) -> None:
    match tree.bare(value):
        case tree.String() as string:
            changes.replace(value, f"{{{_characters(string, whole)}}}")
        case tree.Braces(items=[only]) if _is_bytes(whole) and isinstance(only.type, Array):
            _fill(changes, only, whole)
            changes.replace(value, only)
        case tree.Braces(items=items, parts=parts):
            items = [item.operand if isinstance(item, tree.Designated) else item for item in items]
            for item, part in zip(items, parts, strict=False):
                if isinstance(item, tree.Braces):
                    _fill(changes, item, part)
                elif isinstance(text := tree.bare(item), tree.String) and _is_bytes(part):
                    # Braces would stand for a whole struct or row, where the user left those out.
                    changes.replace(item, _characters(text, part))
            plain = [
                item
                for item in items
                if types.element_of(item.type) and type(item) is not tree.Braces
            ]
            if any(changes.unit.context.folder.value(expression) != 0 for expression in plain):
                changes.wrap(plain[0], AT_RUN_TIME, ")")
