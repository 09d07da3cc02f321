"""Which address space each pointer that names none points into.

Each level of each written pointer type is a variable, and wherever a value flows, the variables at
both ends become one. A function's variables are copied for each call, so that it can be given
other spaces by other callers. Those of fields and of program-scope variables are shared.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._language import tree, types
from .._language.errors import Unsound
from .._language.symbols import BuiltIn, Symbol
from .._language.tree import Declaration, Declarator, Expression, Node
from .._language.types import UNKNOWN, Array, Function, Pointer, Record, Type
from .._language.unit import Unit
from . import addresses
from .calls import built_in_name

OPEN = ("", "generic")
ASKS_FOR_SPACE = ("to_global", "to_local", "to_private", "get_fence")
_COPY_BYTES = ("__builtin_memcpy", "__builtin_memmove")


class Space:
    """A variable whose value is an address space. `name` is that value, once it is known."""

    __slots__ = ("fallback", "is_shared", "name", "parent")

    def __init__(self, name: str = "", is_shared: bool = False, fallback: str = "") -> None:
        self.name, self.is_shared, self.fallback = name, is_shared, fallback
        self.parent = self

    @property
    def root(self) -> Space:
        space = self
        while space.parent is not space:
            space.parent = space.parent.parent  # which shortens the next search
            space = space.parent
        return space


Levels = Sequence[Space]


@dataclass
class Summary:
    """The variables of one function, or of what is declared outside any."""

    signature: list[Levels] = field(default_factory=list)  # the result, then each parameter
    written: dict[Declarator, tuple[Declaration, Levels]] = field(default_factory=dict)
    calls: dict[tree.Call, list[Levels]] = field(default_factory=dict)  # each callee's signature
    # What depends on a pointer's space: a call in ASKS_FOR_SPACE, == and !=.
    questions: dict[Expression, Levels] = field(default_factory=dict)
    exposed: list[tuple[Space, Node]] = field(default_factory=list)  # written, or out of sight


def levels_of(declarator: Declarator) -> list[Pointer]:
    """The pointers of the value that is declared, or of a function's result."""
    symbol = declarator.symbol
    type_ = symbol.type if symbol and symbol.kind == "parameter" else declarator.type
    return types.pointer_levels(type_.result if isinstance(type_, Function) else type_)


def is_open(type_: Type) -> bool:
    """Whether some level of the type is a pointer that names no address space."""
    return any(level.qualifiers.space in OPEN for level in types.pointer_levels(type_))


def signature_of(
    declaration: Declaration, head: Declarator
) -> list[tuple[Declaration, Declarator]]:
    """Where a function's result is declared, and then each of its parameters."""
    parameters = [(parameter, parameter.declarators[0]) for parameter in head.parameter_list]
    return [(declaration, head), *parameters]


class Inference:
    """The address spaces of a unit's pointers. Raises Unsound where one pointer needs two.

    Each of `functions` comes after its callees. A pointer that names the space `loose` may be in
    another. With `separate`, other units may pass it addresses.
    """

    def __init__(
        self, unit: Unit, functions: Sequence[Symbol], *, loose: str = "", separate: bool = False
    ) -> None:
        self._unit, self._loose = unit, loose
        self.outside = self._summary = Summary()
        self.summaries: dict[Symbol, Summary] = {}
        self._symbols: dict[Symbol, Levels] = {}
        self._levels: dict[Node, Levels] = {}
        self._places: dict[Node, Space] = {}
        self._function: Symbol | None = None
        self._from_integers: list[tuple[Space, Sequence[Expression]]] = []
        scopes = [
            unit.definitions[function] for function in functions if function in unit.definitions
        ]
        self._origins = {
            node: addresses.origins(unit, node.operand)
            for scope in scopes
            for node in tree.walk(scope)
            if isinstance(node, tree.Cast | tree.Implicit) and addresses.makes_pointer(unit, node)
            if is_open(node.type)
        }
        self._lost: list[Node] = [
            node for node, found in self._origins.items() if not found.pointers
        ]
        self._escaped = Space(is_shared=True)  # of every address that gets out of sight
        self._as_bytes: dict[Record, Node] = {}  # the structs that may be copied byte by byte
        self._share_fields()
        for item in unit.root.items:
            if isinstance(item, Declaration) and not item.body:
                self._read(item)
        for function in functions:
            self._infer(function)
        self._fill_from_bytes()
        if self._lost and not self._escaped.root.name:
            if separate or addresses.may_become_numbers(unit, scopes):
                raise self._unsound(self._lost[0], "give this pointer an address space.")
            self._escaped.root.name = "global"  # only the host can have supplied the address

    def _unsound(self, node: Node, reason: str) -> Unsound:
        return Unsound(self._unit.token(node), reason)

    def _unify(self, ones: Levels, others: Levels, at: Node) -> None:
        """Make the variables of each level one."""
        for one, other in zip(ones, others, strict=False):
            one, other = one.root, other.root
            if one.name and other.name and one.name != other.name:
                first, second = sorted([one.name, other.name])
                raise self._unsound(
                    at,
                    f"this pointer is to __{first} memory at times and to __{second} at others, "
                    "which needs a generic address space. Use one pointer for each.",
                )
            if one is not other:
                one.name, one.fallback = one.name or other.name, one.fallback or other.fallback
                one.is_shared |= other.is_shared
                other.parent = one

    def _fresh(self, levels: Sequence[Pointer], *, fixed: bool = False) -> Levels:
        """New variables for these levels, with the spaces that they name."""
        shared, found = self._function is None, []
        for space in (level.qualifiers.space for level in levels):
            if space and space == self._loose and not fixed:
                found.append(Space("", shared, fallback=space))
            else:
                found.append(Space("" if space in OPEN else space, shared))
        return found

    def _of(self, symbol: Symbol) -> Levels:
        if symbol not in self._symbols:
            type_ = symbol.type
            levels = self._symbols[symbol] = self._fresh(types.pointer_levels(type_))
            for space in levels:
                # A struct that a function defines is copied with it.
                is_field = symbol.kind == "field" and not symbol.owner
                space.is_shared = is_field or symbol.lives_forever
        return self._symbols[symbol]

    def _share_fields(self) -> None:
        for tag in self._unit.symbols:
            if isinstance(union := tag.type, Record) and tag.kind == "tag" and tag.body:
                if union.keyword == "union":
                    self._overlay([union], tag.body)

    def _overlay(self, records: Sequence[Type], at: Node) -> None:
        """Unify the pointers among fields that share their memory, and so stand for one another."""
        members = [member for record in records for member in types.own_fields(record)]
        pointers = [member for member in members if types.pointer_levels(member.type)]
        if not any(is_open(pointer.type) for pointer in pointers):
            return
        for pointer in pointers:
            self._unify(self._of(pointers[0]), self._of(pointer), at)
        if len(records) == 1 and any(map(_is_used_integer, members)):  # which may hold an address
            self._unify(self._of(pointers[0]), [self._escaped], at)
            self._lost.append(pointers[0].mentions[0])

    def _fill_from_bytes(self) -> None:
        """Give a field that is assigned no pointer the space of those whose bytes it may get."""
        pointers_of = {
            record: [member for member in types.own_fields(record) if self._of(member)]
            for record in self._as_bytes
        }
        known: set[Symbol] = set()
        for pointers in pointers_of.values():
            known.update(pointer for pointer in pointers if self._of(pointer)[0].root.name)
        for record, pointers in pointers_of.items():
            for pointer in pointers:
                if pointer not in known and len(pointer.mentions) > 1:
                    for source in known.difference(pointers):
                        self._unify(self._of(pointer), self._of(source), self._as_bytes[record])

    def _infer(self, function: Symbol) -> None:
        self._function = function
        summary = self._summary = self.summaries[function] = Summary()
        declaration, head = function.definition or function.declarations[0]
        for _, declarator in signature_of(declaration, head):
            levels = self._fresh(levels_of(declarator), fixed=function.is_kernel)
            summary.signature.append(levels)
            if declarator.symbol and declarator is not head:
                self._symbols[declarator.symbol] = levels
            if function.is_kernel:
                self._enter_from_host(declarator, levels)
            elif not declaration.body:  # another unit's, which takes what a plain pointer is
                for space in levels:
                    space.name = space.name or space.fallback or "private"
        if declaration.body:
            self._read(declaration.specifiers)
            self._read(declaration.body)

    def _enter_from_host(self, parameter: Declarator, levels: Levels) -> None:
        """Give a kernel's parameter the spaces that the host's values must have."""
        if levels and not levels[0].name:
            raise self._unsound(parameter.name or parameter, "a kernel's pointer needs __global.")
        inner = [
            space for field in types.fields_within(parameter.type) for space in self._of(field)
        ]
        for space in [*levels, *inner]:  # whatever the host stored points to shared memory
            space.root.name = space.root.name or "global"

    def _read(self, root: Node) -> None:
        for node in _upwards(root):
            if isinstance(node, Expression):
                self._expression(node)
            elif isinstance(node, Declaration):
                for declarator in node.declarators:
                    self._declared(node, declarator)
            elif isinstance(node, tree.Return) and node.operands and self._summary.signature:
                self._unify(self._summary.signature[0], self._value(node.operands[0]), node)
            elif isinstance(node, tree.Asm):
                self._expose(node.operands, node)
        for space, pointers in self._from_integers:
            for pointer in pointers:
                self._unify([space], self._value(pointer), pointer)
        self._from_integers.clear()

    def _value(self, node: Node) -> Levels:
        return self._levels.get(node, ())

    def _declared(self, declaration: Declaration, declarator: Declarator) -> None:
        symbol = declarator.symbol
        if isinstance(block := types.innermost(declarator.type), types.Block):
            if any(map(is_open, [block.function.result, *block.function.parameters])):
                raise self._unsound(declarator, "give this block's pointers an address space.")
        if symbol and symbol.kind in ("function", "typedef", "parameter"):
            return
        levels = self._of(symbol) if symbol else self._fresh(levels_of(declarator))
        if levels:
            self._summary.written[declarator] = declaration, levels
            self._levels[declaration] = levels
        if copied := declaration.specifiers.part(tree.TypeOf):
            self._unify(levels[::-1], self._value(copied.operand)[::-1], declarator)
        if declarator.initialiser:
            self._initialise(levels, declarator.initialiser)

    def _initialise(self, levels: Levels, value: Expression) -> None:
        if isinstance(value, tree.Designated):
            value = value.operand
        if not isinstance(value, tree.Braces):
            self._unify(levels, self._value(value), value)
            return
        for item, member in zip(value.items, value.fields, strict=True):
            if type(item) is not tree.Constant:
                self._initialise(self._of(member) if member else levels, item)

    def _expression(self, node: Expression) -> None:
        """Find the spaces of what an expression points to, and of where it lies."""
        value, places = self._value, self._places
        levels: Levels = ()
        place: Space | None = None
        match node:
            case tree.Name(symbol=Symbol() as symbol) if node.storage:
                levels, place = self._of(symbol), Space(node.storage.space)
            case tree.String():
                place = Space("constant")
            case tree.Parentheses() | tree.Intrinsic(chosen=Expression()):
                inner = node.operand if isinstance(node, tree.Wrapper) else node.chosen or node
                levels, place = value(inner), places.get(inner)
            case tree.Implicit() if isinstance(node.operand.type, Array):
                levels = [places.get(node.operand) or Space("private"), *value(node.operand)]
            case tree.Unary(mark="&"):
                levels = [places.get(node.operand) or Space(), *value(node.operand)]
            case tree.Unary(mark="*") if pointer := value(node.operand):
                levels, place = pointer[1:], pointer[0]
            case tree.Subscript():
                pointer = value(node.left) or value(node.right)
                levels, place = pointer[1:], pointer[0] if pointer else places.get(node.left)
            case tree.Member():
                pointer = value(node.operand) if node.is_arrow else ()
                place = pointer[0] if pointer else places.get(node.operand)
                levels = self._of(node.path[-1]) if node.path else ()
            case tree.Implicit() | tree.Cast():
                levels = self._converted(node)
            case tree.Step() | tree.Assignment():
                target = node.operand if isinstance(node, tree.Step) else node.left
                levels = value(target)
                if target in places:
                    self._summary.exposed.append((places[target], node))
                if isinstance(node, tree.Assignment) and node.mark == "=":
                    self._unify(levels, value(node.right), node)
            case tree.Binary():
                levels = self._binary(node)
            case tree.Conditional():
                levels = value(node.chosen or node.test) or value(node.other)
                self._unify(levels, value(node.other), node)
            case tree.CompoundLiteral():
                levels, place = value(node.to), Space(node.storage.space if node.storage else "")
                self._initialise(levels, node.value)
            case tree.StatementExpression(
                body=tree.Compound(items=[*_, tree.SimpleStatement() as last])
            ):
                levels = value(last.operands[0]) if last.operands else ()
            case tree.Call():
                levels = self._call(node)
        if levels:
            self._levels[node] = levels
        if place:
            places[node] = place

    def _binary(self, node: tree.Binary) -> Levels:
        left, right = self._value(node.left), self._value(node.right)
        if node.mark == ",":
            return right
        if left and right and node.mark in ("==", "!="):
            if 0 not in map(self._unit.context.folder.value, (node.left, node.right)):
                self._summary.questions[node] = [left[0], right[0]]
        elif node.mark not in ("&&", "||"):
            self._unify(left, right, node)
        return (left or right) if isinstance(node.type, Pointer) else ()

    def _converted(self, node: tree.Cast | tree.Implicit) -> Levels:
        given, unit = self._value(node.operand), self._unit
        if addresses.is_address(node) and addresses.escapes(unit, node):
            self._expose([node.operand], node)
            if self._lost:
                self._unify([self._escaped], given, node)
        if not isinstance(node.type, Pointer):
            return ()
        wanted = types.pointer_levels(node.type)
        # Whoever takes the result of an implicit conversion says which spaces it must have.
        levels = self._value(node.to) if isinstance(node, tree.Cast) else [Space() for _ in wanted]
        if node in self._origins:
            if node.operand.type is UNKNOWN or not (pointers := self._origins[node].pointers):
                self._unify(levels, [self._escaped], node)
            else:
                self._from_integers.append((levels[0], pointers))
        elif isinstance(node.operand.type, Pointer) and unit.context.folder.value(node) != 0:
            self._unify(levels, given, node)
            self._reinterpret(node, node.operand.type, node.type)
        return levels

    def _reinterpret(self, node: Expression, given: Pointer, wanted: Pointer) -> None:
        """Follow a cast between pointers that have different targets."""
        one, other = types.pointer_levels(given), types.pointer_levels(wanted)
        hidden = one[len(other) :] + other[len(one) :]
        if any(level.qualifiers.space in OPEN for level in hidden):
            reason = "a pointer's own bytes are used here. Give that pointer an address space."
            raise self._unsound(node, reason)
        records = [types.innermost(given), types.innermost(wanted)]
        if records[0] is not records[1] and all(isinstance(type_, Record) for type_ in records):
            self._overlay(records, node)
        elif records[0] is not records[1]:
            self._as_bytes |= {type_: node for type_ in records if isinstance(type_, Record)}

    def _expose(self, pointers: Sequence[Expression], at: Node) -> None:
        """Note that what these point to may be written where we cannot see."""
        for pointer in pointers:
            if levels := self._value(pointer):
                self._summary.exposed.append((levels[0], at))

    def _call(self, node: tree.Call) -> Levels:
        callee, arguments = node.function, node.arguments
        if built_in_name(node) in ASKS_FOR_SPACE and arguments and self._value(arguments[0]):
            given = self._value(arguments[0])
            self._summary.questions[node] = given[:1]
            return [*self._fresh(types.pointer_levels(node.type)[:1], fixed=True), *given[1:]]
        if isinstance(callee, Symbol) and callee in self.summaries:
            signature = self.summaries[callee].signature
            if callee is not self._function:
                signature = _copied(signature)
            self._summary.calls[node] = signature
            for levels, argument in zip(signature[1:], arguments, strict=False):
                self._unify(levels, self._value(argument), argument)
            return signature[0]
        if not callee and any(_takes_open(candidate.type) for candidate in node.candidates):
            if node.fault != "no-match":
                raise self._unsound(node, "we cannot tell which overload this call means.")
        if built_in_name(node) in _COPY_BYTES and len(arguments) == 3:
            to, source = arguments[:2]
            if isinstance(to.type, Pointer) and isinstance(source.type, Pointer):
                self._unify(self._value(to)[1:], self._value(source)[1:], node)
                self._reinterpret(node, source.type, to.type)
        if isinstance(callee, BuiltIn):
            arguments = [argument for argument in arguments if not _is_read_only(argument.type)]
        self._expose(arguments, node)
        return ()


def _upwards(root: Node) -> Iterator[Node]:
    """Each node after its children, and otherwise in the order in which they are written."""
    order, pending = [], [root]
    while pending:
        order.append(node := pending.pop())
        pending += node.children()
    return reversed(order)


def _is_used_integer(member: Symbol) -> bool:
    element = types.element_of(types.without_arrays(member.type))
    return element is not None and element.kind != "floating" and len(member.mentions) > 1


def _takes_open(function: Type) -> bool:
    return isinstance(function, Function) and any(
        map(is_open, [function.result, *function.parameters])
    )


def _is_read_only(type_: Type) -> bool:
    return isinstance(type_, Pointer) and type_.qualifiers.const


def _copied(signature: Sequence[Levels]) -> list[Levels]:
    """A signature with new variables, but for those that all calls share."""
    roots = [[space.root for space in levels] for levels in signature]
    copies = {
        root: root if root.is_shared else Space(root.name, fallback=root.fallback)
        for levels in roots
        for root in levels
    }
    return [[copies[root] for root in levels] for levels in roots]
