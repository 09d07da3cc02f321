"""Decides whether a program's samplers get twins with the nearest filter."""

from __future__ import annotations

from ..._analysis.target import Target
from ..._engine import parsing
from ..._engine.draft import Draft, Job, PassCall, Step
from ..._language import options
from .flow import INTEGER_READS
from .nearest_samplers import EVERY_EXPORT, HIDDEN, nearest_samplers

_ARGUMENT_NAMES = "-cl-kernel-arg-info"  # keeps the name of a hidden argument, in the binary too


def decide(draft: Draft, job: Job, coordinates: frozenset[str] = frozenset()) -> Draft:
    """Run the pass for reads with these types of coordinates, or with none for all."""
    relink = draft.given.request.relink
    if relink and relink.has_failed:  # perhaps on a function that has twins in one unit only
        target = Target(coordinates, variant=EVERY_EXPORT)
    elif not job.names.isdisjoint(INTEGER_READS):
        target = Target(coordinates)
    else:
        return draft
    changed = parsing.with_call(draft, job, PassCall(nearest_samplers, target))
    if changed is draft or _ARGUMENT_NAMES in draft.words:
        return changed
    if not any(word.startswith(HIDDEN) for word in parsing.rewritten(changed).words):
        return changed
    return changed.then(Step(job.id, options=draft.with_options(options.parse(_ARGUMENT_NAMES))))


def decide_for_float_coordinates(draft: Draft, job: Job) -> Draft:
    return decide(draft, job, frozenset(["float"]))


def decide_for_integer_coordinates(draft: Draft, job: Job) -> Draft:
    return decide(draft, job, frozenset(["int"]))
