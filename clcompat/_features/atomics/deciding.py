"""Decides whether a program has its 64-bit atomics emulated."""

from __future__ import annotations

from ..._adjustments.build_options import with_argument_names
from ..._adjustments.supplying import lacking, supplied, without_pragmas
from ..._catalogue.workaround import Names
from ..._engine import mentions, parsing
from ..._engine.draft import Draft, Job
from .calls import BASE, EXTENDED
from .emulate_64_bit_atomics import UNLISTED, emulate_64_bit_atomics
from .passing import HIDDEN

_TYPES = ("long", "ulong", "double", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t")
_NAMES = Names(("atom_*", *(f"atomic_{name}" for name in _TYPES)))
_DECLARING = "unlisted-64-bit-atomics"  # the workaround that makes the driver's own usable


def decide(draft: Draft, job: Job) -> Draft:
    """Run the pass on a program that has an atomic, or names what has one in another unit."""
    is_forced = draft.given.catalogue.forces(job.workaround)
    extensions = {BASE, EXTENDED} if is_forced else lacking(draft, job)
    relink = draft.given.request.relink
    linked = mentions.anywhere(draft, Names(relink.take_locks)) if relink else set()
    if not extensions or not (linked or mentions.anywhere(draft, _NAMES)):
        return without_pragmas(draft, job)
    if BASE in extensions:  # a lock would not hold back the driver's own
        extensions.add(EXTENDED)
    variant = UNLISTED if _DECLARING in draft.inserts else ""
    changed = supplied(draft, job, emulate_64_bit_atomics, extensions | linked, variant)
    if any(word.startswith(HIDDEN) for word in parsing.rewritten(changed).words):
        return with_argument_names(changed, job)
    return changed
