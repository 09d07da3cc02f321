"""Follows expressions: their values as terms, and their accesses to local memory as events."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Literal

from ..._analysis.calls import built_in_name
from ..._analysis.uniformity import differs_by_itself
from ..._analysis.uses import uses_of
from ..._language import layout, tree, types
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.types import Array, Pointer, Qualifiers, Type, Vector
from ..._language.unit import Unit
from .events import Access, Arrival, Barrier, Event, Fence, GlobalAccess, Place, Trace
from .paths import Path, joined
from .terms import ONE, ZERO, Atom, Term, memory_of, nest_of
from .work_groups import BARRIERS

FENCES = (
    *("mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence"),
    "__sync_synchronize",
)
_ATOMIC = re.compile(r"(?:atom|atomic|__sync|__atomic)_\w+")
_EXCHANGE = re.compile(r".*(?:xchg|exchange|test_and_set).*")
_VECTOR_ACCESS = re.compile(r"v(load|store)a?(?:_half)?(\d*)(?:_rt.)?")
_WITH_A_SECOND_RESULT = ("fract", "frexp", "lgamma_r", "modf", "remquo", "sincos")
_CONVERSION = re.compile(r"convert_u?(?:char|short|int|long)")
_OF_A_DIMENSION = re.compile(r"get_(?:(?:local|global|group)_id|(?:enqueued_)?local_size)")
_ANY_SIZE = 2**20  # of a type whose layout is not known


class TracedExpressions:
    """Each method reads a node on the present `path`, and moves that on."""

    def __init__(self, unit: Unit, function: Symbol) -> None:
        self.unit, self.trace = unit, Trace(function)
        self.algebra = self.trace.algebra
        self.path = Path({}, (), Event())
        self.statements: tuple[Arrival, ...] = ()
        self.before_barriers: list[Event] = []  # the event that each has followed
        self._memory: dict[Symbol, Term] = {}
        self._is_followed: dict[Symbol, bool] = {}
        self._parts: dict[Symbol, dict[Hashable, Term]] = {}  # by their lanes or fields

    def call_of_helper(self, call: tree.Call, arguments: list[Term]) -> Term:
        raise NotImplementedError

    def statement_expression(self, node: tree.StatementExpression) -> Term:
        raise NotImplementedError

    def happen(self, event: Event) -> None:
        event.before.append(self.path.last)
        self.path.last = event

    def is_followed(self, variable: Symbol) -> bool:
        """Whether it is a number or a pointer that only its own name can change."""
        if variable not in self._is_followed:
            self._is_followed[variable] = (
                isinstance(variable.type, types.Scalar | types.Enumeration | Pointer)
                and variable.storage.space == "private"
                and "address" not in uses_of(self.unit, variable)
            )
        return self._is_followed[variable]

    def declare(self, variable: Symbol | None, initialiser: Expression | None) -> None:
        """Read the declaration of a variable."""
        if variable and initialiser and (parts := self._fixed_parts(variable, initialiser)):
            self._parts[variable] = {key: self.value(part) for key, part in parts.items()}
            return
        value = self.value(initialiser) if initialiser else None
        if variable and self.is_followed(variable):
            self.path.values[variable] = value or self.algebra.anything()

    def _fixed_parts(self, variable: Symbol, initialiser: Expression) -> dict[Hashable, Expression]:
        """The integers that a vector or a struct is made of, if it never changes, as ids do not."""
        made, goal = tree.bare(initialiser), variable.type
        if not isinstance(made, tree.VectorLiteral | tree.Braces) or made.type != goal:
            return {}
        parts: dict[Hashable, Type] = {}
        if isinstance(goal, Vector):
            parts = dict.fromkeys(range(types.width_of(goal)), goal.element)
        elif isinstance(goal, types.Record):
            parts = {field: field.type for field in goal.fields or ()}
        if len(made.items) != len(parts) or variable.storage.space != "private":
            return {}
        for item, type_ in zip(made.items, parts.values(), strict=True):
            if isinstance(item, tree.Designated) or not types.is_integer(item.type):
                return {}
            if not types.is_integer(type_) or types.bits_of(type_) < 32:
                return {}
        is_fixed = uses_of(self.unit, variable).isdisjoint(("write", "address"))
        return dict(zip(parts, made.items, strict=True)) if is_fixed else {}

    def _fixed_part(self, member: tree.Member) -> Term | None:
        whole, keys = tree.bare(member.operand), [*member.lanes, *member.path]
        if isinstance(whole, tree.Name) and whole.symbol in self._parts and len(keys) == 1:
            return self._parts[whole.symbol].get(keys[0])
        return None

    def _size(self, type_: Type) -> int | None:
        found = layout.of(type_, self.unit.dialect)
        return found.size if found else None

    def value(self, node: Expression) -> Term:
        algebra = self.algebra
        match node:
            case tree.Parentheses() | tree.Designated():
                return self.value(node.operand)
            case tree.Implicit() | tree.Cast():
                return self._converted(self.value(node.operand), node.operand.type, node.type)
            case tree.Binary():
                return self._chain(node)
            case tree.Name(symbol=Symbol() as variable) if variable in self.path.values:
                return self.path.values[variable]
            case tree.Constant() | tree.Name() | tree.SizeOf() if (
                number := self.unit.context.folder.integer(node)
            ) is not None:
                return Term.of(number)
            case tree.Member() if part := self._fixed_part(node):
                return part
            case Expression(storage=Qualifiers()) if _is_in_memory(node):
                address = self._address(node)
                return address if isinstance(node.type, Array) else self._load(node, node, address)
            case tree.Assignment() | tree.Step():
                return self._update(node)
            case tree.Unary(mark="&"):
                return self._address(node.operand)
            case tree.Unary(mark="!") if not isinstance(node.type, Vector):
                return algebra.negation(self.value(node.operand))
            case tree.Unary(mark="-" | "~") if types.is_integer(node.type):
                return self.value(node.operand).times(-1) - (ONE if node.mark == "~" else ZERO)
            case tree.Conditional(chosen=Expression()) if not isinstance(node.test.type, Vector):
                return self._choice(self.value(node.test), node.chosen, node.other)
            case tree.Call():
                return self._call(node)
            case tree.BlockLiteral():
                self.trace.has_unseen_reads = True
            case tree.StatementExpression():
                return self.statement_expression(node)
            case tree.Intrinsic(chosen=Expression() as chosen):
                return self.value(chosen)
            case tree.Intrinsic(number=int() as number):
                return Term.of(number)
        parts = [self.value(part) for part in node.children() if isinstance(part, Expression)]
        return algebra.unknown(*parts)

    def _converted(self, value: Term, source: Type, goal: Type) -> Term:
        if goal is types.BOOL and source is not goal:
            return self.algebra.negation(self.algebra.negation(value))
        if not _is_exact(goal):
            return value  # which says no more than whether it varies
        if not _is_exact(source):
            return self.algebra.unknown(value)
        bits = types.bits_of(goal)
        if 0 < bits < min(32, types.bits_of(source)):
            half = Term.of(0 if _is_unsigned(goal) else 1 << bits - 1)
            return self.algebra.binary("&", value + half, Term.of((1 << bits) - 1), True) - half
        return value

    def _chain(self, last: tree.Binary) -> Term:
        """Read `a + b + c`, which may be longer than Python can recurse."""
        chain = [last]
        while isinstance(chain[-1].left, tree.Binary):
            chain.append(chain[-1].left)
        value = self.value(chain[-1].left)
        for node in reversed(chain):
            if node.mark in ("&&", "||") and not isinstance(node.type, Vector):
                test = value if node.mark == "&&" else self.algebra.negation(value)
                if test.constant != 0:
                    value = self.algebra.apply(node.mark, value, self._choice(test, node.right))
                else:
                    value = Term.of(int(node.mark == "||"))
            elif node.mark == ",":
                value = self.value(node.right)
            else:
                value = self._operation(node.mark, node, value, self.value(node.right))
        return value

    def _operation(self, mark: str, node: tree.Pair, left: Term, right: Term) -> Term:
        first, second = node.left.type, node.right.type
        if isinstance(first, Pointer) != isinstance(second, Pointer) and mark in ("+", "-"):
            if isinstance(first, Pointer):
                return self.algebra.binary(mark, left, self._bytes(right, first.target), False)
            assert isinstance(second, Pointer)
            return self.algebra.binary(mark, self._bytes(left, second.target), right, False)
        if not (types.is_integer(first) and types.is_integer(second)):
            return self.algebra.unknown(left, right)
        return self.algebra.binary(mark, left, right, _is_unsigned(first))

    def _bytes(self, number: Term, item: Type) -> Term:
        size = self._size(item)
        return number.times(size) if size else self.algebra.unknown(number)

    def _choice(
        self, test: Term, chosen: Expression | None, other: Expression | None = None
    ) -> Term:
        """Read the operand that the test picks. Without another, the value is the first's."""
        start, ends, values = self.path, [], []
        for condition, operand in ((test, chosen), (self.algebra.negation(test), other)):
            self.path = start.where(condition)
            values.append(self.value(operand) if operand and self.path.is_live else ZERO)
            ends.append(self.path)
        self.path = joined(self.algebra, ends)
        return self.algebra.choice(test, *values) if other else values[0]

    def _address(self, node: Expression) -> Term:
        """The address of an lvalue, in bytes."""
        match node:
            case tree.Parentheses():
                return self._address(node.operand)
            case tree.Name(symbol=Symbol() as variable) if variable.storage.space != "private":
                if variable not in self._memory:
                    kind = "memory" if variable.storage.space == "local" else "unknown"
                    atom = Atom(kind, detail=self._size(variable.type) or 0)
                    self._memory[variable] = Term.of(atom)
                return self._memory[variable]
            case tree.Subscript() if isinstance(node.left.type, Vector):
                return self._address(node.left) + self._bytes(self.value(node.right), node.type)
            case tree.Subscript():
                return self._operation("+", node, self.value(node.left), self.value(node.right))
            case tree.Unary(mark="*"):
                return self.value(node.operand)
            case tree.Member():
                whole = self.value(node.operand) if node.is_arrow else self._address(node.operand)
                return whole + self._offset(node)
            case tree.Name():
                return self.algebra.anything()
        parts = [self.value(part) for part in node.children() if isinstance(part, Expression)]
        return self.algebra.unknown(self.algebra.anything(), *parts)

    def _offset(self, member: tree.Member) -> Term:
        whole = member.operand.type
        whole = whole.target if isinstance(whole, Pointer) else whole
        if isinstance(whole, Vector) and member.lanes:
            return Term.of(min(member.lanes) * whole.element.bits // 8)
        offset = 0
        for field in member.path:
            found = layout.of(whole, self.unit.dialect)
            if not found or not isinstance(whole, types.Record) or not whole.fields:
                return self.algebra.unknown()
            offset += found.offsets[whole.fields.index(field)]
            whole = field.type
        return Term.of(offset)

    def _extent(self, lvalue: Expression) -> int:
        """How many bytes from its address on an lvalue may cover."""
        member = tree.bare(lvalue)
        if isinstance(member, tree.Member) and member.lanes:
            lanes = max(member.lanes) - min(member.lanes) + 1
            return lanes * types.bits_of(member.type) // 8
        return self._size(lvalue.type) or _ANY_SIZE

    def _load(self, node: Node, lvalue: Expression, address: Term) -> Term:
        storage = lvalue.storage or types.PLAIN
        is_own = storage.space in ("private", "generic", "")
        value = self.algebra.anything() if is_own else self.algebra.unknown(address)
        self._access(Place(node, "load"), storage, address, self._extent(lvalue), value)
        return value

    def _access(
        self,
        place: Place,
        storage: Qualifiers,
        address: Term,
        size: int,
        value: Term,
        is_atomic: bool = False,
    ) -> Access | None:
        """Note an access, if it may be to local memory, or to a lock in global memory."""
        if storage.space in ("generic", ""):
            is_local = storage.volatile or memory_of(address) is not None
            self.trace.has_unseen_reads |= not (is_local and self.path.is_live)
        else:
            is_local = storage.space == "local"
        may_be_to_a_lock = storage.space == "global" and (
            storage.volatile or is_atomic or place.before == "store"
        )
        if not (self.path.is_live and (is_local or may_be_to_a_lock)):
            return None
        access = Access(
            place,
            address,
            size,
            is_volatile=storage.volatile,
            is_atomic=is_atomic,
            guard=self.path.guard,
            statements=self.statements,
            loop=self.algebra.loop,
            value=value,
        )
        if is_local:
            self.happen(access)
            self.trace.accesses.append(access)
        else:
            counts = len(self.before_barriers), len(self.trace.accesses)
            self.trace.global_accesses.append(GlobalAccess(access, *counts))
        return access

    def _update(self, node: tree.Assignment | tree.Step) -> Term:
        lvalue = node.left if isinstance(node, tree.Assignment) else node.operand
        value = self.value(node.right) if isinstance(node, tree.Assignment) else ONE
        name = tree.bare(lvalue)
        variable = name.symbol if isinstance(name, tree.Name) else None
        if variable and self.is_followed(variable):
            old = self.path.values.get(variable) or self.algebra.anything()
            self.path.values[variable] = new = self._updated(node, old, value)
        else:
            address = self._address(lvalue)
            old = ZERO if node.mark == "=" else self._load(node, lvalue, address)
            new = self._updated(node, old, value)
            storage = lvalue.storage or types.PLAIN
            self._access(Place(node, "store"), storage, address, self._extent(lvalue), new)
        return old if isinstance(node, tree.Step) and node.is_postfix else new

    def _updated(self, node: tree.Assignment | tree.Step, old: Term, operand: Term) -> Term:
        if node.mark == "=":
            return operand
        if isinstance(node, tree.Assignment):
            new = self._operation(node.mark[:-1], node, old, operand)
        else:
            by = self._bytes(ONE, node.type.target) if isinstance(node.type, Pointer) else ONE
            new = self.algebra.binary(node.mark[0], old, by, False)
        return self._converted(new, types.LONG, node.type)

    def _call(self, call: tree.Call) -> Term:
        algebra, name = self.algebra, built_in_name(call)
        arguments = [self.value(argument) for argument in call.arguments]
        if not name:
            return self.call_of_helper(call, arguments)
        if name in (*BARRIERS, "sub_group_barrier"):
            self.before_barriers.append(self.path.last)
            self.happen(Barrier())
            for loop in nest_of(algebra.loop):
                loop.has_barrier = True
        elif name in FENCES:
            self.happen(Fence())
            for loop in nest_of(algebra.loop):
                loop.has_fence = True
        elif _OF_A_DIMENSION.fullmatch(name) and arguments and arguments[0].constant in (0, 1, 2):
            return self._of_dimension(name, arguments[0].constant or 0)
        elif name == "get_local_linear_id":
            self.trace.asked |= {0, 1, 2}
            x, y, z = map(Term.of, algebra.ids)
            return (z * algebra.sizes[1] + y) * algebra.sizes[0] + x
        elif _ATOMIC.fullmatch(name) and arguments:
            return self._atomic(call, name, arguments)
        elif (match := _VECTOR_ACCESS.fullmatch(name)) and len(arguments) > 1:
            return self._vector_access(call, match[1] == "store", int(match[2] or 1), arguments)
        elif _CONVERSION.fullmatch(name) and len(arguments) == 1:
            return self._converted(arguments[0], call.arguments[0].type, call.type)
        elif types.is_integer(call.type) and (known := self._arithmetic(name, arguments)):
            return known
        elif name in _WITH_A_SECOND_RESULT and arguments:
            self._second_result(call, arguments)
        self.note_pointers(call)
        if differs_by_itself(call):
            return algebra.anything()
        return algebra.unknown(*arguments)

    def _second_result(self, call: tree.Call, arguments: list[Term]) -> None:
        if isinstance(pointer := tree.as_written(call.arguments[-1]).type, Pointer):
            size, value = self._size(pointer.target) or _ANY_SIZE, self.algebra.unknown(*arguments)
            self._access(Place(call, "store"), pointer.qualifiers, arguments[-1], size, value)

    def note_volatile_memory(self, call: tree.Call, arguments: list[Term]) -> None:
        """Note that a helper which is not followed may do anything to volatile local memory."""
        for argument, address in zip(call.arguments, arguments, strict=True):
            pointer = argument.type
            if isinstance(pointer, Pointer) and pointer.qualifiers.volatile:
                place = Place(call, "load" if pointer.qualifiers.const else "store")
                anywhere = address + self.algebra.anything()
                self._access(place, pointer.qualifiers, anywhere, 1, self.algebra.anything())

    def note_pointers(self, call: tree.Call) -> None:
        """Note that a call which is not followed may reach local memory through its arguments."""
        for argument in call.arguments:
            for pointer in types.pointer_levels(argument.type):
                self.trace.has_unseen_reads |= pointer.qualifiers.space not in (
                    "global",
                    "constant",
                )

    def _of_dimension(self, name: str, dimension: int) -> Term:
        if name.endswith("size"):
            return self.algebra.sizes[dimension]
        start = self.algebra.starts[dimension]
        if name == "get_group_id":
            return self.algebra.unknown(start)
        if name == "get_local_id":
            self.trace.asked.add(dimension)
            start = ZERO
        return start + Term.of(self.algebra.ids[dimension])

    def _arithmetic(self, name: str, arguments: list[Term]) -> Term | None:
        match name, arguments:
            case "min" | "max", [left, right]:
                return self.algebra.apply(name, left, right)
            case "clamp", [value, least, greatest]:
                return self.algebra.apply("min", self.algebra.apply("max", value, least), greatest)
            case "mul24", [left, right]:
                return self.algebra.binary("*", left, right, False)
            case "mad24", [left, right, addend]:
                return self.algebra.binary("*", left, right, False) + addend
        return None

    def _atomic(self, call: tree.Call, name: str, arguments: list[Term]) -> Term:
        counts_up = name.endswith("_inc") or ("_add" in name and arguments[1:2] == [ONE])
        is_ticket = counts_up and not self.algebra.varies(arguments[0])
        value = self.algebra.anything("ticket" if is_ticket else "unknown")
        if isinstance(pointer := call.arguments[0].type, Pointer):
            place = Place(call, "load" if _only_reads(name, arguments[1:]) else "store")
            size = self._size(pointer.target) or _ANY_SIZE
            storage = pointer.qualifiers._replace(volatile=False)  # as every atomic's pointer is
            if access := self._access(place, storage, arguments[0], size, value, is_atomic=True):
                access.only_tries = _only_tries(name, arguments[1:])
        return value

    def _vector_access(
        self, call: tree.Call, is_store: bool, width: int, arguments: list[Term]
    ) -> Term:
        value, pointer = self.algebra.anything(), call.arguments[-1].type
        if isinstance(pointer, Pointer) and (item := self._size(pointer.target)):
            before: Literal["load", "store"] = "store" if is_store else "load"
            stride = types.padded(width) if "a_half" in built_in_name(call) else width
            address = arguments[-1] + arguments[-2].times(item * stride)
            self._access(Place(call, before), pointer.qualifiers, address, item * width, value)
        return value


def _only_reads(name: str, operands: list[Term]) -> bool:
    """Whether an atomic changes nothing."""
    adds_nothing = operands[:1] == [ZERO] and re.search("_add|_x?or|_sub", name) is not None
    return adds_nothing or "load" in name


def _only_tries(name: str, operands: list[Term]) -> bool:
    """Whether an atomic sets or clears bits, or tries to put a constant in place of a value."""
    if "compare_exchange" in name:
        return len(operands) > 1 and operands[1].constant is not None
    if _EXCHANGE.fullmatch(name) or re.search("_min|_max", name):
        return "flag" in name or (bool(operands) and operands[0].constant is not None)
    return re.search(r"_(?:or|and)(?:_explicit|_fetch)?$", name) is not None


def _is_in_memory(lvalue: Expression) -> bool:
    return isinstance(lvalue, tree.Name | tree.Subscript | tree.Member | tree.Unary)


def _is_exact(type_: Type) -> bool:
    """Whether a term is the very value of an expression of this type."""
    return types.is_integer(type_) or isinstance(type_, Pointer | Array)


def _is_unsigned(type_: Type) -> bool:
    element = types.element_of(type_)
    return element is not None and element.kind == "unsigned"
