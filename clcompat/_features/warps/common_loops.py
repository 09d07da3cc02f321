"""Loops whose turns every work-item can count, even one that has left the code around them."""

from __future__ import annotations

import re

from ..._analysis.calls import built_in_name
from ..._analysis.uniformity import Uniformity
from ..._analysis.uses import names_of, use_of
from ..._language import tree, types
from ..._language.symbols import Symbol
from ..._language.tree import Expression, Node
from ..._language.unit import Unit

_NOT_ZERO = re.compile(r"get_(?:(?:enqueued_)?local_size|global_size|num_groups)")
_OF_THE_GROUP = re.compile(
    rf"{_NOT_ZERO.pattern}|get_(?:group_id|global_offset|work_dim)|min|max|mul24|mad24"
)


class CommonLoops:
    """The divergent `for` loops that need no vote in each turn.

    The head of such a loop reads no memory, and only values that the whole group shares. So it
    makes the same turns for those who are off, once they run its `declarations` too.
    """

    def __init__(self, unit: Unit, flow: Uniformity, candidates: list[tree.Loop]) -> None:
        self._unit, self._flow = unit, flow
        self.loops: set[tree.Loop] = set()
        self.declarations: set[Node] = set()
        for loop in candidates:
            if self._runs_to_its_end(loop) and (needed := self._needed_by(loop)) is not None:
                self.loops.add(loop)
                self.declarations |= needed

    def _runs_to_its_end(self, loop: tree.Loop) -> bool:
        labels = self._flow.labels
        return not any(labels.jumps_out_of(loop.body)) and not labels.is_entered(loop.body)

    def _needed_by(self, loop: tree.Loop) -> set[Node] | None:
        """The divergent declarations that the loop's head rests on. None if it is not common."""
        if not (isinstance(loop.first, tree.Declaration) and loop.test and loop.step):
            return None
        counters = {declarator.symbol for declarator in loop.first.declarators}
        for counter in counters:
            if not counter or self._changes_within(counter, loop.body.start):
                return None
        needed: set[Node] = set()
        pending: list[Node] = [loop.first, loop.test, loop.step]
        while pending:
            node = pending.pop()
            match node:
                case tree.Declaration():
                    values = [self._value_of(declarator) for declarator in node.declarators]
                    if not all(values):
                        return None
                    pending += filter(None, values)
                case Expression() if self._is_literal(node):
                    pass
                case tree.Name(symbol=Symbol(owner=Symbol()) as variable):
                    if variable in counters:
                        continue
                    declaration = self._source_of(node, variable)
                    if not declaration:
                        return None
                    if declaration in self._flow.divergent and declaration not in needed:
                        needed.add(declaration)
                        pending.append(declaration)
                case tree.Assignment(left=operand) | tree.Step(operand=operand):
                    name = tree.bare(operand)
                    if not isinstance(name, tree.Name) or name.symbol not in counters:
                        return None
                    pending += node.children()
                case _:
                    if (operands := self._operands(node, loop)) is None:
                        return None
                    pending += operands
        return needed

    def _is_literal(self, node: Expression) -> bool:
        """Whether it is a constant by itself, or at program scope."""
        if isinstance(node, tree.Name) and (not node.symbol or node.symbol.owner):
            return False
        is_leaf = isinstance(node, tree.Name | tree.Constant | tree.SizeOf)
        return is_leaf and self._unit.context.folder.value(node) is not None

    def _value_of(self, declarator: tree.Declarator) -> Expression | None:
        variable = declarator.symbol
        if not variable or variable.storage.space != "private" or variable.storage.volatile:
            return None
        return declarator.initialiser if types.is_integer(declarator.type) else None

    def _changes_within(self, variable: Symbol, start: int) -> bool:
        """Whether the variable may be written anywhere from this position on."""
        for name in names_of(variable):
            use = use_of(self._unit, name)
            if use == "address" or (use == "write" and name.start >= start):
                return True
        return False

    def _source_of(self, name: tree.Name, variable: Symbol) -> Node | None:
        """The declaration of a variable that all can have, with the same value."""
        # A caller hands those who are off no arguments.
        if variable.kind == "parameter" and variable.owner in self._flow.partial:
            return None
        if not variable.declarations or variable.storage.space != "private":
            return None
        declaration = variable.declarations[0][0]
        if declaration not in self._flow.divergent:
            may_differ = self._flow.is_varying(name) or self._changes_within(variable, name.end)
            return None if may_differ else declaration
        block = self._unit.parents[declaration]
        if not isinstance(block, tree.Compound) or self._flow.labels.is_entered(block):
            return None
        if any(isinstance(item, tree.Labelled) for item in block.items):
            return None  # a goto may pass over it
        return None if self._changes_within(variable, 0) else declaration

    def _operands(self, node: Node, loop: tree.Loop) -> list[Expression] | None:
        """Those of an operation that is harmless with any values. None for any other node."""
        match node:
            case tree.Binary(mark="/" | "%"):
                # The test and the step are reached only if someone is on, who has these values.
                is_in_turn = loop.first is not None and node.start >= loop.first.end
                if is_in_turn or self._is_positive(node.right):
                    return [node.left, node.right]
            case tree.Binary():
                return [node.left, node.right]
            case tree.Parentheses() | tree.Implicit() | tree.Cast():
                return [node.operand]
            case tree.Unary(mark="+" | "-" | "~" | "!"):
                return [node.operand]
            case tree.Call() if _OF_THE_GROUP.fullmatch(built_in_name(node)):
                return node.arguments
        return None

    def _is_positive(self, divisor: Expression) -> bool:
        call = tree.bare(divisor)
        if isinstance(call, tree.Call):
            return _NOT_ZERO.fullmatch(built_in_name(call)) is not None
        return (self._unit.context.folder.integer(divisor) or 0) > 0
