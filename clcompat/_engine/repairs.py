"""The loop: compile, read the diagnostics, repair what they call for, and compile again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Workaround
from . import limits, probes, rules, triggers
from .actions import language_wanted, perform
from .diagnostics import Diagnostic, read_log
from .draft import Draft, Job, Unsound
from .macros import TooLarge
from .plan import Compiler, Outcome, Request
from .sourcemap import Output

OPTIONS_REJECTED = "the driver rejected the build options"
IN_DRIVER_HEADER = "an error is in the driver's own header"
WARNINGS_PROMOTED = "the driver takes warnings for errors, unasked"
NO_KERNELS = "the driver built a program without its kernels"


@dataclass(frozen=True)
class Attempt:
    """One compile of a draft."""

    draft: Draft
    output: Output
    outcome: Outcome
    logs: list[list[Diagnostic]]  # for each device
    faults: list[Diagnostic]  # what calls for a repair; empty if the program is good

    @property
    def errors(self) -> list[Diagnostic]:
        return [fault for fault in self.faults if fault.level == "error"]


def build(request: Request, catalogue: Catalogue, compiler: Compiler) -> Attempt:
    """The last compile. If that failed, it is the one with the fewest errors of our making."""
    # Units that we took to different languages disagree on what a plain pointer is.
    mixed = "address space" in request.link_log
    bold = repair(rules.start(request, catalogue, compiler, cautious=mixed))
    if not bold.faults or not bold.draft.ventured:
        return bold
    cautious = repair(rules.start(request, catalogue, compiler, cautious=True))
    return bold if cautious.faults and len(bold.errors) < len(cautious.errors) else cautious


def repair(draft: Draft) -> Attempt:
    if draft.request.link_log:
        _apply(draft, read_log(draft.request.link_log, Output(draft.headers)))
    attempt = _compile(draft)
    if attempt.errors and draft.catalogue.repair and _demote_warnings(draft):
        attempt = _compile(draft)  # first, so that no other repair takes a warning for its cause
    tried: set[str] = set()
    for _ in range(limits.ROUNDS if draft.catalogue.repair else 0):
        if not attempt.faults:
            break
        if other_language := _in_another_language(attempt, tried):
            attempt = other_language
        elif _apply(draft, attempt.faults):
            attempt = _compile(draft)
        else:
            break
    return attempt


def _compile(draft: Draft) -> Attempt:
    assert draft.compiler
    output = draft.render()
    outcome = draft.compiler(output.text, draft.words)
    logs = [read_log(log, output) for log in outcome.logs]
    if outcome.ok:
        return Attempt(draft, output, outcome, logs, list(_hidden_faults(draft, outcome)))
    faults = [item for log in logs for item in log]
    faults += [Diagnostic("", OPTIONS_REJECTED)] if outcome.options_rejected else []
    if any(it.level == "error" and it.place and it.place.foreign for it in faults):
        faults.append(Diagnostic("", IN_DRIVER_HEADER))
    return Attempt(draft, output, outcome, logs, faults or [Diagnostic("", "the build failed")])


def _demote_warnings(draft: Draft) -> bool:
    assert draft.compiler
    suspected = [Diagnostic("", WARNINGS_PROMOTED)]
    return (
        bool(draft.request.source)
        and any(_jobs(draft, suspected))
        and probes.promotes_warnings(draft.compiler, draft.words)
        and _apply(draft, suspected)
    )


def _hidden_faults(draft: Draft, outcome: Outcome) -> Iterator[Diagnostic]:
    """Faults of a build that the driver calls a success."""
    if outcome.empty and "kernel" in draft.usage.code:
        from .rewrites.editing import parse

        syntax = draft.try_expanded() and parse(draft)
        if syntax and any(function.is_kernel and function.body for function in syntax.functions):
            yield Diagnostic("", NO_KERNELS)
    for workaround in draft.catalogue.active if draft.catalogue.repair else ():
        if not workaround.binary or workaround.id in draft.performed:
            continue
        if draft.catalogue.rule_for(workaround, draft.profiles, draft.std):
            contents = b"".join(outcome.binaries()).decode("latin-1")
            for found in filter(None, (pattern.search(contents) for pattern in workaround.binary)):
                yield Diagnostic("", f"[{workaround.id}] the binary uses {found[0]}")


def _job(draft: Draft, workaround: Workaround, faults: Sequence[Diagnostic]) -> Job | None:
    trigger = workaround.trigger
    hits: list[Diagnostic] = []
    names: set[str] = set()
    for fault in faults:
        if fault.message.startswith(f"[{workaround.id}] "):
            return Job(workaround, f"repair: {fault.message.partition('] ')[2]}")
        for pattern in workaround.diagnostics:
            for found in pattern.finditer(fault.message):
                named = {found["name"]} if found.groupdict().get("name") else set()
                if not named or not trigger.names or trigger.names.among(named):
                    names |= named
                    hits += [] if hits and hits[-1] is fault else [fault]
    if not hits or not triggers.options_allow(draft, trigger):
        return None
    if all(draft.catalogue.exempts(workaround, profile, draft.std) for profile in draft.profiles):
        return None
    shown = triggers.fires(draft, trigger, repairing=True)
    if shown is None and not (names and trigger.names):
        return None
    return Job(workaround, f"repair: {hits[0].message}", frozenset(names | (shown or set())), hits)


def _jobs(draft: Draft, faults: Sequence[Diagnostic]) -> Iterator[Job]:
    # NVIDIA only warns of an undeclared function, and then fails to link.
    telling = [it for it in faults if it.level != "warning" or "implicit decl" in it.message]
    for workaround in draft.catalogue.active:
        if job := _job(draft, workaround, telling):
            yield job


def _in_another_language(attempt: Attempt, tried: set[str]) -> Attempt | None:
    """Prefer the driver's own features, where a language version brings them."""
    from .rewrites.build_options import change_language

    draft = attempt.draft
    for job in () if draft.cautious else _jobs(draft, attempt.faults):
        wanted, before = language_wanted(draft, job), list(draft.options)
        if not wanted or wanted in tried or not change_language(draft, wanted):
            continue
        tried.add(wanted)
        changed = _compile(draft)
        if {it.message for it in job.diagnostics} <= {it.message for it in changed.faults}:
            draft.options = before
            continue
        draft.ventured = True
        draft.record(job, f"built as OpenCL C {draft.std}")
        performed = len(draft.performed)
        rules.apply_rules(draft)
        return changed if performed == len(draft.performed) else _compile(draft)
    return None


def _apply(draft: Draft, faults: Sequence[Diagnostic]) -> bool:
    changed = False
    draft.remarks.clear()
    for job in list(_jobs(draft, faults)):
        try:
            changed |= perform(draft, job)
        except (Unsound, TooLarge) as error:
            draft.remarks[f"{error} [{job.workaround.id}]"] = None
    if changed:
        rules.apply_rules(draft)
    return changed
