"""Which part of an object each item of an initialiser goes to."""

from __future__ import annotations

from .. import tree, types
from ..symbols import Symbol
from ..tree import Braces, Expression
from ..types import UNKNOWN, Array, Record, Type, Vector
from . import expressions
from .context import Context
from .conversions import converted
from .members import path_to


class Level:
    """An aggregate that is being filled, with or without braces of its own."""

    def __init__(self, type_: Type, index: int = 0) -> None:
        self.type = type_
        self.index = index

    @property
    def field(self) -> Symbol | None:
        fields = self.type.fields if isinstance(self.type, Record) else None
        return fields[self.index] if fields and self.index < len(fields) else None

    @property
    def part(self) -> Type | None:
        """The type of what comes next, or None if it is full."""
        whole = self.type
        if isinstance(whole, Array):
            return whole.element if whole.length is None or self.index < whole.length else None
        if isinstance(whole, Record):
            return self.field.type if self.field else None
        if isinstance(whole, Vector):
            return whole.element if self.index < whole.width else None
        return whole if self.index == 0 or whole is UNKNOWN else None

    def advance(self, by: int = 1) -> None:
        is_union = isinstance(self.type, Record) and self.type.keyword == "union"
        self.index += 1 << 30 if is_union else by


def initialised(context: Context, value: Expression, type_: Type) -> tuple[Expression, Type]:
    """The initialiser with its conversions, and the type with any length that it gives."""
    length = None
    if isinstance(value, Braces):
        length = _fill(context, value, type_, None)
    else:
        expressions.check(context, value)
        if isinstance(type_, Array):
            length = value.type.length if isinstance(value.type, Array) else None
        else:
            value = converted(context, value, type_)
    if isinstance(type_, Array) and type_.length is None:
        type_ = Array(type_.element, length)
    return value, type_


def _fill(context: Context, braces: Braces, type_: Type, outer: Symbol | None) -> int | None:
    """Check the items of an initialiser, and return how many elements they reach."""
    braces.type, items = type_, braces.items
    if isinstance(type_, Array) and isinstance(element := type_.element, types.Scalar):
        if all(type(item) is tree.Constant for item in items):  # a table, which may be long
            for index, item in enumerate(items):
                expressions.RULES[tree.Constant](context, item)
                if item.type is not element:
                    items[index] = tree.Implicit(item.start, item.end, item, type=element)
            braces.fields = [outer] * len(items)
            return len(items)
        if len(items) == 1 and isinstance(tree.bare(items[0]), tree.String):
            braces.fields, whole = [outer], initialised(context, items[0], type_)[1]
            return whole.length if isinstance(whole, Array) else None
    levels, reached = [Level(type_)], 0
    fields = braces.fields = []
    parts = braces.parts = []
    for index, item in enumerate(items):
        while len(levels) > 1 and levels[-1].part is None:
            levels.pop()
            levels[-1].advance()
        if isinstance(item, tree.Designated):
            levels = designated(context, item, type_)
            item.operand, field, part = _place(context, item.operand, levels, outer)
            item.type = item.operand.type
        else:
            items[index], field, part = _place(context, item, levels, outer)
        fields.append(field)
        parts.append(part)
        is_inside_one = len(levels) > 1  # which the index does not count yet
        reached = max(reached, levels[0].index + 1 if is_inside_one else levels[0].index)
    return reached if levels[0].type is type_ else None


def designated(context: Context, item: tree.Designated, type_: Type) -> list[Level]:
    levels: list[Level] = []
    for designator in item.designators:
        whole = (levels[-1].part or UNKNOWN) if levels else type_
        if isinstance(designator, tree.Word):
            path = path_to(whole, designator.text)
            for field in path:
                fields = whole.fields if isinstance(whole, Record) else None
                levels.append(Level(whole, (fields or []).index(field)))
                whole = field.type
            if path:
                path[-1].mentions.append(designator)
            else:
                levels = [Level(UNKNOWN)]
        else:
            expressions.check(context, designator)
            last = designator
            if isinstance(designator, tree.Binary) and designator.mark == "...":
                last = designator.right
            index = context.folder.integer(last)
            levels = [Level(UNKNOWN)] if index is None else [*levels, Level(whole, index)]
    return levels


def _place(
    context: Context, value: Expression, levels: list[Level], outer: Symbol | None
) -> tuple[Expression, Symbol | None, Type]:
    """Put the value in the next part that takes it, entering aggregates that have no braces."""
    if not isinstance(value, Braces):
        expressions.check(context, value)
        while (part := levels[-1].part) and _is_entered(value, part, levels[-1].type):
            levels.append(Level(part))
    level = levels[-1]
    field = next((other.field for other in reversed(levels) if other.field), outer)
    part, lanes = level.part or UNKNOWN, 1
    if isinstance(value, Braces):
        _fill(context, value, part, field)
    elif isinstance(level.type, Vector) and isinstance(value.type, Vector):
        lanes = value.type.width
    elif not isinstance(part, Array):
        value = converted(context, value, part)
    level.advance(lanes)
    return value, field, part


def _is_entered(value: Expression, part: Type, whole: Type) -> bool:
    if part is whole or value.type is UNKNOWN:
        return False
    if isinstance(part, Array):
        return not (isinstance(tree.bare(value), tree.String) and types.is_integer(part.element))
    if isinstance(part, Vector):  # a scalar fills it whole
        return isinstance(value.type, Vector) and value.type is not part
    return isinstance(part, Record) and value.type is not part
