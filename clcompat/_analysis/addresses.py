"""Addresses that are kept in integers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._language import tree, types
from .._language.arithmetic import COMPARISONS
from .._language.symbols import Symbol
from .._language.tree import Expression
from .._language.types import Pointer
from .._language.unit import Unit
from .uses import values_of

_Conversion = tree.Cast | tree.Implicit
_SHARED = ("global", "local", "constant")
_LOW_BITS = 1 << 16  # a mask below this leaves no address


@dataclass
class Origins:
    pointers: list[Expression] = field(default_factory=list)
    is_open: bool = False  # a part of it comes from where we cannot follow


def is_address(node: tree.Node) -> bool:
    """Whether this turns a pointer into an integer."""
    return (
        isinstance(node, _Conversion)
        and isinstance(node.operand.type, Pointer)
        and types.is_integer(node.type)
        and node.type is not types.BOOL
    )


def makes_pointer(unit: Unit, node: tree.Node) -> bool:
    """Whether this turns something other than a pointer or a constant into a pointer."""
    return (
        isinstance(node, _Conversion)
        and isinstance(node.type, Pointer)
        and not isinstance(node.operand.type, Pointer | types.Array)
        and unit.context.folder.value(node.operand) is None
    )


def drops_address(unit: Unit, node: tree.Pair) -> bool:
    """Whether the result tells only of low bits, or of how two addresses lie."""
    sides = (node.left, node.right)
    if node.mark == "&":
        masks = map(unit.context.folder.integer, sides)
        return any(mask and 0 < mask < _LOW_BITS for mask in masks)
    if node.mark == "-":
        return all(_is_real_address(unit, side) for side in sides)
    return node.mark in ("%", "&&", "||", *COMPARISONS)


def _is_real_address(unit: Unit, node: Expression) -> bool:
    """Whether it is a pointer made an integer, and not a field's offset from null."""
    while isinstance(node, tree.Parentheses):
        node = node.operand
    return isinstance(node, _Conversion) and is_address(node) and not null_below(unit, node.operand)


def null_below(unit: Unit, pointer: Expression) -> tree.Cast | None:
    """The null from which an offset is taken, as in `&((T *)0)->field`."""
    node, is_offset = pointer, False
    while True:
        match node:
            case tree.Cast(type=Pointer()) if unit.context.folder.value(node.operand) == 0:
                return node if is_offset else None
            case tree.Cast() | tree.Implicit() | tree.Parentheses() | tree.Unary(mark="&" | "*"):
                node = node.operand
            case tree.Member():
                node, is_offset = node.operand, True
            case tree.Subscript():
                node, is_offset = node.left, True
            case _:
                return None


def from_constant(unit: Unit, pointer: Expression) -> list[Expression]:
    """The steps from a pointer down to the constant that it is made of. Empty if there is none."""
    steps = [pointer]
    while True:
        node = steps[-1]
        if node.storage is None and unit.context.folder.value(node) is not None:
            return steps
        match node:
            case tree.Member() | tree.Subscript() | tree.Unary(mark="*") if isinstance(
                node.type, Pointer
            ) and not _is_addressed(steps):
                return []  # it is read from memory
            case tree.Cast() | tree.Wrapper():
                steps.append(node.operand)
            case tree.Subscript() | tree.Binary(mark="+" | "-"):
                steps.append(node.left)
            case _:
                return []


def _is_addressed(steps: list[Expression]) -> bool:
    """Whether `&` is applied to the last of the steps."""
    above = [node for node in steps[:-1] if not isinstance(node, tree.Parentheses)]
    return bool(above) and isinstance(above[-1], tree.Unary) and above[-1].mark == "&"


def escapes(unit: Unit, address: Expression) -> bool:
    """Whether the integer may become a pointer again."""
    if isinstance(address, _Conversion) and null_below(unit, address.operand):
        return False
    for node in unit.above(address):
        if isinstance(node, tree.Binary) and drops_address(unit, node):
            return False
        if not isinstance(node, tree.Parentheses | tree.Binary | _Conversion):
            break
    return True


def seen_as_bytes(unit: Unit) -> list[Pointer]:
    """The pointers that a union or a cast lets the program read as numbers."""
    found: list[types.Type] = []
    for tag in unit.symbols:
        if isinstance(tag.type, types.Record) and tag.type.keyword == "union":
            found += [member.type for member in tag.type.fields or ()]
    for cast in unit.every(tree.Cast):
        made = types.pointer_levels(cast.type)
        if len(made) == 1 and types.is_integer(made[0].target):
            found += types.pointer_levels(cast.operand.type)[1:2]
    return [type_ for type_ in found if isinstance(type_, Pointer)]


def may_become_numbers(unit: Unit, scopes: Sequence[tree.Node]) -> bool:
    """Whether these functions have any way to turn a pointer into a number."""
    for scope in scopes:
        for node in tree.walk(scope):
            if isinstance(node, tree.Asm) or _shows_a_pointer(unit, node):
                return True
    records = [tag.type for tag in unit.symbols if isinstance(tag.type, types.Record)]
    return any(record.keyword == "union" and _has_pointer(record) for record in records)


def _shows_a_pointer(unit: Unit, node: tree.Node) -> bool:
    match node:
        case tree.Cast() | tree.Implicit() if is_address(node):
            return escapes(unit, node)
        case tree.Cast(type=Pointer() as made) | tree.Implicit(type=Pointer() as made):
            given = node.operand.type
            if not isinstance(given, Pointer) or given.target == made.target:
                return False
            return _has_pointer(given.target) or _has_pointer(made.target)
        case tree.Binary(mark="-") if _is_from_number(unit, node.right):  # as in p - (char *)0
            return True
        case tree.Intrinsic():  # such as __builtin_astype
            return any(_has_pointer(tree.type_of(operand)) for operand in node.operands)
        case tree.Call(name=tree.Name(text=name)) if name.startswith(("as_", "__builtin_")):
            return any(_has_pointer(argument.type) for argument in node.arguments)
        case tree.Call(function=Symbol() as function) if function not in unit.definitions:
            if any(_has_pointer(argument.type) for argument in node.arguments):  # a prelude's
                return True
    return isinstance(node, Expression) and node.type is types.UNKNOWN


def _is_from_number(unit: Unit, root: Expression) -> bool:
    """Whether this may be a pointer that was made of a number, or the address of one."""
    pending, seen = [root], set()
    while pending:
        match node := pending.pop():
            case tree.Cast() | tree.Implicit() if isinstance(node.type, Pointer):
                if types.is_integer(node.operand.type):
                    return True
                pending.append(node.operand)
            case tree.Cast() | tree.Implicit() | tree.Parentheses():
                pending.append(node.operand)
            case tree.Name(symbol=Symbol(kind="macro"), text="NULL"):
                return True
            case tree.Name(symbol=Symbol(kind="variable", type=Pointer()) as variable):
                if variable not in seen:
                    seen.add(variable)
                    pending += values_of(unit, variable) or ()
    return False


def _has_pointer(type_: types.Type) -> bool:
    held = [type_, *(member.type for member in types.fields_within(type_))]
    return any(map(types.pointer_levels, held))


def union_members(unit: Unit) -> Iterator[list[Symbol]]:
    """For each union, the fields at any depth that the program uses or that come first."""
    for tag in unit.symbols:
        if tag.kind == "tag" and isinstance(tag.type, types.Record) and tag.type.keyword == "union":
            members = list(types.own_fields(tag.type))
            yield [member for member in members if len(member.mentions) > 1 or member is members[0]]


def punned_pointers(unit: Unit) -> Iterator[Symbol]:
    """The pointers that share a union with an integer which the program uses."""
    for members in union_members(unit):
        elements = [types.element_of(types.without_arrays(member.type)) for member in members]
        if any(element and element.kind != "floating" for element in elements):
            yield from (member for member in members if types.pointer_levels(member.type))


def followed_targets(unit: Unit) -> set[types.Type]:
    """The types that the program may read or write through a pointer that names no space."""
    found = set()
    for node in unit.every(Expression):
        if isinstance(node.type, Pointer):
            match unit.parents.get(node):
                case tree.Cast(type=Pointer() as made) | tree.Implicit(type=Pointer() as made):
                    is_followed = made.target != node.type.target
                case tree.Call(function=function):
                    is_followed = function not in unit.definitions
                case tree.Unary(mark="*") | tree.Subscript() | tree.Member() | tree.Intrinsic():
                    is_followed = True
                case _:
                    is_followed = False
            if is_followed and node.type.qualifiers.space not in _SHARED:
                found.add(node.type.target)
    return found


def origins(unit: Unit, integer: Expression) -> Origins:
    """The pointers, in the same function, from which an integer is computed."""
    found = Origins()
    pending = [integer]
    seen: set[Symbol] = set()
    while pending:
        node = pending.pop()
        is_too_narrow = 0 < types.bits_of(node.type) < unit.dialect.address_bits
        if is_too_narrow or isinstance(node, tree.Constant):
            continue
        match node:
            case tree.Cast() | tree.Implicit() if is_address(node):
                if not null_below(unit, node.operand):
                    found.pointers.append(node.operand)
            case tree.Cast() | tree.Implicit() | tree.Parentheses() | tree.Step():
                pending.append(node.operand)
            case tree.Unary(mark="+" | "-" | "~"):
                pending.append(node.operand)
            case tree.Binary() | tree.Assignment() if not isinstance(node.left.type, Pointer):
                if node.mark in ("=", ","):
                    pending.append(node.right)
                elif not drops_address(unit, node):
                    pending += [node.left, node.right]
            case tree.Conditional():
                pending += [node.chosen or node.test, node.other]
            case tree.Name(symbol=Symbol(kind="variable" | "parameter") as variable):
                if variable not in seen:
                    seen.add(variable)
                    values = values_of(unit, variable)
                    pending += values or ()
                    found.is_open |= values is None
            case tree.Binary() | tree.Intrinsic() | tree.Name(symbol=Symbol()):
                pass
            case _:
                found.is_open = True
    return found
