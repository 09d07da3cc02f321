"""Whether a program shows what a workaround is for."""

from __future__ import annotations

from collections.abc import Sequence

from .._catalogue.workaround import Patterns, Trigger
from . import rewrites
from .draft import Draft
from .options import Option


def _any_match(options: Sequence[Option], patterns: Patterns) -> bool:
    return any(pattern.fullmatch(str(option)) for pattern in patterns for option in options)


def options_allow(draft: Draft, trigger: Trigger) -> bool:
    defined = [option.macro for option in draft.options if option.flag == "-D"]
    return (
        (not trigger.options or _any_match(draft.options, trigger.options))
        and not _any_match(draft.asked + draft.options, trigger.without_options)
        and (not trigger.defines or bool(trigger.defines.among(defined)))
    )


def fires(draft: Draft, trigger: Trigger, *, repairing: bool = False) -> frozenset[str] | None:
    """The trigger's names that the program shows, or None if it does not fire."""
    if not options_allow(draft, trigger):
        return None
    names: set[str] = set()
    if trigger.names:
        names = draft.uses(trigger.names)
        if trigger.names.literal == set(trigger.names.given):
            names = {name for name in names if not defines(draft, name)}
        if not names:
            return None
    if trigger.patterns and not any(it.search(draft.usage.text) for it in trigger.patterns):
        return None
    if any(pattern.search(draft.usage.text) for pattern in trigger.without_patterns):
        return None
    # A quick reading misses what macros declare, so after a failure the rewrite looks for itself.
    if trigger.declares and not repairing:
        used = draft.uses(trigger.declares)
        declared = {name for name in used if draft.usage.defines(name) or draft.usage.pastes}
        if not declared:
            return None
        names |= declared
    if trigger.detector and not rewrites.detect(draft, trigger.detector):
        return None
    return frozenset(names)


def defines(draft: Draft, name: str) -> bool:
    """Whether the user has their own meaning for the name, in code that the compiler will see."""
    if not draft.usage.defines(name):
        return False
    from .rewrites.editing import parse

    syntax = draft.try_expanded() and parse(draft)
    if not syntax:
        return True
    declared = {variable.at for variable in syntax.variables}
    uses = [index for index, text in enumerate(syntax.texts) if text == name]
    return name in syntax.named or all(
        index in declared or syntax.lookup(index) or syntax.texts[index - 1] in (".", "->")
        for index in uses
    )
