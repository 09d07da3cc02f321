"""Has all work-items take each load of shared local memory, and then each store, together."""

from __future__ import annotations

from ..._analysis.target import Target
from ..._language.errors import Unsound
from ..._language.printer import Changes
from ..._language.unit import Unit
from ..._passes.editing.names import uncover
from .alternatives import with_alternatives_in_rounds
from .events import Place
from .gather_at_barriers import masked
from .lock_step import hazards_of, reliances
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
    kernels = {reliance.function.name for reliance in found}
    places: dict[Place, None] = {}
    for hazards in hazards_of(changed, target.separate):
        if changed is not unit and hazards.trace.function.name in kernels:
            hazards.take_all_for_suspect()  # since its gotos hide what the indices were
        hazards.add_barriers(places)
    changes = Changes(changed)
    Separator(changes, places).separate()
    uncover(changes, "barrier")
    return masked(GroupCalls(whole(changes.result())), target)
