"""What happens before the first compile."""

from __future__ import annotations

from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Workaround
from . import prelude, rewrites, triggers
from .actions import is_for, perform
from .draft import Draft, Job, Unsound
from .plan import Compiler, Plan, Refusal, Request

_OPTIONS, _PRELUDES, _REWRITES, _REFUSALS = range(4)


def prepare(request: Request, catalogue: Catalogue) -> Plan:
    draft = start(request, catalogue)
    return draft.plan(draft.render())


def start(
    request: Request, catalogue: Catalogue, compiler: Compiler | None = None, cautious: bool = False
) -> Draft:
    draft = Draft(request, catalogue, compiler, cautious=cautious)
    for own in catalogue.preludes:
        if is_for(draft, own):
            draft.project += [prelude.source_file(own.text)] if own.text else []
            draft.add_options(own.options)
            rules = " or ".join(rule.wording for rule in own.when)
            draft.reasons[own.id] = f"The project's prelude. (rule: {rules})"
    draft.asked_std = draft.std
    _ = draft.usage  # refuses includes that run away, before any driver meets them
    apply_rules(draft)
    return draft


def _stage(workaround: Workaround) -> int:
    action = workaround.action
    if action.refuse:
        return _REFUSALS
    if action.rewrite in rewrites.ON_OPTIONS or action.drop_options:
        return _OPTIONS
    return _PRELUDES if action.rewrite in ("", *rewrites.ON_PRELUDE) else _REWRITES


def apply_rules(draft: Draft) -> None:
    """Options first, since rules read them; then text, since conditionals read that."""
    ordered = sorted(draft.catalogue.active, key=_stage)
    while _apply_until_options_change(draft, ordered):
        pass


def _apply_until_options_change(draft: Draft, ordered: list[Workaround]) -> bool:
    for workaround in ordered:
        if workaround.id in draft.performed and _stage(workaround) != _OPTIONS:
            continue
        if workaround.action.filter_log or workaround.action.guard == "no-gl-sharing":
            continue
        if not (why := draft.catalogue.rule_for(workaround, draft.profiles, draft.std)):
            continue
        if (names := triggers.fires(draft, workaround.trigger)) is None:
            continue
        before = list(draft.options)
        shown = ", ".join(sorted(names)[:5])
        first = workaround.id not in draft.performed
        try:
            perform(draft, Job(workaround, f"{why}; uses {shown}" if names else why, names))
        except Unsound as error:
            raise Refusal(f"{error} [{workaround.id}]") from None
        if first and draft.options != before:
            return True
    return False
