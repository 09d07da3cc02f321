"""Makes llvmpipe keep a kernel's private memory across its barriers.

A kernel with a barrier is a coroutine there, whose frame holds what the kernel itself uses after
one. If only its callees use private memory then, that memory is on a stack that is already gone.
"""

from __future__ import annotations

from .._analysis.calls import CallGraph, callees_of
from .._analysis.evaluation import is_discarded
from .._analysis.target import Target
from .._language import tree, types
from .._language.printer import Changes
from .._language.unit import Unit
from .inline_group_calls import BARRIER, MAY_HAVE_BARRIER, calling

# It never runs. The fence keeps the array from being optimised away.
_USE_AFTER_A_BARRIER = """
if (get_work_dim() > 3) {
    int clcompat_kept[2];
    barrier(CLK_LOCAL_MEM_FENCE);
    clcompat_kept[get_local_id(0) & 1] = 0;
    if (clcompat_kept[get_local_id(1) & 1]) mem_fence(CLK_GLOBAL_MEM_FENCE);
}
"""


def keep_private_memory(unit: Unit, target: Target) -> Unit:
    changes, graph = Changes(unit), CallGraph(unit)
    with_barriers = set(graph.reaching(calling(graph, MAY_HAVE_BARRIER)))
    inlined = set(calling(graph, BARRIER))
    for kernel, definition in unit.definitions.items():
        if kernel.is_kernel and kernel in with_barriers and definition.body:
            reached = graph.reached_from([kernel])
            calls = [call for function in reached for call in graph.calls.get(function, ())]
            kept = [call for call in calls if set(callees_of(call)) - inlined]
            if not all(_is_result_read(unit, call) for call in kept):
                changes.lead(definition.body.items[0], " ".join(_USE_AFTER_A_BARRIER.split()))
    return changes.result()


def _is_result_read(unit: Unit, call: tree.Call) -> bool:
    """A result comes back through private memory, so to read it is such a use."""
    if call.type == types.VOID or is_discarded(unit, call):
        return False
    holder = next(node for node in unit.above(call) if not isinstance(node, tree.Implicit))
    if isinstance(holder, tree.Declarator) and holder.symbol:
        return len(holder.symbol.mentions) > 1
    return True
