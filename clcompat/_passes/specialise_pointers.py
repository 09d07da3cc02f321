"""Gives each pointer an address space, with a copy of a function for each way it is called."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from .._analysis import spaces
from .._analysis.calls import CallGraph
from .._analysis.spaces import Inference, Levels, Space, Summary
from .._analysis.target import Target
from .._analysis.uses import use_of
from .._language import keywords, tree, types
from .._language.constants import is_const
from .._language.errors import Unsound
from .._language.printer import Changes, Piece
from .._language.symbols import Symbol
from .._language.tree import Declaration, Declarator, Expression
from .._language.unit import Unit
from .editing.choices import settle_choices
from .editing.declarations import Declarations, code_of, private_name
from .editing.names import keep_own_name

_Chosen = tuple[tuple[str, ...], ...]  # the spaces of a result and of each parameter
_MOST_COPIES = 4096
NEEDS_GLOBAL = (
    "this call needs __global memory, and is given a variable that must become __constant. "
    "Pass that in a buffer."
)


@dataclass(eq=False)
class _Copy:
    function: Symbol
    chosen: _Chosen
    bound: dict[Space, str]
    callees: dict[tree.Call, _Copy] = field(default_factory=dict)
    name: str = ""

    def spaces_of(self, levels: Levels) -> tuple[str, ...]:
        return _resolved(levels, self.bound)


def _resolved(levels: Levels, bound: dict[Space, str]) -> tuple[str, ...]:
    roots = [space.root for space in levels]
    return tuple(space.name or bound.get(space) or space.fallback or "private" for space in roots)


def specialise_pointers(unit: Unit, target: Target) -> Unit:
    try:
        return specialised(unit, target)
    except Unsound:
        # Older compilers could not tell a pointer that says __private from one that names no space.
        with suppress(Unsound):
            return specialised(unit, target, loose="private")
        raise


def specialised(
    unit: Unit, target: Target, *, guards_constants: bool = False, loose: str = ""
) -> Unit:
    """The unit after the pass. With `guards_constants`, a write to __constant is Unsound."""
    graph = CallGraph(unit)
    entries = graph.entries(target.separate)
    inference = Inference(unit, graph.reached_from(entries), loose=loose, separate=target.separate)
    copies = _copies(unit, inference, entries, graph)
    unsettled: Sequence[str] = spaces.OPEN
    if guards_constants:
        unsettled = (*spaces.OPEN, "constant")
        for function, own in copies.items():
            _check_constants(unit, inference.summaries[function], own)
    return _Writer(unit, target, inference, copies).write(graph, unsettled)


def _check_constants(unit: Unit, summary: Summary, copies: Sequence[_Copy]) -> None:
    for copy in copies:
        for space, node in summary.exposed:
            if copy.spaces_of([space]) == ("constant",):
                reason = "a variable that must become __constant may be written through this."
                raise Unsound(unit.token(node), f"{reason} Pass it in a buffer.")


def _copies(
    unit: Unit, inference: Inference, entries: Sequence[Symbol], graph: CallGraph
) -> dict[Symbol, list[_Copy]]:
    made: dict[tuple[Symbol, _Chosen], _Copy] = {}
    pending: list[_Copy] = []

    def copy_for(function: Symbol, chosen: _Chosen) -> _Copy:
        if (function, chosen) not in made:
            if len(made) > _MOST_COPIES + len(inference.summaries):
                reason = "its pointers need too many copies of it. Give some an address space."
                raise Unsound(unit.token(function.mentions[0]), reason)
            bound: dict[Space, str] = {}
            for levels, names in zip(inference.summaries[function].signature, chosen, strict=True):
                bound |= {space.root: name for space, name in zip(levels, names, strict=True)}
            made[function, chosen] = _Copy(function, chosen, bound)
            pending.append(made[function, chosen])
        return made[function, chosen]

    for entry in entries:
        copy_for(
            entry, tuple(_resolved(levels, {}) for levels in inference.summaries[entry].signature)
        )
    for copy in pending:
        for call, signature in inference.summaries[copy.function].calls.items():
            assert isinstance(call.function, Symbol)
            copy.callees[call] = copy_for(call.function, tuple(map(copy.spaces_of, signature)))
    copies: dict[Symbol, list[_Copy]] = defaultdict(list)
    for copy in made.values():
        copies[copy.function].append(copy)
    return copies


class _Writer:
    def __init__(
        self, unit: Unit, target: Target, inference: Inference, copies: dict[Symbol, list[_Copy]]
    ) -> None:
        self._unit, self._target, self._inference, self._copies = unit, target, inference, copies
        self._changes = Changes(unit)
        self._outer = Declarations(self._changes)

    def write(self, graph: CallGraph, unsettled: Sequence[str]) -> Unit:
        for copies in self._copies.values():
            for copy in copies:
                copy.name = self._name(copy, len(copies))
        self._drop_unreached(graph, unsettled)
        self._qualify(self._outer, self._inference.outside, {})
        self._unqualify(
            self._changes, [item for item in self._unit.root.items if item not in self._bodies]
        )
        for function, copies in self._copies.items():
            self._write_prototypes(function, copies)
            if definition := self._unit.definitions.get(function):
                printed = [self._printed(definition, copy) for copy in copies]
                self._changes.replace(definition, *printed)
        self._outer.finish()
        result = self._changes.result()
        texts = [[token.text for token in unit.tokens] for unit in (self._unit, result)]
        return self._unit if texts[0] == texts[1] else result

    @cached_property
    def _bodies(self) -> set[tree.Node]:
        return set(self._unit.definitions.values())

    def _name(self, copy: _Copy, count: int) -> str:
        """A copy's name. The one that needs no generic pointers keeps the function's."""
        function = copy.function
        head = function.definition or function.declarations[0]
        written = [spaces.levels_of(declarator) for _, declarator in spaces.signature_of(*head)]
        plain = tuple(
            tuple(
                "private" if pointer.qualifiers.space in spaces.OPEN else pointer.qualifiers.space
                for pointer in levels
            )
            for levels in written
        )
        is_known_outside = function.is_kernel or (
            self._target.separate and "static" not in function.words
        )
        may_collide = "overloadable" in function.words and any(written) and not is_known_outside
        if copy.chosen == plain and not may_collide:
            return function.name
        statics = self._statics.get(function)
        if statics and count > 1:
            reason = f"{function.name} needs a copy for each address space, and they cannot share"
            raise Unsound(self._unit.token(statics[0].mentions[0]), f"{reason} this. Move it out.")
        code = code_of([space for levels in copy.chosen for space in levels])
        return private_name(self._unit, head[1], function.name, code)

    @cached_property
    def _statics(self) -> dict[Symbol, list[Symbol]]:
        """The variables of each function of which there must be only one."""
        found = defaultdict(list)
        for symbol in self._unit.symbols:
            if symbol.owner and symbol.lives_forever and not is_const(symbol):
                found[symbol.owner].append(symbol)
        return found

    def _drop_unreached(self, graph: CallGraph, unsettled: Sequence[str]) -> None:
        """Remove unused functions with pointers, since no call tells their spaces."""
        unreached = [function for function in graph.calls if function not in self._copies]
        with_pointers = [
            function
            for function in unreached
            if any(
                level.qualifiers.space in unsettled
                for node in tree.walk(self._unit.definitions[function])
                for level in _pointers_in(node)
            )
        ]
        renamed = [
            function
            for function, copies in self._copies.items()
            if all(copy.name != function.name for copy in copies)
        ]
        for function in graph.reaching([*with_pointers, *renamed]):
            if function not in self._copies:
                remove_definition(self._changes, self._unit.definitions[function])

    def _unqualify(self, changes: Changes, roots: Sequence[tree.Node]) -> None:
        """Remove `__generic`, also from typedefs and prototypes that nothing uses any more."""
        for node in (node for root in roots for node in tree.walk(root)):
            if isinstance(node, tree.Specifiers | tree.Star):
                for part in node.parts:
                    if isinstance(part, tree.Word) and keywords.SPACES.get(part.text) == "generic":
                        changes.remove(part)

    def _qualify(
        self, declarations: Declarations, summary: Summary, bound: dict[Space, str]
    ) -> None:
        for declarator, (declaration, levels) in summary.written.items():
            _respell(declarations, declaration, declarator, _resolved(levels, bound))

    def _write_head(
        self, declarations: Declarations, declaration: Declaration, head: Declarator, copy: _Copy
    ) -> None:
        for (whole, part), chosen in zip(
            spaces.signature_of(declaration, head), copy.chosen, strict=False
        ):
            is_new = part is head and self._target.separate and copy.name != copy.function.name
            hidden = is_new and self._target.has_static and "static" not in copy.function.words
            _respell(declarations, whole, part, chosen, ["static"] if hidden else [])
        if head.name:
            declarations.changes.rename(head.name, copy.name)

    def _write_prototypes(self, function: Symbol, copies: list[_Copy]) -> None:
        """Declare each copy, before the item of the program that declares the function."""
        for declaration, head in function.declarations:
            if declaration.body or not any(any(copy.chosen) for copy in copies):
                continue
            *_, item, _ = [declaration, *self._unit.above(declaration)]
            # A function's typedef has no place for the spaces of one copy.
            whole, part = declaration, head
            if not head.parameters and function.definition:
                whole, part = function.definition
            for copy in copies:
                declarations = Declarations(Changes(self._unit), self._outer)
                self._write_head(declarations, whole, part, copy)
                for other in whole.declarators:
                    if other is not part:
                        declarations.take(whole, other)
                if whole.body:
                    declarations.changes.replace(whole.body, ";")
                declarations.finish()
                self._changes.before(item, declarations.changes.printed(whole))
            if item is declaration:
                self._outer.take(declaration, head)

    def _printed(self, definition: Declaration, copy: _Copy) -> Piece:
        """The definition of one copy."""
        changes = Changes(self._unit)
        declarations = Declarations(changes, self._outer)
        summary = self._inference.summaries[copy.function]
        self._unqualify(changes, [definition])
        self._write_head(declarations, definition, definition.declarators[0], copy)
        self._qualify(declarations, summary, copy.bound)
        settle_choices(changes, definition)
        if (tagged := _defined_in_result(definition)) and tagged.tag:
            if copy is not self._copies[copy.function][0]:
                changes.replace(tagged, tagged.keyword, tagged.tag)
        if copy.name != copy.function.name:
            keep_own_name(changes, copy.function)
        for node in tree.walk(definition):
            if isinstance(node, Declaration) and not node.body:
                for head in node.declarators:  # a prototype that now stands before the function
                    if head.symbol in self._copies and any(self._copies[head.symbol][0].chosen):
                        declarations.take(node, head)
            elif isinstance(node, tree.CompoundLiteral) and _lacks_space(self._unit, node):
                changes.before(node.to, "__private")
        for call, callee in copy.callees.items():
            if call.name:
                changes.rename(call.name, callee.name)
        for node, levels in summary.questions.items():
            _answer(changes, node, copy.spaces_of(levels))
        declarations.finish()
        return changes.printed(definition)


def _lacks_space(unit: Unit, literal: tree.CompoundLiteral) -> bool:
    """Whether a literal's address is taken. clang gives it no space, so it is generic."""
    is_plain = not literal.to.specifiers.qualifiers.space and not types.pointer_levels(literal.type)
    return is_plain and use_of(unit, literal) == "address"


def remove_definition(changes: Changes, function: Declaration) -> None:
    """Remove a function, and keep any type that its head defines."""
    if kept := _defined_in_result(function):
        changes.replace(function, kept, ";")
    else:
        changes.remove(function)


def _defined_in_result(function: Declaration) -> tree.Tagged | None:
    """A type that its head defines, and that the program must have exactly once."""
    tagged = function.specifiers.part(tree.Tagged)
    return tagged if tagged and tagged.members is not None else None


def _pointers_in(node: tree.Node) -> list[types.Pointer]:
    match node:
        case Declarator():
            return spaces.levels_of(node)
        case tree.Call(function=Symbol(type=types.Function(parameters=parameters))):
            return [
                level for type_ in (node.type, *parameters) for level in types.pointer_levels(type_)
            ]
        case tree.Member() | tree.Implicit() | tree.Unary(mark="&"):
            return types.pointer_levels(node.type)
    return []


def _respell(
    declarations: Declarations,
    declaration: Declaration,
    declarator: Declarator,
    chosen: Sequence[str],
    adding: Sequence[str] = (),
) -> None:
    written = [level.qualifiers.space for level in spaces.levels_of(declarator)]
    wanted = [None if new == old else new for new, old in zip(chosen, written, strict=False)]
    # A parameter's array has no star, and so no place for a space of its own.
    is_decayed = (
        len(written) > len(types.pointer_levels(declarator.type)) and not declarator.parameters
    )
    given = declaration.specifiers
    if given.part(tree.TypeOf) or given.words("__auto_type"):  # the rest follows the expression
        stars = sum(isinstance(part, tree.Star) for part in declarator.derivations)
        wanted = wanted[: stars + 1 if is_decayed else stars]
    if any(wanted) or adding:
        spelled = wanted if is_decayed else [None, *wanted]
        without = ["extern"] if adding else []
        declarations.respell(declaration, declarator, spelled, adding=adding, without=without)


def _answer(changes: Changes, node: Expression, chosen: Sequence[str]) -> None:
    """Work out what depends on a pointer's space, which is now known."""
    match node:
        case tree.Binary(left=left, right=right) if chosen[0] != chosen[1]:
            # Pointers into two spaces are equal only if both are null.
            negation = "!" if node.mark == "!=" else ""
            changes.replace(node, f"({negation}(!(", left, ") & !(", right, ")))")
        case tree.Call(arguments=[pointer], name=tree.Name(text="get_fence")):
            flag = dict.fromkeys(("global", "constant"), "CLK_GLOBAL_MEM_FENCE")
            flag["local"] = "CLK_LOCAL_MEM_FENCE"
            changes.replace(node, "((void)(", pointer, f"), (uint){flag.get(chosen[0], 0)})")
        case tree.Call(arguments=[pointer], type=types.Pointer() as result):
            if result.qualifiers.space == chosen[0]:
                changes.replace(node, "(", pointer, ")")
            elif (result.qualifiers.space, chosen[0]) == ("global", "constant"):
                raise Unsound(changes.unit.token(node), NEEDS_GLOBAL)
            else:
                null = f"(__{result.qualifiers.space} {_spelled(changes, node, result)})0"
                changes.replace(node, "((void)(", pointer, f"), {null})")


def _spelled(changes: Changes, node: Expression, pointer: types.Pointer) -> str:
    """The type of a null result, without its space."""
    target = pointer.target
    if types.element_of(target) or isinstance(target, types.Atomic) or target == types.VOID:
        return f"{types.element_of(target) if isinstance(target, types.Enumeration) else target} *"
    unit = changes.unit
    names = [
        symbol.name
        for symbol in unit.symbols
        if symbol.kind == "typedef" and symbol.type == target and not symbol.owner
    ]
    if isinstance(target, types.Record) and target.tag:
        names.append(str(target))
    if not names:
        raise Unsound(unit.token(node), "cast this function's argument to `void *`.")
    return f"{names[0]} *"
