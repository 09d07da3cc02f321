"""What the features share that supply an extension's functions from a library."""

from __future__ import annotations

from collections.abc import Collection

from .._analysis.target import Target
from .._catalogue.library import Library
from .._devices import device_macros
from .._devices.profile import offers
from .._engine import verdicts
from .._engine.draft import Draft, Job, PassCall
from .._engine.parsing import with_call, with_pass
from .._engine.pipeline import Transform
from .._passes.drop_pragmas import drop_pragmas
from .._toml.table import read_text


def lacking(draft: Draft, job: Job) -> set[str]:
    """The extensions that the workaround supplies and some device does not list."""
    return {
        name
        for name in job.workaround.action.supplies
        if not all(offers(profile, name) for profile in draft.given.profiles)
    }


def supplied(
    draft: Draft,
    job: Job,
    transform: Transform,
    names: Collection[str] = (),
    variant: str = "",
    unwanted: Collection[str] = (),
) -> Draft:
    """The draft with a pass that gets the workaround's library, less the unwanted files."""
    given = draft.given
    files = tuple(path for path in job.workaround.action.library if path.name not in unwanted)

    def read() -> Library:
        texts = [given.catalogue.polyfill_support.body, *map(read_text, files)]
        failed = dict.fromkeys(verdicts.macros(draft, "".join(texts)), "1")
        return Library(texts, device_macros.guessed(given.roomy_profiles, draft.std) | failed)

    library = given.memo.get(("library", files, draft.std), read)
    target = Target(frozenset(names), library=library, variant=variant)
    changed = with_call(draft, job, PassCall(transform, target))
    return without_pragmas(changed, job, is_emulated=changed is not draft)


def without_pragmas(draft: Draft, job: Job, is_emulated: bool = False) -> Draft:
    """Drop the pragmas of extensions that the program has from us. The driver would warn."""
    names = lacking(draft, job)
    if not is_emulated:
        names &= draft.announced
    return with_pass(draft, job, drop_pragmas, names) if names else draft
