"""What happens before the first compile."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Workaround
from .._devices.profile import DeviceProfile
from .._language import options
from .._language.errors import Refusal, TooLarge, Unreadable, Unsound
from .._language.source import SourceFile
from . import announcing, prelude, reading, rendering, single_devices, triggers, verdicts
from .actions import is_for, perform
from .draft import Decision, Draft, Given, Job, Step
from .pipeline import Pass, Pipeline, Stage
from .plan import Plan
from .request import Compiler, Request


def prepare(request: Request, catalogue: Catalogue, pipeline: Pipeline[Decision]) -> Plan:
    """What the first compile would get. It runs no compiler. Raises Refusal."""
    draft = start(request, catalogue, pipeline)
    raise_deferred_refusal(draft)
    return rendering.plan(draft, rendering.render(draft))


def start(
    request: Request,
    catalogue: Catalogue,
    pipeline: Pipeline[Decision],
    compiler: Compiler | None = None,
    cautious: bool = False,
) -> Draft:
    """The first draft of a build, with the project's preludes and every rule applied."""
    request = request._replace(profiles=catalogue.recognised(request.profiles))
    asked, host = options.parse(request.options), options.parse(request.host_options, True)
    project, reasons = [], {}
    for own in catalogue.preludes:
        if is_for(own, request.profiles, options.language(asked + host)):
            if own.text and not request.holds_preludes:
                project.append(prelude.source_file(own.text))
            asked += options.parse(own.options)
            rules = " or ".join(rule.wording for rule in own.when)
            reasons[own.id] = f"The project's prelude. (rule: {rules})"
    main = SourceFile(request.name, request.source)
    given = Given(
        request,
        catalogue,
        pipeline,
        compiler,
        main,
        options=(*asked, *host),
        project=tuple(project),
        reasons=reasons,
        cautious=cautious,
    )
    draft = Draft(given)
    reading.usage(draft)  # refuses includes that run away, before a driver meets them
    return apply_rules(draft)


def raise_deferred_refusal(draft: Draft) -> None:
    for reason in rendering.deferred_refusals(draft):
        raise Refusal(reason)


def _stage(workaround: Workaround, pipeline: Pipeline[Decision]) -> Stage:
    action = workaround.action
    of_rewrite = pipeline.rewrites[action.rewrite].stage if action.rewrite else Stage.PRELUDES
    if action.refuse:
        return Stage.REFUSALS
    if action.drop_options or of_rewrite is Stage.OPTIONS:
        return Stage.OPTIONS
    return Stage.SUPPLIES if action.supplies else of_rewrite


@lru_cache(maxsize=32)
def _agenda(catalogue: Catalogue, pipeline: Pipeline[Decision]) -> list[tuple[Stage, Workaround]]:
    """The workarounds that act on programs, in the order in which their rules are tried."""
    agenda = []
    for workaround in catalogue.active:
        action = workaround.action
        if not action.filter_log and action.guard != "no-gl-sharing":
            agenda.append((_stage(workaround, pipeline), workaround))
        if action.supplies:
            agenda.append((Stage.ANNOUNCEMENTS, workaround))
    return sorted(agenda, key=lambda entry: entry[0])


@lru_cache(maxsize=64)
def _matching(
    catalogue: Catalogue, profiles: tuple[DeviceProfile, ...], std: str
) -> Mapping[str, str]:
    """Why each workaround is for these devices, by its id. It is "" for one that is not."""
    return {
        workaround.id: catalogue.rule_for(workaround, profiles, std)
        for workaround in catalogue.active
    }


def apply_rules(draft: Draft) -> Draft:
    """Apply each rule that matches. They start again when one changes what the others read."""
    agenda = _agenda(draft.given.catalogue, draft.given.pipeline)
    position = 0
    while position < len(agenda):
        if position == 0:
            draft = draft.without_provisional_steps()
        stage, workaround = agenda[position]
        position += 1
        before = draft
        if stage is Stage.ANNOUNCEMENTS:
            draft = announcing.announced(draft, workaround)
        elif workaround.id not in draft.performed or _may_act_again(draft, stage, workaround):
            draft = _apply_rule(draft, stage, workaround)
        if draft is before:
            continue
        if draft.announced != before.announced:
            position = 0
        elif workaround.id not in before.performed:
            # A pass may have brought code of ours, which needs the cures as the user's does.
            new_steps = draft.journal[len(before.journal) :]
            has_new_pass = any(step.call or step.emulation for step in new_steps)
            if has_new_pass or draft.options != before.options:
                position = 0
    return draft


def _may_act_again(draft: Draft, stage: Stage, workaround: Workaround) -> bool:
    """Whether it may have more options to drop, sections to give, or overloads to replace."""
    if workaround.action.replacements:
        return verdicts.is_open(draft, workaround)
    return stage is Stage.OPTIONS or workaround.action.prelude is not None


def _apply_rule(draft: Draft, stage: Stage, workaround: Workaround) -> Draft:
    # A device need not be refused what a workaround has supplied.
    profiles = draft.profiles if workaround.action.refuse else draft.given.profiles
    why = _matching(draft.given.catalogue, profiles, draft.std)[workaround.id]
    if why:
        changed = _apply_if_triggered(draft, stage, Job(workaround, why))
        if _is_withdrawn(draft, changed, workaround):
            return draft
    elif verdicts.is_open(draft, workaround) and verdicts.may_be_needed(draft, workaround):
        changed = _apply_if_needed(draft, stage, workaround)
    else:
        return draft
    # One source cannot be rewritten for devices that read it differently, but it may need nothing.
    if _could_not_read(draft, changed) and len(profiles) > 1:
        singles = single_devices.drafts(draft)
        if all(_apply_rule(single, stage, workaround) is single for single in singles):
            return draft
    return changed


def _could_not_read(before: Draft, after: Draft) -> bool:
    return after is not before and after.journal[-1].is_provisional


def _is_withdrawn(before: Draft, after: Draft, workaround: Workaround) -> bool:
    """Whether the code that a rule has just put into the program does harm on this device."""
    if after is before or _could_not_read(before, after) or workaround.action.replacements:
        return False  # a replaced built-in gets a verdict for each overload, as it is chosen
    new_steps = after.journal[len(before.journal) :]
    has_code = any(step.insert or step.call or step.emulation for step in new_steps)
    return has_code and verdicts.is_withdrawn(before, workaround)


def _apply_if_needed(draft: Draft, stage: Stage, workaround: Workaround) -> Draft:
    """Apply a workaround whose rule does not match, if the program and the device show its fault.

    The program is asked first, since a self-test takes far longer.
    """
    is_by_overload = workaround.action.replacements is not None
    if not is_by_overload and verdicts.is_known_to_be(draft, workaround, "right", "silent"):
        return draft
    job = Job(workaround, verdicts.FAILED_HERE, awaits_verdict=True)
    try:
        changed = _apply_if_triggered(draft, stage, job)
    except Refusal:
        if is_by_overload or verdicts.is_needed(draft, workaround):
            raise
        return draft
    if _could_not_read(draft, changed):
        # Most such programs have a syntax error, which is no reason to run every self-test.
        return changed if verdicts.is_known_to_be(draft, workaround, "wrong") else draft
    if changed is draft or is_by_overload or verdicts.is_needed(draft, workaround):
        return changed
    return draft


def _apply_if_triggered(draft: Draft, stage: Stage, job: Job) -> Draft:
    workaround, why = job.workaround, job.why
    rewrite = draft.given.pipeline.rewrites.get(workaround.action.rewrite)
    reads_tree = isinstance(rewrite, Pass) or bool(workaround.trigger.detector)
    # pyopencl's headers have a macro for a barrier, which is no reason for a self-test.
    awaits_guard = job.awaits_verdict and bool(workaround.action.guard)
    only_compiled = awaits_guard or (reads_tree and stage >= Stage.REWRITES)
    names = triggers.fires(draft, workaround.trigger, only_compiled=only_compiled)
    if names is None:
        return draft
    if names:
        why += f"; uses {', '.join(sorted(names)[:5])}"
    return by_rule(draft, job._replace(why=why, names=names), is_tried_again=True)


def by_rule(draft: Draft, job: Job, *, is_tried_again: bool = False) -> Draft:
    """Do a job that no failed build asked for. What cannot be done soundly is refused."""
    try:
        return perform(draft, job)
    except Unsound as error:
        raise Refusal(f"{error} [{job.id}]") from None
    except (Unreadable, TooLarge) as error:
        cause = str(error).rstrip(".")
    step = Step(job.id, is_done=True, is_provisional=is_tried_again)
    if not job.workaround.is_vital:
        note = f"clcompat: {job.id} was not applied, since the program cannot be read: {cause}."
        return draft.then(step._replace(note=note))
    refusal = (
        f"{cause}. clcompat cannot read this, and the program may go wrong on this driver "
        f"as it is. Write it in plain OpenCL C, or disable the workaround. [{job.id}]"
    )
    return draft.then(step._replace(deferred_refusal=refusal))
