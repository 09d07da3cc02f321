"""What a kernel's source says of its parameters, and of how far its results may vary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...._analysis.calls import CallGraph, built_in_name, parameters_of
from ...._analysis.evaluation import is_discarded
from ...._analysis.uses import names_of, uses_of
from ...._language import tree, types
from ...._language.constants import Folder
from ...._language.symbols import Symbol
from ...._language.types import Pointer, Type
from ...._language.unit import Unit
from .elements import Dtype, dtype_of

_OF_GROUPS = ("get_local_", "get_group_", "get_num_groups", "work_group_", "get_enqueued_local")
_COMMUTATIVE = ("_add", "_sub", "_inc", "_dec", "_min", "_max", "_and", "_or", "_xor")


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: Dtype | None  # of what it points to, or of its value
    is_const: bool = False
    cast_to_floats: frozenset[int] = frozenset()  # their sizes


@dataclass(frozen=True)
class Signature:
    parameters: list[Parameter]
    has_state: bool = False  # in variables at program scope, which a recording lacks
    is_approximate: bool = False  # it calls native_ or half_ functions, or has a linear sampler
    knows_its_group: bool = False
    knows_its_extent: bool = False  # it asks how large the whole launch is
    has_sub_groups: bool = False
    shows_atomic_order: bool = False  # its results may depend on the order of its atomics
    computes_in_floats: bool = False
    hidden_floats: frozenset[int] = frozenset()  # the sizes of those given to as_int or its like


def _given_to(unit: Unit, call: tree.Call, argument: tree.Node) -> Symbol | None:
    """The parameter that takes the argument, in a function of the program's own."""
    if not isinstance(call.function, Symbol) or call.function not in unit.definitions:
        return None
    pairs = zip(call.arguments, parameters_of(unit, call.function), strict=False)
    return next((variable for given, variable in pairs if given is argument), None)


def _is_addressed(unit: Unit, node: tree.Node) -> bool:
    return isinstance(above := unit.parents[node], tree.Unary) and above.mark == "&"


def _cast_targets(unit: Unit, variable: Symbol, seen: set[Symbol]) -> Iterator[Type | None]:
    """For each use of a pointer, the type that it is cast to point to, or None."""
    seen.add(variable)
    for name in names_of(variable):
        target: Type | None = None
        node: tree.Node = name
        for parent in unit.above(name):
            match parent:
                case tree.Cast(type=Pointer() as to) | tree.Implicit(type=Pointer() as to):
                    target = to.target
                case tree.Parentheses() | tree.Binary(mark="+" | "-", type=Pointer()):
                    pass
                case tree.Subscript(left=left) if left is node and _is_addressed(unit, parent):
                    pass
                case tree.Unary(mark="&") if isinstance(node, tree.Subscript):
                    pass
                case tree.Call() if (copy := _given_to(unit, parent, node)) and copy not in seen:
                    yield from (type_ or target for type_ in _cast_targets(unit, copy, seen))
                    break
                case tree.Declarator(symbol=Symbol(type=Pointer()) as copy) if copy not in seen:
                    yield from (type_ or target for type_ in _cast_targets(unit, copy, seen))
                    break
                case tree.Call() if built_in_name(parent).startswith(("vstore_half", "vstorea_")):
                    yield types.HALF
                    break
                case tree.Assignment(left=left) if left is node:  # it is moved along
                    break
                case _:
                    yield target
                    break
            node = parent


def _content(declared: Type, used: set[Type | None]) -> Type:
    """The type of what memory holds. Bytes or integers may be used only as something else."""
    is_raw = declared in (types.VOID, types.CHAR, types.UCHAR)
    if is_raw or types.is_integer(declared):
        only = next(iter(used)) if len(used) == 1 else None
        if only is not None and (is_raw or types.is_floating(only)):
            declared = only
    return types.UCHAR if declared == types.VOID else declared


def _float_sizes(each: Iterable[Type | None]) -> frozenset[int]:
    elements = [types.element_of(type_) for type_ in each if type_]
    return frozenset(
        element.bits // 8 for element in elements if element and element.kind == "floating"
    )


def _parameter(unit: Unit, variable: Symbol) -> Parameter:
    name, type_ = variable.name.removesuffix("__base"), variable.type  # pyopencl adds that
    if not isinstance(type_, Pointer):
        is_read_only = isinstance(type_, types.Opaque) and type_.access in ("", "read_only")
        return Parameter(name, dtype_of(type_, unit.dialect), is_read_only)
    is_const = type_.qualifiers.const or type_.qualifiers.space == "constant"
    used = set(_cast_targets(unit, variable, set()))
    dtype = dtype_of(_content(type_.target, used), unit.dialect)
    return Parameter(name, dtype, is_const, _float_sizes(used))


def _is_state(unit: Unit, symbol: Symbol) -> bool:
    if not symbol.lives_forever or symbol.qualifiers.space in ("constant", "local"):
        return False
    return not symbol.qualifiers.const and bool(uses_of(unit, symbol) & {"write", "address"})


def _rounds_a_float(node: tree.Node, folder: Folder) -> bool:
    """Whether the node computes a float at run time, and may lose digits in that."""
    if not isinstance(node, tree.Binary | tree.Call):
        return False
    if types.element_of(node.type) is not types.FLOAT or folder.value(node) is not None:
        return False
    if isinstance(node, tree.Call):
        return not built_in_name(node).startswith("vload")
    return node.mark in ("*", "/")


def _taken_for_integers(node: tree.Node) -> Type | None:
    match node:
        case tree.Call(arguments=[given]) if built_in_name(node).startswith("as_"):
            return None if types.is_floating(node.type) else given.type
    return None


def _shows_atomic_order(unit: Unit, node: tree.Node) -> bool:
    """Whether the node is an atomic whose order may matter, as that of a plain count does not."""
    if isinstance(node, tree.Asm):
        return True
    if not isinstance(node, tree.Call) or not built_in_name(node).startswith(("atomic_", "atom_")):
        return False
    commutes = built_in_name(node).removesuffix("_explicit").endswith(_COMMUTATIVE)
    if not (commutes and node.arguments and is_discarded(unit, node)):
        return True
    held = types.innermost(tree.bare(node.arguments[0]).type)
    return not types.is_integer(held.value if isinstance(held, types.Atomic) else held)


def read(unit: Unit, name: str) -> Signature | None:
    """The signature of the kernel of this name, or None if the unit defines none."""
    kernels = {function.name: function for function in unit.definitions if function.is_kernel}
    if name not in kernels:
        return None
    graph = CallGraph(unit)
    reached = unit.definitions.keys() & graph.reached_from([kernels[name]])
    called = {built_in_name(call) for function in reached for call in graph.calls[function]}
    nodes = [node for function in reached for node in tree.walk(unit.definitions[function])]
    used = {node.symbol for node in nodes if isinstance(node, tree.Name) and node.symbol}

    def calls(*prefixes: str) -> bool:
        return any(built_in.startswith(prefixes) for built_in in called)

    is_linear = any(token.text == "CLK_FILTER_LINEAR" for token in unit.tokens)
    variables = filter(None, parameters_of(unit, kernels[name]))
    folder = Folder()
    return Signature(
        [_parameter(unit, variable) for variable in variables if variable.type != types.VOID],
        has_state=any(_is_state(unit, symbol) for symbol in used),
        is_approximate=calls("native_", "half_", "fast_") or (is_linear and calls("read_image")),
        knows_its_group=calls(*_OF_GROUPS),
        knows_its_extent=calls("get_global_size", "get_num_groups", "get_global_linear_id"),
        shows_atomic_order=any(_shows_atomic_order(unit, node) for node in nodes),
        has_sub_groups=any("sub_group" in built_in for built_in in called),
        computes_in_floats=any(_rounds_a_float(node, folder) for node in nodes),
        hidden_floats=_float_sizes(map(_taken_for_integers, nodes)),
    )
