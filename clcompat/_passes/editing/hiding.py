"""Keeping an optimiser from knowing where a value comes from."""

from __future__ import annotations

from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.types import VOID, Pointer
from .initialisers import is_run
from .names import uncover

ZERO = "(get_work_dim() >> 2)"  # an unsigned zero that no compiler can know for one


def can_hide(changes: Changes, node: tree.Node) -> bool:
    """Whether the node is computed as the kernel runs, so that a call may stand in it."""
    unit = changes.unit
    for holder in unit.above(node):
        if isinstance(holder, tree.Dimension | tree.Enumerator | tree.Attribute | tree.SizeOf):
            return False
        if isinstance(holder, tree.Labelled) and node.end <= holder.statement.start:
            return False
        if isinstance(holder, tree.Declaration) and holder.body:
            return is_run(unit, node)
    return False


def hide_bits(changes: Changes, node: tree.Expression) -> None:
    """Add ZERO to the bits of a number or a vector. A `^` could cancel with one nearby."""
    lane, width = types.element_of(node.type), types.width_of(node.type)
    if lane and width in (1, *types.WIDTHS):
        word = types.UNSIGNED[lane.bits]
        whole, bits = types.vector(lane, width), types.vector(word, width)
        changes.wrap(node, f"as_{whole}(({bits})(as_{bits}(({whole})(", f")) + ({word}){ZERO}))")


def convert_through_integer(changes: Changes, node: tree.Cast | tree.Implicit) -> None:
    """Have a conversion of an address start from its integer."""
    opening, closing = "((size_t)(", f") + {ZERO})"
    if isinstance(node.type, Pointer) and isinstance(node.operand.type, Pointer):
        # An integer must come back in the address space that it left.
        untyped = Pointer(VOID, node.operand.type.qualifiers)
        opening, closing = f"(({untyped}){opening}", f"{closing})"
    changes.wrap(node.operand, opening, closing)


def through_integer(changes: Changes, node: tree.Expression) -> None:
    """Make the same pointer from its integer."""
    as_written = changes.unit.tokens_of(node)
    changes.surround(node, "((__typeof__((", as_written, ") + 0))((size_t)(", node, f") + {ZERO}))")


def finish(changes: Changes) -> None:
    """Make sure that ZERO calls the built-in, and nothing of the user's."""
    if changes.are_made:
        uncover(changes, "get_work_dim")
