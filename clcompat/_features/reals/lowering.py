"""Turns each emulated type into an integer, and each operation on it into a call."""

from __future__ import annotations

from collections.abc import Sequence

from ..._language import arithmetic, tree, types
from ..._language.arithmetic import Number
from ..._language.constants import is_const, unrounded
from ..._language.printer import Piece
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.types import BOOL, FLOAT, HALF, LONG_DOUBLE, UNKNOWN, Function, Type, Vector
from ..._language.unit import Unit
from . import calls, updates
from .formats import alias
from .lanewise import OPERATORS
from .rewriter import Rewriter

_FOLDED = (tree.Constant, tree.Implicit, tree.Cast, tree.Unary, tree.Binary, tree.Conditional)
_OF_INTEREST = (  # Expression, and the classes that _other() has an arm for
    *(Expression, tree.Specifiers, tree.TypeName, tree.Attribute, tree.Declarator, tree.Dimension),
    *(tree.If, tree.Loop, tree.Switch, tree.Labelled, tree.SimpleStatement),
)
_LONGEST_NEST = 16


def lower(rewriter: Rewriter) -> None:
    """Make the edits that take every emulated type out of the rewriter's unit."""
    calls.rename_overloads(rewriter)
    affected, static = _affected(rewriter), _in_static_declarators(rewriter.unit)
    dropped: set[Node] = set()
    for node in rewriter.unit.every(*_OF_INTEREST):
        if node in dropped:
            continue
        if not isinstance(node, Expression):
            _other(rewriter, node)
        elif node not in affected:
            pass
        elif type(node) is tree.GenericSelection and node.chosen:
            rewriter.changes.replace(node, "(", node.chosen, ")")
            dropped |= set(tree.walk(node)).difference(tree.walk(node.chosen))
        elif _fold(rewriter, node, node in static):
            dropped.update(tree.walk(node))
        else:
            _expression(rewriter, node)
    rewriter.called.write()


def _affected(rewriter: Rewriter) -> set[Node]:
    """The expressions that may change. Variables do not, nor does what meets no emulated type."""
    unit, of = rewriter.unit, rewriter.formats.of
    found = set(unit.every(tree.Call, tree.Intrinsic, tree.Braces))
    for node in unit.every(Expression):
        if type(node) is tree.Name and node.symbol and node.symbol.kind == "macro":
            found.add(node)
        if of(node.type):
            found.add(unit.parents[node])
            if type(node) is not tree.Name or not node.symbol:
                found.add(node)
    return found


def _in_static_declarators(unit: Unit) -> set[Node]:
    """The nodes whose innermost declarator is that of a variable which needs a constant value."""
    found: set[Node] = set()
    for declarator in unit.every(tree.Declarator):
        if symbol := declarator.symbol:
            if symbol.lives_forever or symbol.qualifiers.space == "constant":
                found.update(tree.walk(declarator))
            elif declarator in found:
                found.difference_update(tree.walk(declarator))
    return found


def _operands(node: Node) -> list[Expression]:
    return [child for child in node.children() if isinstance(child, Expression)]


def _fold(rewriter: Rewriter, node: Expression, is_static: bool) -> bool:
    """Replace a constant by its bits, and return whether it was one.

    A call is no constant, and a literal of the type would be read as a float.
    """
    of = rewriter.formats.of
    if type(node) is tree.Name:
        is_macro = node.symbol and node.symbol.kind == "macro"
        limits = tuple(
            "HALF_" if scalar is HALF else "DBL_" for scalar in rewriter.formats.emulated
        )
        if not is_macro or not (of(node.type) or node.text.startswith(limits)):
            return False
    elif not isinstance(node, _FOLDED):
        return False
    if not types.element_of(node.type) or node.type is LONG_DOUBLE or node.fault:
        return False
    if isinstance(node, tree.Implicit) and calls.is_promoted_for_printf(rewriter, node):
        return False
    is_wanted = is_static or not isinstance(node.type, Vector) or unrounded(node) is not None
    lanes = _lanes(rewriter, node) if is_wanted else None
    if lanes:
        rewriter.changes.replace(node, rewriter.formats.literal(lanes, node.type))
    return bool(lanes)


def _lanes(rewriter: Rewriter, node: Expression) -> Sequence[Number] | None:
    if not isinstance(node.type, Vector):
        number = rewriter.unit.context.folder.value(node)
        return None if number is None else [number]
    element, width = node.type.element, node.type.width
    if (number := unrounded(node)) is not None:
        return [number] * width
    parts = [_lanes(rewriter, operand) for operand in _operands(node)]
    found: Sequence[Number | None] | None = None
    match node, parts:
        case _ if None in parts or not rewriter.formats.of(element):
            pass
        case tree.Name(symbol=Symbol(definition=(_, declarator)) as symbol), _ if is_const(symbol):
            found = _lanes(rewriter, declarator.initialiser) if declarator.initialiser else None
        case tree.Unary(mark="+" | "-" as mark), [list(lanes)]:
            found = [arithmetic.unary(mark, lane, element) for lane in lanes]
        case tree.Binary(mark="+" | "-" | "*" | "/" as mark), [list(left), list(right)]:
            pairs = zip(left, right, strict=True)
            found = [arithmetic.binary(mark, one, other, element) for one, other in pairs]
        case (
            tree.Parentheses()
            | tree.Implicit()
            | tree.Cast()
            | tree.VectorLiteral()
            | tree.Braces(),
            _,
        ):
            found = [
                arithmetic.converted(number, element) for part in parts for number in part or ()
            ]
            found = found * width if len(found) == 1 and type(node) is not tree.Braces else found
    numbers = [number for number in found or () if number is not None]
    return numbers if len(numbers) == width else None


def _other(rewriter: Rewriter, node: Node) -> None:
    of, changes = rewriter.formats.of, rewriter.changes
    match node:
        case tree.Specifiers():
            if node.type is LONG_DOUBLE:
                rewriter.refuse(node, "long double is reserved in OpenCL C. Use double.")
            elif of(node.type):
                for word in node.words("double"):
                    changes.rename(word, alias(node.type))
        case tree.TypeName(symbol=Symbol(is_declared=False, type=named)):
            if of(named):
                changes.rename(node, alias(named))
            elif rewriter.formats.behind(named):
                changes.rename(node, str(rewriter.formats.stored(named)))
                rewriter.unresolved.add(node.text)
        case tree.Attribute(name="vec_type_hint"):
            changes.remove(node)
        case tree.If(test=test) | tree.Loop(test=Expression() as test):
            _test(rewriter, test)
        case tree.Declarator(initialiser=Expression(type=given) as value) if given is UNKNOWN:
            if of(node.type):
                rewriter.refuse_untyped(value)
        case tree.Return(operands=[value]):
            if value.type is UNKNOWN and of(_result_at(rewriter, node)):
                rewriter.refuse_untyped(value)
        case tree.ExpressionStatement():
            pass
        case tree.SimpleStatement() | tree.Switch() | tree.Labelled() | tree.Dimension():
            _refuse_operands(rewriter, node)


def _result_at(rewriter: Rewriter, node: Node) -> Type:
    function = next(
        inner for inner in rewriter.unit.above(node) if isinstance(inner, tree.Declaration)
    )
    return function.type.result if isinstance(function.type, Function) else UNKNOWN


def _refuse_operands(rewriter: Rewriter, node: Node) -> None:
    """Refuse emulated operands. The compiler would see integers, and accept them."""
    given = [operand.type for operand in _operands(node)]
    if any(map(rewriter.formats.of, given)):
        listed = " and ".join(map(str, given))
        rewriter.refuse(node, f"this cannot take {listed}. Convert to a type that it can take.")


def _test(rewriter: Rewriter, node: Expression) -> None:
    if not rewriter.formats.of(node.type):
        return
    if isinstance(node.type, Vector):
        rewriter.refuse(node, f"a {node.type} is no condition. Compare it with zero.")
    else:
        rewriter.changes.wrap(node, f"{rewriter.routines.truth(node.type)}((", "))")


def _expression(rewriter: Rewriter, node: Expression) -> None:
    if isinstance(node, tree.Call):
        return None if rewriter.called.takes(node) else calls.call(rewriter, node)
    if type(node) is tree.Binary and node.left.type is node.right.type is not UNKNOWN:
        if not node.fault and node.mark in OPERATORS:  # the commonest by far
            return _binary(rewriter, node)
    operands = _operands(node)
    unknown = next((operand for operand in operands if operand.type is UNKNOWN), None)
    if unknown and isinstance(node, tree.Braces) and rewriter.formats.is_within(node.type):
        return rewriter.refuse_untyped(unknown)
    if isinstance(node, tree.Intrinsic):
        return _intrinsic(rewriter, node)
    if isinstance(node, tree.Braces | tree.Name) and not _has_emulated_part(rewriter, node):
        return None
    if node.fault:
        return _refuse_operands(rewriter, node)
    is_comma = isinstance(node, tree.Binary) and node.mark == ","
    if unknown and not is_comma and not isinstance(node, tree.Designated):
        return rewriter.refuse_untyped(unknown)
    return None if is_comma else _operation(rewriter, node)


def _has_emulated_part(rewriter: Rewriter, node: Expression) -> bool:
    return any(rewriter.formats.of(expression.type) for expression in [node, *_operands(node)])


def _intrinsic(rewriter: Rewriter, node: tree.Intrinsic) -> None:
    given = [tree.type_of(operand) for operand in node.operands]
    if not any(map(rewriter.formats.behind, given)):
        return
    if node.word == "types_compatible_p" and node.number is not None:
        rewriter.changes.replace(node, str(node.number))
    elif node.word in ("types_compatible_p", "_Generic", "convertvector"):
        rewriter.refuse(node, f"{node.word} cannot be worked out here for an emulated type.")


def _operation(rewriter: Rewriter, node: Expression) -> None:
    changes, routines, of = rewriter.changes, rewriter.routines, rewriter.formats.of
    match node:
        case tree.Implicit() | tree.Cast():
            _conversion(rewriter, node)
        case tree.Unary(mark="+"):
            changes.replace(node, "(", node.operand, ")")
        case tree.Unary(mark="-" | "!"):
            unary = routines.unary(node.mark, node.operand.type, node.type)
            changes.replace(node, f"{unary}(", node.operand, ")")
        case tree.Binary(mark="&&" | "||") if not isinstance(node.type, Vector):
            _test(rewriter, node.left)
            _test(rewriter, node.right)
        case tree.Binary() if (
            node.mark in (*OPERATORS, "&&", "||") and node.left.type is node.right.type
        ):
            _binary(rewriter, node)
        case tree.Assignment(mark="+=" | "-=" | "*=" | "/=") if _is_arithmetic(node):
            updates.compound(rewriter, node)
        case tree.Step():
            updates.step(rewriter, node)
        case tree.Conditional(chosen=Expression()):
            _test(rewriter, node.test)
            if of(node.type) and node.type is HALF:  # which would be promoted to int
                changes.replace(node, "(ushort)(", node, ")")
        case tree.Subscript() if (
            not of(node.right.type) and type(node.left.type) is not types.Scalar
        ):
            pass
        case tree.Subscript() | tree.Unary(mark="~") | tree.Conditional():
            _refuse_operands(rewriter, node)
        case tree.Pair() if node.mark != "=":
            _refuse_operands(rewriter, node)
        case tree.VectorLiteral():
            if len({types.element_of(expression.type) for expression in [node, *node.items]}) > 1:
                _refuse_operands(rewriter, node)
        case tree.Name(symbol=None):
            rewriter.refuse_untyped(node)


def _binary(rewriter: Rewriter, node: tree.Binary) -> None:
    """Lower an operator. A long sum becomes statements: compilers nest only 256 brackets."""

    def routine(link: tree.Binary) -> str:
        return rewriter.routines.binary(link.mark, link.left.type, link.type)

    has_room_for_a_long_chain = node.end - node.start > 2 * _LONGEST_NEST
    chain = _chain(rewriter, node) if has_room_for_a_long_chain else [node]
    if len(chain) <= _LONGEST_NEST:
        if not rewriter.called.takes(node):
            rewriter.changes.replace(node, f"{routine(node)}(", node.left, ",", node.right, ")")
        return
    if rewriter.called.takes_chain(chain, _LONGEST_NEST):
        return
    name = f"clcompat_so_far_{node.mark_at}"
    pieces: list[Piece] = [f"({{ {rewriter.formats.stored(node.type)} {name} =", chain[-1].left]
    for link in reversed(chain):
        pieces += [f"; {name} = {routine(link)}({name},", link.right, ")"]
    rewriter.changes.replace(node, *pieces, "; })")


def _chain(rewriter: Rewriter, node: tree.Binary) -> list[tree.Binary]:
    """The operations of the sum or product that ends with this one, from last to first."""
    chain, parent = [node], rewriter.unit.parents[node]
    if not (isinstance(parent, tree.Binary) and _earlier(rewriter, parent) is node):
        while link := _earlier(rewriter, chain[-1]):
            chain.append(link)
    return chain


def _earlier(rewriter: Rewriter, node: tree.Binary) -> tree.Binary | None:
    """In `a + b - c`, the addition, unless it is folded."""
    left = node.left
    if not isinstance(left, tree.Binary) or not {node.mark, left.mark} <= set("+-*/"):
        return None
    is_alike = left.type is node.type is left.left.type is left.right.type
    return left if is_alike and rewriter.unit.context.folder.value(left) is None else None


def _is_arithmetic(node: tree.Assignment) -> bool:
    same_width = types.width_of(node.type) == types.width_of(node.computed_in)
    return same_width and types.element_of(node.computed_in) is not None


def _conversion(rewriter: Rewriter, node: tree.Implicit | tree.Cast) -> None:
    given, to = node.operand.type, node.type
    if given is to or to == types.VOID:
        return
    if isinstance(node, tree.Implicit) and calls.is_promoted_for_printf(rewriter, node):
        if not rewriter.formats.of(given):
            return
        to = FLOAT
    elements = [types.element_of(type_) for type_ in (given, to)]
    if isinstance(given, Vector) or not all(element and element.bits <= 64 for element in elements):
        rewriter.refuse(node, f"{given} cannot be converted to {to} here.")
        return
    convert = rewriter.routines.conversion(given, to)
    is_list = isinstance(node.operand, tree.Binary) and node.operand.mark == ","
    operand: list[Piece] = ["(", node.operand, ")"] if is_list else [node.operand]
    # As in clang, true fills a vector with -1, except beside an operator.
    parent = rewriter.unit.parents[node]
    is_operand = isinstance(parent, tree.Pair) and parent.mark != "="
    if given is BOOL and isinstance(to, Vector) and (isinstance(node, tree.Cast) or not is_operand):
        convert = rewriter.routines.conversion(types.INT, to)
        rewriter.changes.replace(node, f"{convert}(-(int)(", node.operand, "))")
    else:
        rewriter.changes.replace(node, f"{convert}(", *operand, ")")
