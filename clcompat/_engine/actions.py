"""Carrying out a workaround's action."""

from __future__ import annotations

from dataclasses import replace

from .._catalogue.overrides import Prelude
from .._catalogue.profile import describe
from .._catalogue.workaround import Action
from . import options, prelude, rewrites
from .draft import Draft, Insert, Job
from .plan import Refusal


def is_for(draft: Draft, own: Prelude) -> bool:
    """Whether a project's prelude is for these devices, which all get one source."""
    try:
        options.parse(own.options)
    except Refusal as refusal:
        raise Refusal(f"{own.table.file}: {own.table.prefix}options: {refusal}") from None
    matched = [own.matches(profile, draft.std) for profile in draft.profiles]
    if any(matched) and not all(matched):
        yes, no = (describe(draft.profiles[matched.index(value)]) for value in (True, False))
        raise Refusal(
            f"{own.table.file}: {own.table.prefix}when: matches {yes} but not {no}, and one "
            "program gets one source. Build a program for each, with build(devices=[...])."
        )
    return all(matched)


def _action(draft: Draft, job: Job) -> Action:
    """The workaround's own action, or the project's text and options in its place."""
    action = job.workaround.action
    for own in reversed(draft.catalogue.replacements):
        if own.replaces == job.workaround.id and is_for(draft, own):
            scratch = action.rewrite == "pass-scratch" and own.text and "_scratch" in own.text.body
            bare = replace(action, language="", drop_options=(), refuse="", guard="", warn="")
            rewrite = action.rewrite if scratch else ""
            return replace(bare, prelude=own.text, add_options=own.options, rewrite=rewrite)
    return action


def language_wanted(draft: Draft, job: Job) -> str:
    return _action(draft, job).language


def _cause(draft: Draft, job: Job) -> str:
    """Where the program calls for a refusal; "" if only in a branch that the compiler drops."""
    if detector := job.workaround.trigger.detector:
        return rewrites.detect(draft, detector)
    tokens = draft.try_expanded() if job.names else None
    if tokens is None:
        return draft.request.name
    return next((str(token.place) for token in tokens if token.text in job.names), "")


def perform(draft: Draft, job: Job) -> bool:
    """Returns whether anything changed."""
    workaround, action = job.workaround, _action(draft, job)
    first = workaround.id not in draft.performed
    if action.refuse:
        if not (where := _cause(draft, job)):
            return False
        raise Refusal(
            f"{where}: error: {' '.join(action.refuse.split())} "
            f"[{workaround.id}, on {describe(draft.profiles[0])}]"
        )
    changed = False
    for name in workaround.needs:
        needed = draft.catalogue.known[name]
        if draft.catalogue.switches.get(name, True):
            names = frozenset(draft.uses(needed.trigger.names) if needed.action.prelude else ())
            changed |= perform(draft, Job(needed, f"needed by {workaround.id}", names))
    kept = [o for o in draft.options if not any(p.fullmatch(str(o)) for p in action.drop_options)]
    changed |= len(kept) < len(draft.options)
    draft.options = kept
    if action.add_options and first:
        draft.add_options(action.add_options)
        changed = True
    if action.guard and first:
        draft.guards.add(action.guard)
        changed = True
    if action.prelude:
        # A name that token pasting makes shows only in the diagnostic, or after expansion.
        names = draft.usage.words | job.names | {token.text for token in draft.tokens or ()}
        insert = draft.inserts.setdefault(
            workaround.id, Insert(prelude.source_file(action.prelude))
        )
        before = [] if first else list(prelude.sections(insert.file, insert.names))
        insert.names |= names - {
            n for n in draft.uses(workaround.trigger.names) if n not in job.names
        }
        changed |= first or before != list(prelude.sections(insert.file, insert.names))
    if action.rewrite:
        changed |= rewrites.rewrite(draft, job)
    if action.warn and first and (changed or not action.rewrite):
        draft.warnings.append(f"{workaround.id}: {' '.join(action.warn.split())}")
        changed = True
    if changed:
        draft.performed.add(workaround.id)
        draft.record(job, "" if action is workaround.action else "replaced by the project")
    return changed
