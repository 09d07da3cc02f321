"""Whether the ways to a kernel's barriers are more than a nest of loops."""

from __future__ import annotations

from ..._analysis.jumps import Labels
from ..._analysis.uniformity import conditional_operands
from ..._language import tree
from ..._language.unit import Unit
from ..._passes.editing.masked_expressions import holders
from ..warps.work_groups import GroupCalls


def has_tangled_barriers(unit: Unit) -> bool:
    """Whether a barrier stands under a condition, or a jump leads past one or out of its loop."""
    opened, labels = holders(unit, GroupCalls(unit).convergent_calls), Labels(unit)
    for node in opened:
        match node:
            case tree.Loop():
                is_tangled = any(labels.jumps_out_of(node.body))
            case tree.Compound():
                last = max(at for at, item in enumerate(node.items) if item in opened)
                earlier = [item for item in node.items[:last] if any(labels.jumps_out_of(item))]
                is_tangled = bool(earlier) or any(
                    isinstance(item, tree.Labelled) for item in node.items[: last + 1]
                )
            case tree.If() | tree.Switch():
                is_tangled = unit.context.folder.value(node.test) is None
            case _:
                _, skipped = conditional_operands(node) or (None, [])
                is_tangled = not opened.isdisjoint(skipped)
        if is_tangled:
            return True
    return False
