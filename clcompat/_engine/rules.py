"""What happens before the first compile."""

from __future__ import annotations

from dataclasses import replace

from .._catalogue import rewrites
from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Workaround
from .._language import options
from .._language.errors import Refusal, TooLarge, Unreadable, Unsound
from .._language.source import SourceFile
from . import announcing, prelude, reading, rendering, triggers
from .actions import action_of, is_for, perform
from .draft import Draft, Given, Job
from .plan import Plan
from .request import Compiler, Request

_OPTIONS, _PRELUDES, _ANNOUNCEMENTS, _SUPPLIES, _REWRITES, _REFUSALS = range(6)


def prepare(request: Request, catalogue: Catalogue) -> Plan:
    draft = start(request, catalogue)
    refuse_doubts(draft)
    return rendering.plan(draft, rendering.render(draft))


def start(
    request: Request, catalogue: Catalogue, compiler: Compiler | None = None, cautious: bool = False
) -> Draft:
    request = replace(request, profiles=catalogue.recognised(request.profiles))
    asked, host = options.parse(request.options), options.parse(request.host_options, True)
    project, reasons = [], {}
    for own in catalogue.preludes:
        if is_for(own, request.profiles, options.language(asked + host)):
            project += [prelude.source_file(own.text)] if own.text else []
            asked += options.parse(own.options)
            rules = " or ".join(rule.wording for rule in own.when)
            reasons[own.id] = f"The project's prelude. (rule: {rules})"
    main = SourceFile(request.name, request.source)
    given = Given(
        request, catalogue, compiler, main, (*asked, *host), tuple(project), reasons, cautious
    )
    reading.usage(
        draft := Draft(given)
    )  # refuses includes that run away, before a driver meets them
    return apply_rules(draft)


def refuse_doubts(draft: Draft) -> None:
    for doubt in rendering.doubts(draft):
        raise Refusal(doubt)


def _stage(workaround: Workaround) -> int:
    action = workaround.action
    if action.refuse:
        return _REFUSALS
    if action.rewrite in rewrites.ADJUSTMENTS["build_options"] or action.drop_options:
        return _OPTIONS
    if action.supplies or action.rewrite == "demote-double":  # which leaves nothing to emulate
        return _SUPPLIES
    return _PRELUDES if action.rewrite in ("", *rewrites.ADJUSTMENTS["extensions"]) else _REWRITES


def apply_rules(draft: Draft) -> Draft:
    """Options first, since rules read them; then text, since conditionals read that."""
    active = draft.given.catalogue.active
    ordered = [(_stage(workaround), workaround) for workaround in active]
    ordered += [(_ANNOUNCEMENTS, it) for it in active if it.action.supplies]
    ordered.sort(key=lambda it: it[0])
    position = 0
    while position < len(ordered):
        (stage, workaround), before = ordered[position], draft
        draft = (announcing.announced if stage == _ANNOUNCEMENTS else _apply_rule)(
            draft, workaround
        )
        starts_again = workaround.id not in before.performed and draft.options != before.options
        starts_again |= draft.announced != before.announced
        position = 0 if starts_again else position + 1
    return draft


def _apply_rule(draft: Draft, workaround: Workaround) -> Draft:
    given, action = draft.given, workaround.action
    if workaround.id in draft.performed and _stage(workaround) != _OPTIONS:
        return draft
    if action.filter_log or action.guard == "no-gl-sharing":
        return draft
    # A device need not be refused what a workaround has supplied.
    profiles = draft.profiles if action.refuse else given.profiles
    if not (why := given.catalogue.rule_for(workaround, profiles, draft.std)):
        return draft
    if (names := triggers.fires(draft, workaround.trigger)) is None:
        return draft
    shown = ", ".join(sorted(names)[:5])
    return by_rule(draft, Job(workaround, f"{why}; uses {shown}" if names else why, names))


def by_rule(draft: Draft, job: Job) -> Draft:
    name, action = job.workaround.id, action_of(draft, job)
    try:
        return perform(draft, job)
    except Unsound as error:
        raise Refusal(f"{error} [{name}]") from None
    except (Unreadable, TooLarge) as error:
        if isinstance(error, TooLarge) and not action.refuse:
            raise
        cause = str(error).rstrip(".")
        if action.rewrite not in rewrites.VITAL and not action.prelude:
            note = f"clcompat: {name} was not applied, since the program cannot be read: {cause}."
            return draft.then(job.step(note=note, is_done=True))
        doubt = (
            f"{cause}. clcompat cannot read this, and the program would be wrong on this driver "
            f"as it is. Write it in plain OpenCL C, or disable the workaround. [{name}]"
        )
        return draft.then(job.step(doubt=doubt, is_done=True))
