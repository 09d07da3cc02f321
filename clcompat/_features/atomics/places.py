"""Which object a pointer is to, as far as the text tells."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..._analysis.uses import uses_of
from ..._language import keywords, tree, types
from ..._language.symbols import Symbol
from ..._language.tree import Expression
from ..._language.types import Array, Pointer, Record
from ..._language.unit import Unit

Path = tuple[int | Symbol | None, ...]  # indices and fields; None is an index that may be any


@dataclass(frozen=True)
class Place:
    """An item of a variable, or of what a kernel's argument points to."""

    base: Symbol
    path: Path


def may_be_shared(base: Symbol) -> bool:
    """Whether the host may give the same buffer for another argument."""
    if base.kind != "parameter" or not isinstance(base.type, Pointer):
        return False
    _, declarator = base.declarations[0]
    stars = [part for part in declarator.derivations[:1] if isinstance(part, tree.Star)]
    words = [word.text for star in stars for word in star.parts if isinstance(word, tree.Word)]
    is_alone = any(keywords.SPECIFIERS.get(word) == "restrict" for word in words)
    return base.type.qualifiers.space == "global" and not is_alone


class Places:
    """Finds the places of one unit. None stands for one that we cannot tell."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._is_only_read: dict[Symbol, bool] = {}

    def pointed_to(self, pointer: Expression) -> Place | None:
        """The place that a pointer is to. Its path ends in an index."""
        match node := tree.bare(pointer):
            case Expression(type=Array()):
                return _extended(self.of(node), 0)
            case tree.Name(symbol=Symbol(kind="parameter", owner=Symbol(is_kernel=True)) as symbol):
                if symbol not in self._is_only_read:
                    self._is_only_read[symbol] = uses_of(self._unit, symbol) <= {"read"}
                return Place(symbol, (0,)) if self._is_only_read[symbol] else None
            case tree.Unary(mark="&"):
                return self.of(node.operand)
            case tree.Binary(mark="+") if isinstance(node.left.type, Pointer):
                return self._moved(node.left, node.right)
        return None

    def of(self, lvalue: Expression) -> Place | None:
        match node := tree.bare(lvalue):
            case tree.Name(symbol=Symbol(kind="variable") as symbol):
                return Place(symbol, (0,))
            case tree.Unary(mark="*"):
                return self.pointed_to(node.operand)
            case tree.Subscript() if isinstance(node.left.type, Pointer):
                return self._moved(node.left, node.right)
            case tree.Member(path=[field]):
                record = types.innermost(node.operand.type)
                if isinstance(record, Record) and record.keyword == "struct":
                    whole = (self.pointed_to if node.is_arrow else self.of)(node.operand)
                    return _extended(_extended(whole, field), 0)
        return None

    def _moved(self, pointer: Expression, by: Expression) -> Place | None:
        if not (place := self.pointed_to(pointer)):
            return None
        start, distance = place.path[-1], self._unit.context.folder.integer(by)
        index = start + distance if isinstance(start, int) and distance is not None else None
        return replace(place, path=(*place.path[:-1], index))


def _extended(place: Place | None, step: int | Symbol) -> Place | None:
    return place and replace(place, path=(*place.path, step))
