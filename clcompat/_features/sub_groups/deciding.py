"""Decides whether a program has its sub-groups emulated, and what a sub-group then is."""

from __future__ import annotations

import math
import re
from collections.abc import Collection

from ..._adjustments.supplying import lacking, supplied, without_pragmas
from ..._analysis.calls import built_in_name
from ..._devices.profile import offers
from ..._engine import parsing, reading, verdicts
from ..._engine.draft import Draft, Job, Step
from ..._language import types
from ..._language.errors import TooLarge, Unreadable, Unsound
from .calls import TAKES_CONSTANTS, SubGroupCalls, extension_of
from .emulate_sub_groups import FEW_TURNS, emulate_sub_groups
from .kinds import SIZE_ATTRIBUTES, WARP, SubGroups, default_kind
from .traits import REWRITE, Traits, traits_of

_FILES = {"warp": "warps.cl", "own": "own.cl"}
_COUNT = "sub_group_ballot_bit_count"
_BASIC = re.compile(r"get_(?:max_)?sub_group_(?:size|id|local_id)")
_IGNORES_THE_END = re.compile(r"get_(?:sub_group_(?:local_)?id|max_sub_group_size)|.*_block_.*")


def decide(draft: Draft, job: Job) -> Draft:
    """Run the pass if the program calls a sub-group function that is missing or wrong here."""
    earlier = _kind_in_use(draft)
    if (earlier and earlier != "own") or not (job.names or job.diagnostics):
        return draft
    if all(name.startswith(("cl_", "__opencl_")) for name in job.names):
        return without_pragmas(draft, job)
    kind = default_kind(_devices(draft), draft.given.catalogue.forces(job.workaround))
    fit = draft.given.request.fit
    is_fitted = fit is not None and bool(
        fit.asked
    )  # the driver's sub-groups are then not the user's
    if is_fitted:
        kind = {"warp": "warp-in-memory", "own": "group"}.get(kind, kind)
    if not _may_need_emulation(draft, job, kind):
        return without_pragmas(draft, job)
    try:
        words = {token.text for token in reading.expanded(draft)}
        if not any(map(extension_of, words)):
            return without_pragmas(draft, job)
        calls = SubGroupCalls(parsing.whole(parsing.written(draft)), kind)
    except Unreadable as error:
        if job.diagnostics or kind in ("own", "row") or not any(map(extension_of, job.names)):
            raise
        cause = f"{str(error).rstrip('.')}. clcompat cannot read this, and so cannot emulate"
        refusal = f"{cause} sub-groups. Write it in plain OpenCL C. [{job.id}]"
        return draft.then(Step(job.id, deferred_refusal=refusal))
    names: set[str] = set()  # empty for all
    if kind == "warp":
        if any(WARP % (calls.required_size(kernel) or WARP) for kernel in calls.kernels):
            kind = "warp-in-memory"
    elif kind == "row" and not is_fitted:
        if not job.diagnostics and not _ignores_size(draft, words) and _suits_rows(draft, calls):
            return without_pragmas(draft, job)
    elif kind == "own":
        is_size_lost = _ignores_size(draft, words) and not _requires_own_size(draft, words, calls)
        if is_size_lost or _has_none(job) or _rejects_size(job):
            kind = "group"
        elif not (names := _missing(draft, job, calls)):
            return without_pragmas(draft, job)
    unwanted = {"memory.cl", *_FILES.values()} - {_FILES.get(kind, "memory.cl")}
    has_few_turns = any(device.has_few_turns for device in _devices(draft))
    variant = kind + FEW_TURNS if has_few_turns else kind
    return supplied(draft, job, emulate_sub_groups, names, variant, unwanted)


def has_own_sub_groups(draft: Draft) -> bool:
    """Whether the program's sub-groups have the size that the driver gives them."""
    catalogue = draft.given.catalogue
    is_forced = any(
        catalogue.forces(each) for each in catalogue.active if each.action.rewrite == REWRITE
    )
    return default_kind(_devices(draft, may_test=False), is_forced) == "own"


def _may_need_emulation(draft: Draft, job: Job, kind: str) -> bool:
    """Whether the program is worth preprocessing, as far as its words tell."""
    if kind == "own":
        is_suspect = job.diagnostics or draft.emulations or _ignores_size(draft, job.names)
        if not is_suspect and not _wrong(draft, job.names):
            return False
    return any(map(extension_of, job.names)) or bool(job.diagnostics) or reading.usage(draft).pastes


def _kind_in_use(draft: Draft) -> str:
    """The kind of sub-group that the pass has been given, or "" if it does not run."""
    for transform, target in parsing.calls(draft):
        if transform is emulate_sub_groups:
            return target.variant.removesuffix(FEW_TURNS)
    return ""


def _sizes_among(words: Collection[str]) -> list[str]:
    return [name for name in SIZE_ATTRIBUTES if name in words or f"__{name}__" in words]


def _ignores_size(draft: Draft, words: Collection[str]) -> bool:
    """Whether one of the words requires a size in a way that some device does not know."""
    return any(
        offers(profile, SIZE_ATTRIBUTES[name]) is False
        for name in _sizes_among(words)
        for profile in draft.given.profiles
    )


def _requires_own_size(draft: Draft, words: Collection[str], calls: SubGroupCalls) -> bool:
    """Whether each size that is required is the one that the devices have in any case."""
    if _sizes_among(words) != ["intel_reqd_sub_group_size"]:  # which clang knows, and passes over
        return False
    sizes = {calls.required_size(kernel) for kernel in calls.kernels} - {0}
    return all(sizes == {device.own_size} for device in _devices(draft))


def _devices(draft: Draft, *, may_test: bool = True) -> list[Traits]:
    given = draft.given

    def has_failed(workaround_id: str) -> bool:
        workaround = given.catalogue.known.get(workaround_id)
        if workaround and workaround.only_by_self_test and given.catalogue.forces(workaround):
            return True
        return may_test and verdicts.has_failed(draft, workaround_id)

    return given.memo.get(
        ("sub-group traits",), lambda: traits_of(given.catalogue, given.profiles, has_failed)
    )


def _is_unoptimised(draft: Draft) -> bool:
    return "-cl-opt-disable" in draft.words


def _wrong(draft: Draft, names: Collection[str], calls: SubGroupCalls | None = None) -> set[str]:
    """The functions among these that a driver gets wrong in these calls, or else may in some."""
    found: set[str] = set()
    for device in _devices(draft):
        if device.needs_all_unoptimised and _is_unoptimised(draft):
            if not calls or calls.divergent:
                return set(names)
        found.update(filter(device.wrong.fullmatch, names))
        if device.counts_only_ballots and _COUNT in names:
            if not calls or not calls.counts_only_ballots:
                found.add(_COUNT)
        if device.needs_constants:
            suspects = filter(TAKES_CONSTANTS.fullmatch, names)
            found.update(calls.given_variables if calls else suspects)
    return found


def _has_none(job: Job) -> bool:
    """Whether the compiler lacks the very functions that we would build on."""
    return any(_BASIC.search(diagnostic.message) for diagnostic in job.diagnostics)


def _rejects_size(job: Job) -> bool:
    """Whether the compiler cannot give the size that a kernel requires."""
    return any("required subgroup size" in diagnostic.message for diagnostic in job.diagnostics)


def _takes_emulated_type(draft: Draft, calls: SubGroupCalls) -> set[str]:
    return {
        call.name.text
        for call in calls.owners
        if call.name
        and any(
            str(types.element_of(argument.type)) in draft.emulations for argument in call.arguments
        )
    }


def _missing(draft: Draft, job: Job, calls: SubGroupCalls) -> set[str]:
    """A compiler may have functions that its device does not list, so it is asked first."""
    text = " ".join(diagnostic.message for diagnostic in job.diagnostics)
    unlisted = lacking(draft, job) - {"cl_khr_subgroups"} if job.diagnostics else set()
    called = {call.name.text for call in calls.owners if call.name}
    rejected = {name for name in called if extension_of(name) in unlisted or name in text}
    return rejected | _wrong(draft, called, calls) | _takes_emulated_type(draft, calls)


def _suits_rows(draft: Draft, calls: SubGroupCalls) -> bool:
    """Whether the driver's own rows are right. They share barriers, and the last counts as full."""
    names = [built_in_name(call) for call in calls.owners]
    for device in _devices(draft):
        if device.needs_optimisation and _is_unoptimised(draft):
            return False
        if not all(map(device.right_in_rows.fullmatch, names)):
            return False
    for call in calls.owners:
        if any(isinstance(argument.type, types.Opaque) for argument in call.arguments):
            return False
    for kernel in calls.kernels:
        size, shape = calls.required_size(kernel), calls.group_shape(kernel)
        if size and (not shape or math.prod(shape) % size):
            names = [call.name.text for call in calls.calls_of(kernel) if call.name]
            if not all(map(_IGNORES_THE_END.fullmatch, names)):
                return False
    return not calls.divergent and not _takes_emulated_type(draft, calls)


def of_kernels(draft: Draft) -> dict[str, SubGroups]:
    """The sub-groups of each kernel, unless the device's default holds for all."""
    usage = reading.usage(draft)
    if "sub_group" not in usage.text:
        return {}
    in_use = _kind_in_use(draft)
    kind = in_use or default_kind(_devices(draft, may_test=False), False)  # the build is over
    if kind == "own" or not (in_use or _sizes_among(usage.words)):
        return {}
    try:
        calls = SubGroupCalls(parsing.written(draft), kind)
        return {kernel.name: sub_groups for kernel, sub_groups in calls.sub_groups.items()}
    except (Unreadable, Unsound, TooLarge):
        return {}
