"""What the parts of the lowering share."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.tree import Node
from ..._language.unit import Unit
from .formats import Formats
from .lanewise import Lanewise
from .large_kernels import CalledOperations


@dataclass
class Rewriter:
    unit: Unit
    changes: Changes
    formats: Formats
    routines: Lanewise
    called: CalledOperations
    separate: bool  # other units may call and define its functions
    refusals: list[Unsound] = field(default_factory=list)
    unresolved: set[str] = field(default_factory=set)  # built-ins that a polyfill may supply

    def refuse(self, node: Node, reason: str) -> None:
        self.refusals.append(Unsound(self.unit.token(node), reason))

    def _is_unresolved(self, call: tree.Call) -> bool:
        """Whether a call on an emulated type has no function, and so is refused by itself."""
        given = [argument.type for argument in call.arguments]
        is_open = not call.function and not isinstance(call.callee.type, types.Block)
        return is_open and types.UNKNOWN not in given and any(map(self.formats.of, given))

    def refuse_untyped(self, node: Node) -> None:
        if any(
            isinstance(inner, tree.Call) and self._is_unresolved(inner) for inner in tree.walk(node)
        ):
            return
        names = " or ".join(sorted(scalar.name for scalar in self.formats.emulated))
        self.refuse(
            node,
            f"we cannot tell the type of this, and it meets an emulated {names}. "
            "Assign it to a variable of its own type first.",
        )
