"""Decides which of the program's names and macros clash with the driver's."""

from __future__ import annotations

import re

from .._analysis import declared, free_names
from .._engine import parsing, reading, rendering
from .._engine.draft import Draft, Job
from .._passes.keep_kernel_names import keep_kernel_names
from .._passes.own_names import own_names


def own_macros(draft: Draft, job: Job) -> Draft:
    """Expand the user's macros, so that none is left to clash with the driver's."""
    directives = {token.text for token in reading.expanded(draft) if token.is_directive}
    if all(f"#warning '{name}' macro redefined" in directives for name in job.names):
        return draft  # the program itself defines each of them twice
    return rendering.expand_macros(draft, job)


def decide_own_names(draft: Draft, job: Job) -> Draft:
    """Rename what the diagnostics blame, or by rule the functions that share a built-in's name."""
    names = _blamed(draft, job) if job.diagnostics else _shared_with_built_ins(draft, job)
    return parsing.with_pass(draft, job, own_names, names) if names else draft


def decide_kernel_names(draft: Draft, job: Job) -> Draft:
    """Leave out names that no parentheses follow, such as a variable `step`, and spare a parse."""
    names = job.names - declared.never_called(parsing.written(draft), job.names)
    return parsing.with_pass(draft, job, keep_kernel_names, names) if names else draft


def _shared_with_built_ins(draft: Draft, job: Job) -> set[str]:
    unit = parsing.whole(parsing.rewritten(draft))
    left_to_driver = free_names.of(unit)
    return {
        symbol.name
        for symbol in unit.symbols
        if symbol.kind == "function" and symbol.name in job.names
        if "overloadable" in symbol.words or symbol.name in left_to_driver
    }


def _blamed(draft: Draft, job: Job) -> set[str]:
    """The trigger's names that the errors mention, and that the program declares."""
    items = [item for diagnostic in job.diagnostics for item in (diagnostic, *diagnostic.notes)]
    lines = {item.message for item in items} | {item.place.excerpt for item in items if item.place}
    mentioned = job.workaround.trigger.declares.among(set(re.findall(r"\w+", " ".join(lines))))
    if not mentioned:
        return set()
    return mentioned & {symbol.name for symbol in parsing.whole(parsing.written(draft)).symbols}
