"""Steers which functions of a large kernel Mesa inlines for llvmpipe.

By itself it inlines every call that ends a block, whatever the callee's size, so nested helpers
multiply. And it keeps nearly every other function, though each costs it a walk of the whole kernel.
"""

from __future__ import annotations

from ..._analysis.calls import CallGraph, callees_of
from ..._analysis.evaluation import is_discarded
from ..._language import tree, types
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._passes.editing.routines import Routines

_MOST_TOKENS = 120  # of a function that is inlined, with those that are inlined into it


def steer_calls(changes: Changes, routines: Routines, large: list[Symbol], separate: bool) -> None:
    """Inline the small functions that these large ones reach, and keep their other calls."""
    unit, graph = changes.unit, CallGraph(changes.unit)
    reached = [function for function in graph.reached_from(large) if function in graph.calls]
    inlined = _small_functions(graph, reached)
    for function in inlined:
        is_plain = function.words.isdisjoint(("static", "inline", "extern"))
        attributes = "__always_inline__"
        if is_plain and len(function.declarations) == 1 and not separate:
            attributes += ", __internal_linkage__"  # so that no copy is left for Mesa to read
        changes.lead(unit.definitions[function].specifiers, f"__attribute__(({attributes}))")
    kept = {function for function in reached if function not in inlined}
    calls = [
        call for function in reached for call in graph.calls[function] if call.function in kept
    ]
    for call in calls:
        if call.type == types.VOID or is_discarded(unit, call):
            changes.wrap(call, "(", f", {routines.require('clcompat_f64_nothing')}())")


def _small_functions(graph: CallGraph, functions: list[Symbol]) -> dict[Symbol, int]:
    """The size of each that is worth inlining. One with an attribute is left as it is meant."""
    sizes: dict[Symbol, int] = {}
    for function in functions:
        body = graph.unit.definitions[function].body
        if body and not function.is_kernel and not _has_attribute(function):
            callees = [callee for call in graph.calls[function] for callee in callees_of(call)]
            size = body.end - body.start
            size += sum(sizes.get(callee, 0) for callee in callees)
            if size <= _MOST_TOKENS:
                sizes[function] = size
    return sizes


def _has_attribute(function: Symbol) -> bool:
    return any(
        isinstance(node, tree.Attribute)
        for declaration, declarator in function.declarations
        for node in (*tree.walk(declaration.specifiers), *tree.walk(declarator))
    )
