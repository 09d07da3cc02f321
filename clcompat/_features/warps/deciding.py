"""Decides whether a program leans on the habits of warps, and says where."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..._adjustments.supplying import supplied
from ..._analysis.target import Target
from ..._engine import parsing, reading
from ..._engine.actions import recorded
from ..._engine.draft import Draft, Job
from ..._engine.pipeline import Detector, Transform
from ..._language.errors import TooLarge, Unreadable
from ..._language.tree import Node
from ..._language.unit import Unit
from .gather_at_barriers import gather_at_barriers
from .keep_in_step import keep_in_step
from .lift_barriers import branches_left_by_some, lift_barriers
from .lock_step import reliances
from .work_groups import GroupCalls, is_group_name

DIVERGENT_BARRIER = "divergent-barrier"


def decide_barriers(draft: Draft, job: Job) -> Draft:
    return _where_found(draft, job, _divergent_calls, gather_at_barriers)


def _divergent_calls(unit: Unit, target: Target) -> Iterable[Node]:
    return GroupCalls(unit).divergent(target.separate)


def decide_lifting(draft: Draft, job: Job) -> Draft:
    """A variant has no need of it, since one with such a branch runs as a single work-item."""
    fit = draft.given.request.fit
    if fit and fit.real != fit.asked:
        return draft
    place = parsing.detected_as_written(draft, Detector(job.id, branches_left_by_some))
    if not place:
        return draft
    lifted = supplied(parsing.with_pass(draft, job, lift_barriers), job, gather_at_barriers)
    return recorded(lifted, job, f"at {place}", is_done=False)


def exports_barriers(draft: Draft) -> bool:
    """Whether a barrier of this unit may be divergent in a way that only its link can show."""
    catalogue = draft.given.catalogue
    workaround = catalogue.known.get(DIVERGENT_BARRIER)
    if not draft.given.request.separate or not workaround or workaround not in catalogue.active:
        return False
    if not catalogue.rule_for(workaround, draft.given.profiles):
        return False
    if not any(map(is_group_name, reading.usage(draft).words)):
        return False
    try:
        users = GroupCalls(parsing.whole(parsing.written(draft))).users
    except (Unreadable, TooLarge):
        return False
    return any(not function.is_kernel and "static" not in function.words for function in users)


def decide_lock_step(draft: Draft, job: Job) -> Draft:
    return _where_found(draft, job, _reliant_accesses, keep_in_step)


def _reliant_accesses(unit: Unit, target: Target) -> Iterable[Node]:
    return (reliance.node for reliance in reliances(unit, target.separate))


def as_written(draft: Draft) -> Draft:
    """The draft without these passes, for a tool that is to find the races which they end.

    One that is forced stays, since a fitted launch cannot do without it.
    """
    catalogue = draft.given.catalogue
    kept = [
        step
        for step in draft.journal
        if not step.call
        or step.call.transform not in (keep_in_step, gather_at_barriers)
        or catalogue.forces(catalogue.known[step.id])
    ]
    return draft if len(kept) == len(draft.journal) else Draft(draft.given, tuple(kept))


def _where_found(
    draft: Draft, job: Job, find: Callable[[Unit, Target], Iterable[Node]], transform: Transform
) -> Draft:
    """Run the pass if the program as it was written shows the habit. Our own routines have none."""
    place = parsing.detected_as_written(draft, Detector(job.id, find))
    if not place:
        return draft
    changed = supplied(draft, job, transform)
    return draft if changed is draft else recorded(changed, job, f"at {place}", is_done=False)
