"""Makes a kernel run the groups that were asked for, in real groups of another shape."""

from __future__ import annotations

import re

from ..._analysis.calls import built_in_name
from ..._analysis.fit import Fit
from ..._analysis.target import Target
from ..._engine.parsing import whole
from ..._language import tree, types
from ..._language.errors import Unsound
from ..._language.unit import Unit
from ..._passes.drop_const_members import drop_const_members
from ..._passes.pointer_parameters import array_parameters, as_pointers
from ..warps.work_groups import BARRIERS
from .copies import copy_by_loops
from .folding import fold
from .inlining import inline_barriers
from .isolate_kernel import kernel_of, only_reached
from .tangles import has_tangled_barriers
from .work_items import answer_as_asked, takes_turns

_SHARING = re.compile(r"barrier|work_group_barrier|async_work_group_.*|wait_group_events")
# These go by the real group, and we have nothing to put in their place.
_OF_THE_REAL_GROUP = re.compile(
    r"work_group_.*|.*sub_group.*|enqueue_kernel|__builtin_(?:amdgcn|ptx)_.*|__nvvm_.*|amd_.*lane.*"
)
_ASSEMBLY_OF_THE_GROUP = re.compile(
    r"%(?:n?tid|n?ctaid|lane|warp)|\bbar(?:rier)?\.|\b(?:shfl|vote|match|redux|activemask|w?mma)\b"
    r"|\.shared|\bds_|s_barrier|dpp|(?:read|write|perm)(?:first)?lane|mbcnt"
)


def fit_groups(unit: Unit, target: Target) -> Unit:
    if not (fit := target.fit):
        return unit
    unit = only_reached(unit, fit)
    _check_calls(unit)
    if not is_folded(unit):
        return answer_as_asked(unit, fit, is_folded=False)
    fit = as_folded(unit, fit)
    unit = whole(copy_by_loops(unit))
    unit = whole(as_pointers(unit, array_parameters(unit)))
    unit = whole(inline_barriers(unit, kernel_of(unit, fit), opens_loops=not fit.is_uneven))
    unit = whole(fold(whole(only_reached(unit, fit)), fit))
    return answer_as_asked(whole(drop_const_members(unit, target)), fit, is_folded=True)


def as_folded(unit: Unit, fit: Fit) -> Fit:
    """The fit with the real group that a folded kernel gets. A group of one needs no barriers."""
    if fit.avoids_tangled_barriers and has_tangled_barriers(unit):
        return fit._replace(real=(1, 1, 1))
    return fit


def is_folded(unit: Unit) -> bool:
    """Whether the work-items of a group share anything, so that one real group must run them all.

    The unit must hold only what the kernel reaches.
    """
    has_local = any(
        symbol.owner and (symbol.storage.space == "local" or _points_to_local(symbol.type))
        for symbol in unit.symbols
        if symbol.kind in ("variable", "parameter") and symbol.owner in unit.definitions
    )
    has_barrier = any(_SHARING.fullmatch(built_in_name(call)) for call in unit.every(tree.Call))
    return has_local or has_barrier or takes_turns(unit)


def _points_to_local(type_: types.Type) -> bool:
    return any(level.qualifiers.space == "local" for level in types.pointer_levels(type_))


def _check_calls(unit: Unit) -> None:
    for call in unit.every(tree.Call):
        name = built_in_name(call)
        if name not in BARRIERS and _OF_THE_REAL_GROUP.fullmatch(name):
            raise Unsound(unit.token(call), f"{name} would see the device's groups.")
    for statement in unit.every(tree.Asm):
        text = " ".join(token.text for token in unit.tokens_of(statement) if token.text[0] == '"')
        if _ASSEMBLY_OF_THE_GROUP.search(text):
            raise Unsound(unit.token(statement), "this assembly would see the device's groups.")
    for block in unit.every(tree.BlockLiteral):
        raise Unsound(unit.token(block), "write this block as a function.")
