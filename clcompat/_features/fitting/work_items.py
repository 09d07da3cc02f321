"""Has each work-item function answer for the launch that was asked for."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from ..._analysis.calls import CallGraph, built_in_name
from ..._analysis.fit import Fit
from ..._catalogue.library import Library
from ..._language.printer import Changes
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._passes.editing.parameters import Storage, pass_down
from ..._passes.editing.routines import Routines
from ..._passes.editing.statements import declare, if_, joined, return_
from .isolate_kernel import add_parameters, kernel_of, require_group

PLAY, TURN, SIZE = "clcompat_play", "clcompat_turn", "clcompat_size"
SLICE, STRIDE = "clcompat_slice", "clcompat_stride"  # the parameters for spilled local memory
# The routines that folding calls. They get the arguments that all routines take here.
IS_IDLE, OF_FIRST = "clcompat_is_idle", "clcompat_of_first"
FIRST_TURN, NEXT_TURN = "clcompat_first_turn", "clcompat_next_turn"
IS_TURN_LEFT = "clcompat_is_turn_left"

_LIBRARY = Path(__file__).with_name("work_items.cl")
_CONTEXT = [
    Storage([], f"{type_} {name}", name)
    for type_, name in (("uint", PLAY), ("ulong", TURN), ("ulong4", SIZE))
]
_ASKED = re.compile(
    r"get_((?:global|local)_(?:id|size|linear_id)|group_id|num_groups|enqueued_local_size)"
)


def answer_as_asked(unit: Unit, fit: Fit, *, is_folded: bool) -> Unit:
    """The unit with our work-item functions. The kernel's last parameter is the global size."""
    changes, graph, kernel = Changes(unit), CallGraph(unit), kernel_of(unit, fit)
    routines = Routines(Library.read("", [_LIBRARY], {}))
    for name, value in _macros(fit, is_folded, takes_turns(unit)):
        routines.prepare(f"#define CLCOMPAT_{name} {value}")
    # The program has had its warnings. Our constants would draw more, and -Werror would fail.
    routines.add('#pragma clang diagnostic ignored "-Weverything"')
    context = f"{PLAY}, {TURN}, {SIZE}"
    users: dict[Symbol, list[Storage]] = {}
    for function, calls in graph.calls.items():
        for call in calls:
            if routine := _routine_for(built_in_name(call)):
                arguments = [joined(",", argument) for argument in call.arguments]
                changes.replace(
                    call, *joined(routines.require(routine), "(", context, *arguments, ")")
                )
                users[function] = _CONTEXT
    pass_down(changes, graph, users, separate=False)
    start = joined(declare("uint", PLAY, "0"), declare("ulong", TURN, "0"))
    if takes_turns(unit):
        start = joined(start, f"{SLICE} += {STRIDE} * get_group_id(0);")
    if fit.has_idle_work_items and not is_folded:
        start = joined(start, if_(f"{routines.require(IS_IDLE)}({context})", return_(None)))
    body = unit.definitions[kernel].body
    assert body
    if body.items:
        changes.lead(body.items[0], *start)
    add_parameters(changes, kernel, f"ulong4 {SIZE}")
    require_group(changes, kernel, fit.real)
    return routines.put_before(changes.result())


def takes_turns(unit: Unit) -> bool:
    """Whether each real group runs several groups, which then share one slice of scratch."""
    return SLICE in unit.words


def is_work_item_function(name: str) -> bool:
    return bool(_ASKED.fullmatch(name)) or name in ("get_global_offset", "get_work_dim")


def _routine_for(name: str) -> str:
    if asked := _ASKED.fullmatch(name):
        return f"clcompat_asked_{asked[1]}"
    return name if name in (IS_IDLE, OF_FIRST, FIRST_TURN, NEXT_TURN, IS_TURN_LEFT) else ""


def _macros(fit: Fit, is_folded: bool, has_turns: bool) -> Iterator[tuple[str, int]]:
    yield "IS_FOLDED", int(is_folded)
    yield "IS_UNEVEN", int(fit.is_uneven)
    yield "TAKES_TURNS", int(has_turns)
    for dimension in range(3):
        yield f"ASKED_{dimension}", fit.asked[dimension]
        yield f"REAL_{dimension}", fit.real[dimension]
        yield f"PLAYS_{dimension}", fit.plays[dimension]
        yield f"PLAYS_BELOW_{dimension}", math.prod(fit.plays[:dimension])
