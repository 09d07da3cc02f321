"""Adjustments that decide whether a program has its doubles or its halves emulated."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress

from ..._devices.profile import has_stray_doubles, offers
from ..._engine import actions, mentions, parsing, reading
from ..._engine.draft import Draft, Emulation, Job, Step
from ..._engine.parsing import with_pass
from ..._engine.pipeline import Detector
from ..._language import options
from ..._language.dialect import SINGLE_CONSTANTS
from ..._language.errors import Refusal, Unreadable
from ..._passes.drop_pragmas import drop_pragmas
from ..._passes.drop_unused_functions import drop_unused_functions
from . import doubles, halves
from .emulation import lower

DOUBLES = Detector("doubles", doubles.named, doubles.may_be_named)
DOUBLE_VALUES = Detector("double-values", doubles.values)
HALVES = Detector("halves", halves.values)
HALF_TYPES = Detector("half-types", halves.any_use)
HALF_BUILT_INS = Detector("half-built-ins", halves.built_ins)

_EXTREMES = Detector("extreme-doubles", doubles.extremes, doubles.may_have_extremes)
_OF_HALVES = re.compile(
    r"(?:convert_|as_)?half\d\w*|(?:convert|as)_half\w*|HALF_\w+|M_\w+_H|\w+_imageh"
)
# A driver without halves may take a pointer to them for one to another type.
_TAKES_POINTERS = re.compile(r"v(?:load|store)\d+|async_work_group_\w+|prefetch")
_TOKEN = re.compile(r"\.?\d(?:[eEpP][+-]|[\w.])*|\w+")  # a number or a name
_AS_FLOATS = {  # these constants are no literals, so the option leaves them doubles
    "HUGE_VAL": "HUGE_VALF",
    "__builtin_huge_val": "__builtin_huge_valf",
    "__builtin_inf": "__builtin_inff",
    "__builtin_nan": "__builtin_nanf",
}
_OF_BITS = {"as_long", "as_ulong", "as_int2", "as_uint2", "as_float2"}  # a literal may be given
_ATOMICS = "cl_khr_int64_base_atomics"
_MANY_TOKENS = 20_000  # from here on, unused functions cost more than the pass that drops them


def emulate_double(draft: Draft, job: Job) -> Draft:
    """A literal alone is no reason, unless the program was told that the device has doubles."""
    if "double" in draft.emulations:
        return draft
    if job.names and job.names <= _OF_BITS and not job.diagnostics:
        return draft
    catalogue, profiles = draft.given.catalogue, draft.given.profiles
    demoting = (
        workaround
        for workaround in catalogue.active
        if workaround.action.rewrite == "demote-double"
    )
    if any(catalogue.rule_for(workaround, profiles, draft.std) for workaround in demoting):
        return _without_pragmas(draft, job)
    is_told = not draft.announced.isdisjoint(job.workaround.action.supplies)
    try:
        is_certain = job.diagnostics or is_told or "double" in parsing.written(draft).words
        if not is_certain and not _asks_for_doubles(draft):
            return draft
        return _emulated(draft, job, "double", DOUBLE_VALUES)
    except Unreadable as error:
        # The driver shall report what is wrong with the text, and not that it lacks doubles.
        widths = ("", "2", "3", "4", "8", "16")
        text = "".join(f"#define double{width} float{width}\n" for width in widths)
        cause = (
            f"{str(error).rstrip('.')}. clcompat cannot read this, and so cannot emulate doubles"
        )
        refusal = f"{cause}. Write it in plain OpenCL C. [{job.id}]"
        generated = draft.generated.get(job.id, "") + text
        return draft.then(Step(job.id, deferred_refusal=refusal, generated=generated))


def _asks_for_doubles(draft: Draft) -> bool:
    return bool(parsing.detected(draft, DOUBLES) or parsing.detected(draft, _EXTREMES))


def float_literals(draft: Draft, job: Job) -> Draft:
    """Have a compiler take 1.0 for a float, if it has doubles and its device has not."""
    if not any(map(has_stray_doubles, draft.given.profiles)):
        return draft
    if names := sorted(_AS_FLOATS.keys() & mentions.compiled(draft)):
        text = "".join(f"#undef {name}\n#define {name} {_AS_FLOATS[name]}\n" for name in names)
        draft = draft.then(Step(job.id, generated=text))
    if SINGLE_CONSTANTS in draft.words or not _may_have_double_constants(draft):
        return draft
    return draft.then(Step(job.id, options=draft.with_options(options.parse(SINGLE_CONSTANTS))))


def _may_have_double_constants(draft: Draft) -> bool:
    if reading.try_expanded(draft) is None:
        return True
    foreign = [insert.file.bare for insert in draft.inserts.values() if not insert.file.ours]
    in_preludes = {word for text in foreign for word in _TOKEN.findall(text)}
    words = mentions.compiled(draft) | in_preludes
    return "include" in in_preludes or any(map(doubles.is_constant, words))


def emulate_half(draft: Draft, job: Job) -> Draft:
    """Pointers to halves are no reason: every device has those."""
    if "half" in draft.emulations:
        return draft
    if draft.given.request.relink:  # another unit may emulate what this one only points to
        with suppress(Unreadable):
            return _emulated(draft, job, "half", HALF_TYPES)
    if not job.diagnostics and not _may_compute_halves(mentions.compiled(draft)):
        return draft
    has_operators = all(profile.driver == "nvidia" for profile in draft.given.profiles)
    if not has_operators or job.diagnostics or draft.given.catalogue.forces(job.workaround):
        return _emulated(draft, job, "half", HALVES)
    try:
        return _emulated(draft, job, "half", HALF_BUILT_INS)
    except Unreadable:
        return draft


def _may_compute_halves(words: Collection[str]) -> bool:
    """Without the pragma a compiler rejects the scalar's values, and a repair follows."""
    if "cl_khr_fp16" in words or any(map(_OF_HALVES.fullmatch, words)):
        return True
    return "half" in words and any(map(_TAKES_POINTERS.fullmatch, words))


def _without_pragmas(draft: Draft, job: Job) -> Draft:
    """Those that the program has only because we defined the extension's macro."""
    told = draft.announced.intersection(job.workaround.action.supplies)
    return with_pass(draft, job, drop_pragmas, told) if told else draft


def _emulated(start: Draft, job: Job, type_name: str, detector: Detector) -> Draft:
    """The draft with the type emulated, if the detector finds it on a device that has it."""
    action = job.workaround.action
    if not parsing.detected(start.then(Step(job.id, supplies=action.supplies)), detector):
        return _without_pragmas(start, job)
    emulation = Emulation(type_name, action.library, lower)
    draft = start.then(
        Step(
            job.id,
            supplies=action.supplies,
            emulation=emulation,
            form="expanded",
            guard=action.guard,
        )
    )
    if type_name == "double" and len(parsing.written(draft).tokens) >= _MANY_TOKENS:
        draft = _without_unused_functions(draft, job)
    unresolved = lower(draft, parsing.rewritten(draft)).unresolved
    if "atomic_double" in unresolved:
        _refuse_without_wide_atomics(draft, job)
    # The driver's own collectives and atomics would take the bits for integers.
    for polyfill in draft.given.catalogue.active:
        names = polyfill.trigger.names
        if polyfill.action.prelude and polyfill.diagnostics and names.among(unresolved):
            used = frozenset(mentions.anywhere(draft, names))
            draft = actions.perform(draft, Job(polyfill, f"needed by {job.id}", used))
    return draft


def _without_unused_functions(draft: Draft, job: Job) -> Draft:
    """A project's prelude may call the program's functions, also one that a repair will insert."""
    preludes = [workaround.action.prelude for workaround in draft.given.catalogue.active]
    foreign = [prelude.body for prelude in preludes if prelude and not prelude.ours]
    foreign += [insert.file.bare for insert in draft.inserts.values() if not insert.file.ours]
    names = {word for text in foreign for word in _TOKEN.findall(text)}
    if "include" in names or any("##" in text for text in foreign):  # then it may have any name
        return draft
    return with_pass(draft, job, drop_unused_functions, names)


def _refuse_without_wide_atomics(draft: Draft, job: Job) -> None:
    if any(offers(profile, _ATOMICS) is False for profile in draft.profiles):
        use = next(token for token in reading.expanded(draft) if token.text == "atomic_double")
        cure = "Use atomic_float, or let each work-group write its own result."
        reason = f"atomic_double needs {_ATOMICS}, which this device lacks. {cure}"
        raise Refusal(f"{use.place}: error: {reason} [{job.id}]")
