"""What a program does with a variable."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from .._language import tree
from .._language.symbols import BuiltIn, Symbol
from .._language.tree import Expression
from .._language.types import Array, Pointer, Vector
from .._language.unit import Unit

Use = Literal["read", "write", "address", "unevaluated"]


def names_of(symbol: Symbol) -> Iterator[tree.Name]:
    return (mention for mention in symbol.mentions if isinstance(mention, tree.Name))


def uses_of(unit: Unit, variable: Symbol) -> set[Use]:
    return {use_of(unit, name) for name in names_of(variable)}


def use_of(unit: Unit, node: Expression) -> Use:
    """What becomes of an lvalue, or of the element or field of it that is meant."""
    while True:
        parent = unit.parents[node]
        match parent:
            case tree.Parentheses() | tree.Member(is_arrow=False):
                node = parent
            case tree.Subscript() if parent.left is node and isinstance(node.type, Vector):
                node = parent
            case tree.Implicit() if isinstance(node.type, Array):
                if not isinstance(found := _through(unit, parent), Expression):
                    return found
                node = found
            case tree.Unary(mark="&"):
                if not isinstance(found := _through(unit, parent), Expression):
                    return found
                node = found
            case tree.Assignment(left=left) if left is node:
                return "write"
            case tree.Step() | tree.Asm():
                return "write"
            case tree.Intrinsic(chosen=None) | tree.TypeOf():
                return "unevaluated"
            case tree.Call(name=tree.Name(text=name)) if name.startswith(("__sync_", "__atomic_")):
                return "read"
            case tree.Intrinsic() | tree.Call(fault="undeclared"):  # which may be a macro
                return "address"
            case _:
                return "read"


def _through(unit: Unit, pointer: Expression) -> Expression | Use:
    """The lvalue that an address is at once turned into, or else what becomes of the address."""
    while True:
        parent = unit.parents[pointer]
        match parent:
            case tree.Subscript() | tree.Unary(mark="*") | tree.Member():
                return parent
            case tree.Parentheses() | tree.Implicit() | tree.Binary(mark="+" | "-") if isinstance(
                parent.type, Pointer
            ):
                pointer = parent
            case tree.Call(function=BuiltIn(name=name)) if isinstance(pointer.type, Pointer):
                if name.startswith(("async_", "prefetch")):  # these have no form for __constant
                    return "address"
                passes_it_on = isinstance(parent.type, Pointer)
                return "read" if pointer.type.qualifiers.const and not passes_it_on else "address"
            case _:
                return "address"


def values_of(unit: Unit, variable: Symbol) -> list[Expression] | None:
    """A variable's initialiser, assignments and steps. None if it may change otherwise."""
    if variable.kind != "variable" or variable.lives_forever:
        return None
    found = [
        declarator.initialiser for _, declarator in variable.declarations if declarator.initialiser
    ]
    for name in names_of(variable):
        use = use_of(unit, name)
        if use == "write":
            change = next(
                node for node in unit.above(name) if not isinstance(node, tree.Parentheses)
            )
            if not isinstance(change, tree.Assignment | tree.Step):
                return None
            found.append(change)
        elif use == "address":
            return None
    return found
