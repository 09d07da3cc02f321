"""The detector of fences on which other work-groups may rely."""

from __future__ import annotations

from collections.abc import Iterator

from .._language import tree
from .._language.tree import Node
from .._language.unit import Unit
from .calls import built_in_name
from .flags import flags_of
from .target import Target


def global_fence(unit: Unit, target: Target) -> Iterator[Node]:
    """A mem_fence, unless its flags are known to name only local memory."""
    for call in unit.every(tree.Call):
        if built_in_name(call) == "mem_fence" and call.arguments:
            if any(flag != "CLK_LOCAL_MEM_FENCE" for flag in flags_of(unit, call.arguments[0])):
                yield call
