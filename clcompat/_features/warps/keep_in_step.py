"""Has all work-items take each load of shared local memory, and then each store, together."""

from __future__ import annotations

from ..._analysis.target import Target
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..._passes.editing.names import uncover
from .alternatives import with_alternatives_in_rounds
from .events import Place, Trace
from .gather_at_barriers import masked
from .hazards import Hazards
from .idle_lanes import without_idle_lanes
from .lock_step import hazards_of, reliances
from .plain_accesses import drop_volatile
from .separating import Separator
from .work_groups import GroupCalls, whole
from .yielding import with_waits_in_rounds


def keep_in_step(unit: Unit, target: Target) -> Unit:
    found = list(reliances(unit, target.separate))
    if not found:
        return unit
    for function, node, _ in found:
        if not function.is_kernel:
            reason = (
                f"this may rely on lock step, and we cannot tell which work-items call "
                f"{function.name} from another unit. Build them together."
            )
            raise Unsound(unit.token(node), reason)
    changed = with_alternatives_in_rounds(GroupCalls(unit))
    if any(reliance.earlier is None for reliance in found):
        changed = with_waits_in_rounds(changed, target.separate)
    is_in_rounds = changed is not unit
    kernels = {reliance.function.name for reliance in found}
    mended, others = _traced(changed, kernels, target)
    # Another unit may call a helper, and read more of what it stores.
    fewer = changed if target.separate else without_idle_lanes(changed, _traces(mended), others)
    if fewer is not changed:
        changed = whole(fewer)
        mended, others = _traced(changed, kernels, target)
    places: dict[Place, None] = {}
    for hazards in mended:
        if is_in_rounds:
            hazards.take_all_for_suspect()  # since the gotos hide what the indices were
        hazards.add_barriers(places)
    changes = Changes(changed)
    drop_volatile(changes, _traces(mended), others)
    Separator(changes, places).separate()
    uncover(changes, "barrier")
    return masked(GroupCalls(whole(changes.result())), target)


def _traced(unit: Unit, kernels: set[str], target: Target) -> tuple[list[Hazards], list[Trace]]:
    """The hazards of the kernels with these names, and the traces of the others."""
    every = list(hazards_of(unit, target.separate))
    mended = [hazards for hazards in every if hazards.trace.function.name in kernels]
    return mended, [hazards.trace for hazards in every if hazards not in mended]


def _traces(each: list[Hazards]) -> list[Trace]:
    return [hazards.trace for hazards in each]
