"""Finds a program's 64-bit atomics, and reads their many forms as a few operations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..._analysis.calls import built_in_name
from ..._analysis.target import Target
from ..._language import tree, types
from ..._language.types import Atomic, Pointer, Scalar
from ..._language.unit import Unit

BASE, EXTENDED = "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"

# Some drivers take the names with atomic_ for 64 bits too.
_OLD = re.compile(r"atom(?:ic)?_(add|sub|inc|dec|xchg|cmpxchg|min|max|and|or|xor)")
_C11 = re.compile(
    r"atomic_(?:fetch_(add|sub|min|max|and|or|xor)|(init|load|store|exchange)"
    r"|(compare_exchange)_(?:strong|weak))(?:_explicit)?"
)
_OPERATIONS = {
    "inc": "add",
    "dec": "sub",
    "store": "xchg",
    "exchange": "xchg",
    "compare_exchange": "cmpxchg",
}
_OPERAND_COUNTS = {"inc": 0, "dec": 0, "load": 0, "cmpxchg": 2, "compare_exchange": 2}
_ARITHMETIC = ("add", "sub", "min", "max")
_BITWISE = ("and", "or", "xor")


@dataclass(frozen=True, eq=False)
class WideAtomic:
    """One call."""

    call: tree.Call
    stem: str  # its name without prefix and suffix, as `inc` or `store`
    number: Scalar
    space: str
    is_c11: bool

    @property
    def is_floating(self) -> bool:
        """Whether it computes with a double, and does not only move its bits."""
        return self.number is types.DOUBLE and self.stem in _ARITHMETIC

    @property
    def operation(self) -> str:
        """As the library names it."""
        return f"f{self.stem}" if self.is_floating else _OPERATIONS.get(self.stem, self.stem)

    @property
    def extension(self) -> str:
        """The one that the device needs for the operation."""
        return EXTENDED if self.stem in ("min", "max", *_BITWISE) else BASE

    @property
    def operands(self) -> list[tree.Expression]:
        """The arguments after the pointer, without orders and scopes."""
        return self.call.arguments[1 : 1 + _OPERAND_COUNTS.get(self.stem, 1)]

    @property
    def orders_and_scope(self) -> list[tree.Expression]:
        return self.call.arguments[1 + len(self.operands) :]

    @property
    def is_relaxed(self) -> bool:
        if not self.is_c11:
            return True
        orders = self.orders_and_scope[: 2 if self.operation == "cmpxchg" else 1]
        return bool(orders) and all(word_of(order) == "memory_order_relaxed" for order in orders)


def word_of(expression: tree.Expression) -> str:
    """The name that the expression is, or ""."""
    node = tree.bare(expression)
    return node.text if isinstance(node, tree.Name) else ""


def pointer_of(argument: tree.Expression) -> Pointer | None:
    """Its own type, and not that of the overload which a device without doubles would choose."""
    while isinstance(argument, tree.Implicit) and isinstance(argument.operand.type, Pointer):
        argument = argument.operand
    return argument.type if isinstance(argument.type, Pointer) else None


def wide_atomic_of(call: tree.Call) -> WideAtomic | None:
    """None also for a call that no driver takes, whose error is the compiler's to give."""
    name = built_in_name(call)
    match = _OLD.fullmatch(name) or _C11.fullmatch(name)
    pointer = pointer_of(call.arguments[0]) if match and call.arguments else None
    if not match or not pointer:
        return None
    stem, is_c11, number = next(filter(None, match.groups())), match.re is _C11, pointer.target
    if is_c11 != isinstance(number, Atomic):
        return None
    number = number.value if isinstance(number, Atomic) else number
    if not isinstance(number, Scalar) or number.bits != 64:
        return None
    if number is types.DOUBLE and (not is_c11 or stem in _BITWISE):
        return None
    atomic = WideAtomic(call, stem, number, pointer.qualifiers.space, is_c11)
    if len(atomic.operands) < _OPERAND_COUNTS.get(stem, 1):
        return None
    return atomic if bool(atomic.orders_and_scope) == name.endswith("_explicit") else None


def wide_atomic_types(unit: Unit) -> Iterator[tree.TypeName]:
    """Each mention of `atomic_long` and its kin, which a compiler without the extensions lacks."""
    for node in unit.every(tree.TypeName):
        if node.symbol and not node.symbol.is_declared:
            if isinstance(node.symbol.type, Atomic) and node.symbol.type.value.bits == 64:
                yield node


def wide_atomic(unit: Unit, target: Target) -> Iterator[tree.Node]:
    """The detector of the calls."""
    return filter(wide_atomic_of, unit.every(tree.Call))
