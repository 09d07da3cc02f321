"""Has each turn of a folded kernel's innermost loops do the work of several.

A real work-item that plays many has the turns of all of them to make, and llvmpipe gives it no
more than it gives to one. Its compiler ignores `#pragma unroll`.
"""

from __future__ import annotations

import math

from ..._analysis.calls import CallGraph, built_in_name
from ..._analysis.loop_turns import LIMIT, most_turns
from ..._analysis.target import Target
from ..._language import tree
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..._passes.editing import statements as build

_MOST_COPIES = 32
_MOST_TOKENS = 4000  # in all copies together, since llvmpipe is slow to compile a large kernel
_OF_THE_GROUP = ("barrier", "work_group_", "sub_group_", "wait_group_")


def repeat_loop_bodies(unit: Unit, target: Target) -> Unit:
    plays = math.prod(target.fit.plays) if target.fit else 1
    loops = [loop for loop in unit.every(tree.Loop) if _can_be_repeated(loop)]
    if not loops or plays * max(most_turns(CallGraph(unit)).values()) < LIMIT:
        return unit
    tokens = sum(loop.end - loop.start for loop in loops)
    copies = min(plays, _MOST_COPIES, _MOST_TOKENS // tokens)
    if copies < 2:
        return unit
    changes = Changes(unit)
    for loop in loops:
        _repeat(changes, loop, copies)
    return changes.result()


def _can_be_repeated(loop: tree.Loop) -> bool:
    """Whether it is innermost, has no label, and calls nothing that may wait for the group."""
    for part in loop.children():
        for node in tree.walk(part):
            if isinstance(node, tree.Loop | tree.Labelled):
                return False
            if isinstance(node, tree.Jump) and part is not loop.body:
                return False
            if isinstance(node, tree.Call):
                name = built_in_name(node)
                if not name or any(word in name for word in _OF_THE_GROUP):
                    return False
    return True


def _repeat(changes: Changes, loop: tree.Loop, copies: int) -> None:
    """`continue` in any copy leads to the loop's own step and test, and so keeps its meaning."""
    body = build.block(loop.body)
    step = build.evaluate(loop.step) if loop.step else None
    test = None
    if loop.test:
        test = build.if_(build.joined("!", build.enclosed(loop.test)), build.break_())
    changes.replace(loop.body, *build.block(body, *[build.joined(step, test, body)] * (copies - 1)))
