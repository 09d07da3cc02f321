"""Masking that brings a whole work-group to its barriers and collectives."""

from __future__ import annotations

from ..._analysis import ranges
from ..._analysis.calls import built_in_name
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._passes.editing.lifting import literal
from ..._passes.editing.masking import Masking, is_fixed_text
from ..._passes.editing.regions import Team
from ..._passes.editing.statements import Code, Part, block, declare, enclosed, joined
from .common_loops import CommonLoops
from .work_groups import AGREED, BARRIERS, VOTE, GroupCalls

PREFIX = "clcompat_item_"
ALL_FENCES = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
# Which argument says how many items to copy, or for how many events to wait.
_COUNTS = {"async_work_group_copy": 2, "async_work_group_strided_copy": 2, "wait_group_events": 0}


class GroupMasking(Masking):
    """Those who are off pass every barrier, and add nothing to a collective."""

    def __init__(self, changes: Changes, calls: GroupCalls) -> None:
        team = Team(VOTE, is_work_group=True, prefix=PREFIX)
        self._common: CommonLoops | None = None
        super().__init__(changes, calls.convergent_calls, calls.uniformity, team)
        loops = [
            loop
            for loop in self.unit.every(tree.Loop)
            if loop in self.opened and loop in self.flow.forks
            if not Masking.is_counted(self, loop)
        ]
        self._common = CommonLoops(self.unit, self.flow, loops)

    def is_passed_over(self, statement: Node) -> bool:
        if self._common and statement in self._common.declarations:
            return False
        return super().is_passed_over(statement)

    def is_counted(self, node: tree.Loop) -> bool:
        return self._is_common(node) or super().is_counted(node)

    def _is_common(self, loop: tree.Loop) -> bool:
        return self._common is not None and loop in self._common.loops

    def counted_loop(self, node: tree.Loop) -> None:
        """A common loop gets one vote, since it need not end if nobody would enter it."""
        if self._is_common(node):
            assert node.test
            is_entered = self.fresh("is_entered")
            self.changes.wrap(node.test, f"{is_entered} && (", ")")
            vote = declare("int", is_entered, f"{VOTE}({self.on})")
            self.changes.surround(node, *block(vote, node))
        super().counted_loop(node)

    def condition_of(self, call: tree.Call) -> str:
        """A group in which nobody is on starts no copy, for which it would then have to wait."""
        return f"{VOTE}({self.on})" if built_in_name(call) in _COUNTS else ""

    def argument(self, call: tree.Call, position: int) -> tuple[Code, Part]:
        name, argument = built_in_name(call), call.arguments[position]
        if name in BARRIERS and is_fixed_text(argument):
            return (), argument
        first, value = super().argument(call, position)
        if name in BARRIERS:  # whose arguments must be the same for all
            widest = "memory_scope_device" if position else ALL_FENCES
            return first, enclosed(joined("(void)", value, ",", widest))
        if position == _COUNTS.get(name):  # even a constant one, since the pointers are null
            return first, enclosed(joined(f"{self.on} ?", value, ": 0"))
        if name == "work_group_broadcast" and position:
            if self.unit.context.folder.integer(argument) is not None:
                return first, value
            agreed = self.fresh("value")
            asking = declare("uint", agreed, joined(f"{AGREED}({self.on},", value, ")"))
            return joined(first, asking), agreed
        if name.startswith("work_group_") and not position:
            if identity := _identity(name.rpartition("_")[2], argument.type):
                return first, enclosed(joined(f"{self.on} ?", value, ":", identity))
        return first, value


def _identity(operation: str, type_: types.Type) -> str:
    """The value that changes no result of a collective, or "" if its type is not known."""
    element = types.element_of(type_)
    if not element or operation == "broadcast":
        return ""
    if element.kind == "floating":
        values = {"min": "INFINITY", "max": "-INFINITY", "mul": "1"}
        return f"({element})({values.get(operation, '0')})"
    least, greatest = ranges.of_type(element)
    numbers = {"min": greatest, "max": least, "mul": 1, "all": 1, "and": -1}
    return literal(numbers.get(operation, 0), element)
