"""Decides what a variant of a kernel takes, and tells the runtime how to launch it."""

from __future__ import annotations

from ..._adjustments.build_options import with_argument_names
from ..._analysis import memory_use
from ..._analysis.fit import Fit
from ..._analysis.target import Target
from ..._catalogue.workaround import Names
from ..._engine import parsing, prelude, reading
from ..._engine.draft import Draft, Job, PassCall, Step
from ..._engine.pipeline import Transform
from ..._engine.pyopencl_headers import is_pyopencls
from ..._engine.sourcemap import Output
from ..._language import options
from ..._language.errors import Refusal, Unreadable, Unsound
from ..sub_groups.deciding import has_own_sub_groups
from . import spill_constant_memory, spill_local_memory
from .defer_kernels import CONSTANT, LOCAL, defer_kernels
from .fit_groups import as_folded, fit_groups, is_folded
from .isolate_kernel import isolate_kernel, only_reached
from .waiting import waiting_loops

_WAITS = (
    "work-items may wait for one another in this loop, and on this device they cannot all run at "
    "once. Have them meet at a barrier."
)
# A program without these cannot tell one local size from another, and is short of no memory.
_TELLING = Names(
    (
        *("get_local_*", "get_group_id", "get_num_groups", "get_enqueued_local_size"),
        *("barrier", "*work_group*", "*sub_group*", "local", "__local", "constant", "__constant"),
        *("volatile", "__volatile*", "atom*_*", "__sync_*", "__atomic_*", "*mem_fence", "*_pipe"),
        *("asm", "__asm*", "__builtin_amdgcn_*", "__nvvm_*", "opencl_*", "enqueue_kernel"),
    )
)


def decide_groups(draft: Draft, job: Job) -> Draft:
    """For a group that is too large, or does not divide the global size."""
    fit = draft.given.request.fit
    return _as_variant(draft, job, fit) if fit and job.id in fit.workarounds else draft


def decide_local_memory(draft: Draft, job: Job) -> Draft:
    return _decide_memory(draft, job, LOCAL)


def decide_constant_memory(draft: Draft, job: Job) -> Draft:
    return _decide_memory(draft, job, CONSTANT)


def _decide_memory(draft: Draft, job: Job, shortage: str) -> Draft:
    """Spill in a variant. In a program that the compiler has rejected, leave that to variants."""
    if draft.given.request.fit or not job.diagnostics:
        return decide_groups(draft, job)
    return _deferred(draft, job, shortage)


def decide_large_kernels(draft: Draft, job: Job) -> Draft:
    """For a driver that builds a kernel with too much local memory, and then cannot create it."""
    limits = [profile.local_mem_size for profile in draft.given.profiles if profile.local_mem_size]
    if draft.given.request.fit or not limits:
        return draft
    uses = memory_use.of_kernels(parsing.whole(parsing.rewritten(draft))).values()
    if any(use.local_bytes > min(limits) for use in uses):
        return _deferred(draft, job, LOCAL)
    return draft


def _deferred(draft: Draft, job: Job, shortage: str) -> Draft:
    deferred = parsing.with_call(draft, job, PassCall(defer_kernels, Target(frozenset([shortage]))))
    return draft if deferred is draft else with_argument_names(deferred, job)


def _as_variant(draft: Draft, job: Job, fit: Fit) -> Draft:
    """The first of a variant's workarounds calls for the passes of all."""
    if job.id in draft.performed:
        return draft
    if job.id != fit.workarounds[0]:
        return draft.then(Step(job.id))
    try:
        changed = _with_passes(draft, job, fit)
        parsing.rewritten(changed)
    except Unreadable as error:
        raise Unsound(error.at, f"{error.reason}, so clcompat cannot read the program.") from None
    return changed


def _with_passes(draft: Draft, job: Job, fit: Fit) -> Draft:
    target = Target(fit=fit if has_own_sub_groups(draft) else fit._replace(sub_group_size=0))
    draft = draft.then(Step(job.id, call=PassCall(isolate_kernel, target)))
    is_spilled = fit.local_room is not None
    if fit.real != fit.asked or is_spilled:
        # A helper that waits is still there after `lock-step` has inlined it.
        isolated = only_reached(parsing.whole(parsing.rewritten(draft)), fit)
        for loop in waiting_loops(isolated, across_groups=is_spilled):
            raise Unsound(isolated.token(loop), _WAITS)
    wanted: dict[Transform, bool] = {
        spill_constant_memory.spill_constant_memory: fit.constant_room is not None,
        spill_local_memory.spill_local_memory: is_spilled,
        fit_groups: bool(fit.asked),
    }
    calls = [PassCall(transform, target) for transform, is_wanted in wanted.items() if is_wanted]
    return draft.then(*(Step(job.id, call=call) for call in calls))


def sees_groups(draft: Draft) -> bool:
    """Whether a launch of this program may need a variant, as far as its words tell."""
    usage = reading.usage(draft)
    has_foreign = any(not insert.file.ours for insert in draft.inserts.values())
    words = usage.words | prelude.words(prelude.parts(draft)) if has_foreign else usage.words
    is_deferred = any(call.transform is defer_kernels for call in parsing.calls(draft))
    return usage.pastes or is_deferred or bool(_TELLING.among(words))


def with_headers(draft: Draft) -> str:
    """The source with its headers in it, for a variant that is built after they have changed.

    It is "" if the program has none of its own, or takes some in another way.
    """
    search, given = reading.headers(draft), draft.given
    if all(map(is_pyopencls, search.files)) or search.incomplete or search.is_queried:
        return ""
    is_forced = any(option.flag in options.FILES for option in given.options)
    if is_forced or any("include" in file.text for file in given.project):
        return ""
    output = Output(search)
    try:
        output.add_with_includes(given.main)
    except Refusal:  # they include one another, and only conditionals end that
        return ""
    return output.text


def takes_uneven_groups(draft: Draft) -> bool:
    """Whether the user's options allow a last group that is smaller."""
    given = draft.given.options
    is_uniform = any(option.flag == "-cl-uniform-work-group-size" for option in given)
    return options.language(given) >= "2.0" and not is_uniform


def launching(draft: Draft) -> dict[str, object]:
    """What the runtime must know to launch a variant. It is empty for any other program."""
    if not (fit := draft.given.request.fit):
        return {}
    target, facts = Target(fit=fit, std=draft.std), dict[str, object]()
    if fit.constant_room is not None:
        unit = parsing.before(draft, spill_constant_memory.spill_constant_memory)
        constants = spill_constant_memory.spill(unit, target)
        facts |= {"tables": constants.tables, "spills_constants": constants.has_moved}
    if fit.local_room is not None:
        unit = parsing.before(draft, spill_local_memory.spill_local_memory)
        spilled = spill_local_memory.spill(unit, target)
        facts |= {"declared_bytes": spilled.declared_bytes, "local_arguments": spilled.arguments}
    if fit.asked:
        unit = only_reached(parsing.before(draft, fit_groups), fit)
        facts["is_folded"] = is_folded(unit)
        facts["real"] = as_folded(unit, fit).real if facts["is_folded"] else fit.real
    return facts
