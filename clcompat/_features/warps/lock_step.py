"""Where a unit's kernels rely on lock step."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._analysis.calls import CallGraph
from ..._language import types
from ..._language.errors import Unsound
from ..._language.symbols import Symbol
from ..._language.tree import Node
from ..._language.unit import Unit
from .hazards import Hazards
from .traced_expressions import FENCES
from .tracing import TooLong, Tracer
from .waiting import waits

_SCAN = "psc_"  # starts each name in those. They need no warps, and may have a megabyte of text.


class Reliance(NamedTuple):
    """An access that must follow another work-item's."""

    function: Symbol  # the kernel
    node: Node
    earlier: Node | None  # the other access; None if this one waits for it in a loop


def hazards_of(unit: Unit, separate: bool) -> Iterator[Hazards]:
    """Those of each function that the host or another unit may call, if it writes local memory."""
    graph = CallGraph(unit)
    owners = {symbol.owner for symbol in unit.symbols if symbol.owner and _is_local(symbol)}
    if not owners:
        return
    tracer, users = Tracer(graph), set(graph.reaching(owners))
    for function in graph.entries(separate):
        if function not in users or (not function.is_kernel and graph.callers[function]):
            continue
        try:
            trace = tracer.trace(function)
        except (TooLong, RecursionError):
            if unit.words.isdisjoint(("volatile", *FENCES)):
                continue  # only a proof would count, and there is none
            reason = f"{function.name} is too intricate to tell whether it relies on lock step."
            cure = "If its barriers are right, disable the workaround."
            raise Unsound(unit.token(function.mentions[0]), f"{reason} {cure}") from None
        if any(access.is_write for access in trace.accesses):
            yield Hazards(trace)


def _is_local(symbol: Symbol) -> bool:
    """Whether it is local memory or leads there, other than in one of pyopencl's scans."""
    if symbol.kind not in ("variable", "parameter") or symbol.name.startswith(_SCAN):
        return False
    spaces = [pointer.qualifiers.space for pointer in types.pointer_levels(symbol.type)]
    return "local" in (symbol.storage.space, *spaces)


def reliances(unit: Unit, separate: bool) -> Iterator[Reliance]:
    """For each kernel, its waiting loops, and one access for each piece of memory."""
    for hazards in hazards_of(unit, separate):
        function = hazards.trace.function
        waiting = [wait.read for wait in waits(hazards)]
        for read in waiting:
            yield Reliance(function, read.place.node, None)
        for hazard in hazards.suspects:
            if all(hazard.later.memory is not read.memory for read in waiting):
                yield Reliance(function, hazard.later.place.node, hazard.earlier.place.node)
