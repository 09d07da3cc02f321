"""Decides whether a program's kernels are checked for running out of loop turns."""

from __future__ import annotations

from ..._adjustments.build_options import with_argument_names
from ..._analysis.loop_turns import COPIES, REMAINDERS
from ..._analysis.target import Target
from ..._engine import mentions, parsing, prelude
from ..._engine.draft import Draft, Job, PassCall
from .check_loop_turns import EVERY_KERNEL, check_loop_turns
from .repeat_loop_bodies import repeat_loop_bodies

_LOOPS = ("for", "while", "goto")
_MAY_LOOP = frozenset((*_LOOPS, *REMAINDERS, *COPIES))


def decide(draft: Draft, job: Job) -> Draft:
    """Run the pass unless the program's words show that it has no loop."""
    if _has_looping_prelude(draft) or _has_failed_to_link(draft):
        target = Target(variant=EVERY_KERNEL)
    elif draft.given.request.separate or not _MAY_LOOP.isdisjoint(mentions.compiled(draft)):
        target = Target()
    else:
        return draft
    if fit := draft.given.request.fit:
        draft = parsing.with_call(draft, job, PassCall(repeat_loop_bodies, Target(fit=fit)))
    checked = parsing.with_call(draft, job, PassCall(check_loop_turns, target))
    return draft if checked is draft else with_argument_names(checked, job)


def _has_looping_prelude(draft: Draft) -> bool:
    return not prelude.words(prelude.parts(draft)).isdisjoint(_LOOPS)


def _has_failed_to_link(draft: Draft) -> bool:
    """Whether a link has failed, as it does where one unit calls a checked kernel of another.

    The log may name only another fault. The units agree once every kernel has the argument.
    """
    relink = draft.given.request.relink
    return relink is not None and relink.has_failed
