"""What spilling local and constant memory share: variables move, and their pointers follow."""

from __future__ import annotations

from ..._analysis import addresses
from ..._analysis.calls import built_in_name
from ..._analysis.evaluation import is_evaluated
from ..._analysis.spaces import ASKS_FOR_SPACE
from ..._analysis.target import Target
from ..._analysis.uses import names_of
from ..._engine.parsing import whole
from ..._language import keywords, tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.declarations import Declarations, private_name
from ..._passes.editing.names import keep_own_name
from ..._passes.editing.statements import Code, joined
from ..._passes.pointer_parameters import array_parameters, as_pointers
from ..._passes.specialise_pointers import specialised
from ..sub_groups.calls import attributes_of

ALIGNMENT = 128  # that of the widest vector


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def without_choices_by_space(unit: Unit, target: Target) -> Unit:
    """The unit in which nothing goes by a pointer's space, so that it may change."""
    if any(built_in_name(call) in ASKS_FOR_SPACE for call in unit.every(tree.Call)):
        unit = whole(specialised(unit, target))
    changes = Changes(unit)
    for function in unit.definitions:
        assert isinstance(function.type, types.Function)
        takes_pointer = any(map(types.pointer_levels, function.type.parameters))
        if takes_pointer and "overloadable" in function.words:
            name = private_name(unit, function.mentions[0], function.name)
            keep_own_name(changes, function)
            for mention in function.mentions:
                changes.rename(mention, name)
            for attribute in attributes_of(function, "overloadable"):
                if not changes.is_replaced(attribute):
                    changes.remove(attribute)
    unit = whole(changes.result())
    return whole(as_pointers(unit, array_parameters(unit)))


def beyond(room: int, sizes: dict[Symbol, int]) -> list[Symbol]:
    """The variables that must go for the others to fit. The smallest stay."""
    going = []
    for variable in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[variable]
        if room < 0:
            going.append(variable)
    return going


def move_variable(declarations: Declarations, variable: Symbol, address: str) -> None:
    """Turn its declaration into a typedef, and have each use go to this global address."""
    changes = declarations.changes
    defining = variable.definition or variable.declarations[0]
    for declaration, declarator in variable.declarations:
        if declarator is not defining[1]:
            raise Unsound(changes.unit.token(declarator), f"declare {variable.name} only once.")

        if declarator.initialiser:
            changes.replace(declarator, *without_value(changes.unit, declarator, variable))
        declarations.respell(
            declaration, declarator, ["global"], adding=["typedef"], without=["static", "extern"]
        )
    for name in names_of(variable):
        place = address if is_evaluated(changes.unit, name) else "0"
        changes.replace(name, f"(*({variable.name} *)({place}))")


def without_value(unit: Unit, declarator: tree.Declarator, variable: Symbol) -> Code:
    """A declarator without its initialiser, and with any length that this gave it."""
    own = Changes(unit)
    match variable.type, declarator.derivations:
        case types.Array(length=int(length)), [tree.Dimension() as dimension, *_]:
            own.replace(dimension, f"[{length}]")
    assert declarator.initialiser
    own.remove(declarator.initialiser)
    return joined(own.printed(declarator)[:-1])


def move_parameter(changes: Changes, kernel: Symbol, index: int, new: str, address: str) -> None:
    """Make a kernel's pointer a variable with this address, and put `new` in its place."""
    definition = changes.unit.definitions[kernel]
    parameter = definition.declarators[0].parameter_list[index]
    for _, declarator in kernel.declarations:
        changes.replace(declarator.parameter_list[index], new)
    if definition.body and definition.body.items and parameter.declarators[0].name:
        start = joined(changes.unit.tokens_of(parameter), f"= (__global void *)({address});")
        changes.before(definition.body.items[0], *start)


def parameters_in(kernel: Symbol, space: str) -> list[int]:
    """The positions of a kernel's pointers to this space."""
    assert isinstance(kernel.type, types.Function)
    return [
        position
        for position, type_ in enumerate(kernel.type.parameters)
        if isinstance(type_, types.Pointer) and type_.qualifiers.space == space
    ]


def holds_pointers(variable: Symbol) -> bool:
    inner = [variable, *types.own_fields(variable.type)]
    return any(types.pointer_levels(symbol.type) for symbol in inner)


def with_pointers_following(unit: Unit, target: Target, space: str) -> Unit | None:
    """The unit whose pointers are global where they lead to what has moved out of this space.

    It is None if some pointer leads there at times, and elsewhere at others.
    """
    if _may_hide_addresses(whole(unit), space):
        return None
    try:
        return specialised(unit, target, loose=space)
    except Unsound:
        return None


def _may_hide_addresses(unit: Unit, space: str) -> bool:
    """Whether a pointer to the space is made from an integer, or lies among other bytes."""

    def points_there(type_: types.Type) -> bool:
        return any(level.qualifiers.space == space for level in types.pointer_levels(type_))

    conversions = unit.every(tree.Cast, tree.Implicit)
    if any(points_there(node.type) and addresses.makes_pointer(unit, node) for node in conversions):
        return True
    unions = [
        symbol.type
        for symbol in unit.symbols
        if isinstance(symbol.type, types.Record) and symbol.type.keyword == "union"
    ]
    return any(points_there(field.type) for union in unions for field in types.own_fields(union))


def with_all_global(unit: Unit, space: str) -> Unit:
    """The unit in which every pointer to this space is global. No memory may be left there."""
    changes = Changes(whole(unit))
    for holder in unit.every(tree.Specifiers, tree.Star):
        if isinstance(holder, tree.Specifiers) and holder.type == types.SAMPLER:
            continue
        for part in holder.parts:
            if isinstance(part, tree.Word) and keywords.SPACES.get(part.text) == space:
                changes.rename(part, "__global")
    return changes.result()
