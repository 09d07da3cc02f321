"""The bytes of a table in constant memory, worked out from its initialiser."""

from __future__ import annotations

import struct

from ..._language import arithmetic, layout, literals, tree, types
from ..._language.checker.initialisers import Level, designated
from ..._language.errors import Unsound
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.types import Array, Record, Type, Vector
from ..._language.unit import Unit

_FLOATING = {16: "<e", 32: "<f", 64: "<d"}


def bytes_of(unit: Unit, table: Symbol) -> bytes:
    """Little-endian, as on every device that we know. Raises Unsound for what is no number."""
    writer = _Writer(unit, table)
    if table.definition and (value := table.definition[1].initialiser):
        writer.write(value, table.type, 0)
    return bytes(writer.content)


class _Writer:
    def __init__(self, unit: Unit, table: Symbol) -> None:
        self._unit, self._table = unit, table
        self.content = bytearray(self._layout(table.type).size)

    def _unsound(self, at: tree.Node) -> Unsound:
        reason = f"we cannot work out this part of {self._table.name}. Pass the table in a buffer."
        return Unsound(self._unit.token(at), reason)

    def _layout(self, type_: Type) -> layout.Layout:
        if found := layout.of(type_, self._unit.dialect):
            return found
        raise self._unsound(self._table.mentions[0])

    def write(self, value: Expression, type_: Type, offset: int) -> None:
        """Put a value of this type at an offset."""
        bare = tree.bare(value)
        if isinstance(bare, tree.CompoundLiteral):
            self.write(bare.value, type_, offset)
        elif isinstance(value, tree.Braces):
            self._braces(value, type_, offset)
        elif isinstance(bare, tree.String) and isinstance(type_, Array):
            self._string(bare, type_, offset)
        elif element := types.element_of(type_):
            packed = b"".join(self._packed(number, element) for number in self._lanes(value, type_))
            self.content[offset : offset + len(packed)] = packed
        else:
            raise self._unsound(value)

    def _string(self, string: tree.String, type_: Array, offset: int) -> None:
        if types.bits_of(type_.element) != 8:
            raise self._unsound(string)
        text = bytes(code & 0xFF for piece in string.texts for code in literals.units(piece))
        text = text[: type_.length]
        self.content[offset : offset + len(text)] = text

    def _lanes(self, value: Expression, type_: Type) -> list[int | float]:
        """The numbers of a scalar or a vector. One number stands for all of a vector's."""
        if isinstance(value.type, Vector):
            match value:
                case tree.VectorLiteral():
                    lanes = [lane for item in value.items for lane in self._lanes(item, item.type)]
                case tree.Parentheses() | tree.Implicit() | tree.Cast() if types.element_of(
                    value.operand.type
                ) is value.type.element or not isinstance(value.operand.type, Vector):
                    lanes = self._lanes(value.operand, value.operand.type)
                    lanes = [self._converted(value, lane, value.type.element) for lane in lanes]
                case _:
                    raise self._unsound(value)
        elif (number := self._unit.context.folder.value(value)) is not None:
            lanes = [number]
        else:
            raise self._unsound(value)
        return lanes * types.width_of(type_) if len(lanes) == 1 else lanes

    def _converted(self, at: Expression, number: int | float, to: types.Scalar) -> int | float:
        converted = arithmetic.converted(number, to)
        if converted is None:
            raise self._unsound(at)
        return converted

    def _packed(self, number: int | float, element: types.Scalar) -> bytes:
        if element.kind == "floating":
            return struct.pack(_FLOATING[element.bits], number)
        return (int(number) % (1 << element.bits)).to_bytes(element.bits // 8, "little")

    def _braces(self, braces: tree.Braces, type_: Type, offset: int) -> None:
        size = self._layout(type_).size
        self.content[offset : offset + size] = bytes(size)  # it may override an earlier item
        if not braces.parts and isinstance(type_, Array):  # a plain table, or a string
            for index, item in enumerate(braces.items[: type_.length]):
                if isinstance(tree.bare(item), tree.String):
                    self.write(item, type_, offset)
                else:
                    self.write(item, type_.element, offset + self._offset(Level(type_, index)))
            return
        levels = [Level(type_)]
        for item, part in zip(braces.items, braces.parts, strict=True):
            while len(levels) > 1 and levels[-1].part is None:
                levels.pop()
                levels[-1].advance()
            if isinstance(item, tree.Designated):
                if any(
                    isinstance(each, tree.Binary) and each.mark == "..."
                    for each in item.designators
                ):
                    raise self._unsound(item)
                levels, item = designated(self._unit.context, item, type_), item.operand
            while (inner := levels[-1].part) != part:
                if not isinstance(inner, Array | Record | Vector):
                    raise self._unsound(item)
                levels.append(Level(inner))
            is_several = isinstance(levels[-1].type, Vector) and isinstance(item.type, Vector)
            self.write(
                item, item.type if is_several else part, offset + sum(map(self._offset, levels))
            )
            levels[-1].advance(types.width_of(item.type) if is_several else 1)

    def _offset(self, level: Level) -> int:
        """Where the part that comes next lies in an aggregate."""
        if isinstance(level.type, Record):
            return self._layout(level.type).offsets[level.index]
        return level.index * self._layout(level.part or types.UNKNOWN).size
