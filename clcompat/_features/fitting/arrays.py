"""The declarations of arrays that hold a variable, or a literal, once for each work-item."""

from __future__ import annotations

import math

from ..._language import keywords, layout, tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.tree import Declaration, Declarator
from ..._language.unit import Unit
from ..._passes.editing.masked_expressions import spelled, type_of_value
from ..._passes.editing.statements import Code, Part, assign, block, enclosed, joined

_FIRST_VALUE = "clcompat_first_value"


def padding_of(unit: Unit, variable: Symbol) -> int:
    """How many of the variable each element must hold, for all to have its alignment."""
    if variable.alignment == 0:
        return 1
    size = layout.of(variable.type, unit.dialect)
    if not variable.alignment or not size:
        reason = "we cannot work out this alignment. Write it as a number."
        raise Unsound(unit.token(variable.mentions[0]), reason)
    return variable.alignment // math.gcd(variable.alignment, size.size)


def make_assignable(
    changes: Changes,
    declaration: Declaration,
    declarator: Declarator,
    type_: types.Type,
    is_const: bool,
) -> None:
    """Change the text of a type so that it is complete and not `const`, without an initialiser."""
    specifiers = declaration.specifiers
    named = specifiers.part(tree.TypeName)
    for word in specifiers.words("__auto_type"):
        if not spelled(type_):
            raise Unsound(changes.unit.token(declarator), "write this variable's type out.")
        changes.replace(word, spelled(type_))
    match type_, declarator.derivations:
        case types.Array(length=int(length)), [tree.Dimension() as dimension, *_]:
            changes.replace(dimension, f"[{length}]")
        case types.Array(length=int(length)), [] if named:  # a typedef may leave the length out
            element = joined(f"(*({named.text} *)0)[0]")
            is_flat = not isinstance(type_.element, types.Array)
            element_type = (
                type_of_value(element) if is_flat else joined("__typeof__", enclosed(element))
            )
            changes.replace(named, *joined("__typeof__(", element_type, f"[{length}])"))
    if is_const and not _drop_const(changes, declaration, declarator) and named:
        if not changes.is_replaced(named):
            changes.replace(named, *type_of_value(f"*({named.text} *)0"))


def _drop_const(changes: Changes, declaration: Declaration, declarator: Declarator) -> bool:
    """Remove the `const` of the object itself. Returns false if it comes from a typedef."""
    star = next((part for part in declarator.derivations if isinstance(part, tree.Star)), None)
    words = [
        part
        for part in (star or declaration.specifiers).parts
        if isinstance(part, tree.Word) and keywords.SPECIFIERS.get(part.text) == "const"
    ]
    for word in words:
        changes.remove(word)
    return bool(words)


def initialised(place: str, type_: types.Type, value: tree.Expression) -> Code:
    """Statements that give an element the value of an initialiser."""
    if not isinstance(value, tree.Braces) and not isinstance(type_, types.Array):
        return assign(place, enclosed(value))
    loops: list[Part] = []
    indices = ""
    while isinstance(type_, types.Array):
        index = f"clcompat_index{len(loops)}"
        loops.append(f"for (int {index} = 0; {index} < {type_.length}; {index}++)")
        indices, type_ = f"{indices}[{index}]", type_.element
    temporary = joined(f"__typeof__({place})", assign(_FIRST_VALUE, value))
    return block(temporary, *loops, assign(place + indices, _FIRST_VALUE + indices))
