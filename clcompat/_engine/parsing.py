"""A draft's program as a typed tree: as it was written, and after the passes of the journal."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TypeVar

from .._analysis.target import Target
from .._devices.profile import has_stray_doubles, lacks_doubles, offers
from .._language import options, recurring
from .._language.dialect import SINGLE_CONSTANTS, Dialect
from .._language.errors import Unreadable
from .._language.prototypes import with_prototypes
from .._language.source import SourceFile
from .._language.unit import Unit
from . import joining, outside, pyopencl_headers, reading
from .draft import Draft, Job, Lowered, Options, PassCall, Step
from .pipeline import Condition, Detector, Transform

T = TypeVar("T")


def target(draft: Draft, names: frozenset[str] = frozenset()) -> Target:
    """What a detector or a pass is told of this build."""
    return Target(names, separate=draft.given.request.separate, std=draft.std)


def _dialect(draft: Draft) -> Dialect:
    """The language that the user wrote in, whatever version we have moved the build to."""
    asked = options.language(draft.given.options)
    has_doubles = not any(map(lacks_doubles, draft.profiles))  # its own, or emulated
    if in_compiler := any(map(has_stray_doubles, draft.given.profiles)):
        # Literals are floats until doubles are emulated. The option that we add for that does not
        # reach emulated ones, which are bits by then, so only the user's counts.
        is_single = not has_doubles or _has_single_constants(draft.given.options)
    else:
        is_single = _has_single_constants(draft.options)
    return Dialect(
        generic=not asked or asked >= "2.0",
        later=asked >= "2.0",
        doubles=has_doubles or in_compiler,
        halves=all(offers(profile, "cl_khr_fp16") for profile in draft.profiles),
        single_constants=is_single,
        address_bits=32 if draft.given.profiles[0].address_bits == 32 else 64,
    )


def _has_single_constants(given: Options) -> bool:
    return any(option.flag == SINGLE_CONSTANTS for option in given)


def written(draft: Draft) -> Unit:
    """The program before any pass. Raises Unreadable or TooLarge."""
    return draft.given.memo.get(("written", draft), lambda: _written(draft))


def _written(draft: Draft) -> Unit:
    expansion, tokens = reading.expand(draft)
    dialect = _dialect(draft)
    # The checker knows the built-ins that our own preludes supply, but not what others add.
    has_foreign = any(not insert.file.ours for insert in draft.inserts.values())
    foreign = reading.preludes(draft) if has_foreign else ""

    def read() -> Unit:
        ask = partial(reading.facts, draft, after_preludes=False)
        preludes = SourceFile("<preludes>", foreign)
        needed = tokens
        if reading.usage(draft).has_pyopencls_headers and not draft.given.request.separate:
            needed = pyopencl_headers.without_unused(tokens)
        unit = Unit(needed, dialect, outside.reader(preludes, reading.headers(draft), ask, dialect))
        return with_prototypes(unit, separate=draft.given.request.separate)

    return draft.given.memo.get(("unit", expansion, dialect, foreign), read)


def calls(draft: Draft, *, on_routines: bool = False) -> list[PassCall]:
    """The calls for the passes of the journal, in the order in which the passes run."""
    targets: dict[Transform, Target] = {}
    for step in draft.journal:
        if step.call:
            transform, new = step.call
            targets[transform] = _merged(targets.get(transform, new), new)
    if not targets:
        return []
    return [
        PassCall(each.transform, replace(targets[each.transform], is_library=on_routines))
        for each in draft.given.pipeline.passes
        if each.transform in targets and (each.cures_routines or not on_routines)
    ]


def _merged(old: Target, new: Target) -> Target:
    """The target of a pass that two workarounds call for. No names means all names."""
    return replace(
        new,
        names=old.names | new.names if old.names and new.names else frozenset(),
        repairing=old.repairing or new.repairing,
        replacements=tuple(dict.fromkeys(old.replacements + new.replacements)),
    )


def rewritten(draft: Draft) -> Unit:
    """The program after the passes. Raises Unreadable, TooLarge or Unsound."""
    memo = draft.given.memo
    return memo.get(("rewritten", draft), lambda: _after(draft, written(draft), calls(draft)))


def before(draft: Draft, transform: Transform) -> Unit:
    """The unit that one of the journal's passes is given. Raises as rewritten() does."""
    earlier = takewhile(lambda call: call.transform is not transform, calls(draft))
    return _as_needed_by(draft, transform, _after(draft, written(draft), list(earlier)))


def _as_needed_by(draft: Draft, transform: Transform, unit: Unit) -> Unit:
    """The unit with the preludes, if this is the first pass that needs them."""
    needing = draft.given.pipeline.needing_preludes
    first = next((call.transform for call in calls(draft) if call.transform in needing), None)
    return joining.with_preludes(draft, unit) if transform is first else unit


def lowered(draft: Draft, instead: Unit | None = None) -> Lowered | None:
    """The program without its emulated types, or None if it has none. Raises as rewritten() does.

    Its routines get the cures as a unit of their own, so that the program is not parsed again.
    """
    for step in draft.journal:
        if step.emulation:
            emulated = step.emulation.lower(draft, instead or rewritten(draft))
            cured = _after(draft, emulated.routines, calls(draft, on_routines=True))
            return emulated._replace(routines=cured)
    return None


def units(draft: Draft) -> Iterator[Unit]:
    """The program after the passes, and then the routines of its emulated types, if it has any."""
    yield rewritten(draft)
    if emulated := lowered(draft):
        yield emulated.routines


def _after(draft: Draft, unit: Unit, passes: list[PassCall]) -> Unit:
    for transform, given in passes:
        aim = replace(given, separate=draft.given.request.separate, std=draft.std)
        if draft.holds_preludes:
            unit = _as_needed_by(draft, transform, unit)
        run = partial(_on_tree, unit, transform, aim)
        run_once = partial(recurring.rewritten, unit, (transform, aim), run)
        unit = draft.given.memo.get((transform, unit, aim), run_once)
    return unit


def whole(unit: Unit) -> Unit:
    """The unit itself. Raises Unreadable unless its tree is complete."""
    if unit.problems:
        raise unit.problems[0].with_traceback(None)
    return unit


def _on_tree(unit: Unit, function: Callable[[Unit, Target], T], aim: Target) -> T:
    try:
        return function(whole(unit), aim)
    except RecursionError:
        raise Unreadable(unit.tokens[0], "the program nests too deeply to be read") from None


def detected(
    draft: Draft, detector: Detector | Condition, names: frozenset[str] = frozenset()
) -> str:
    """Where the program shows what the detector looks for, or "". Raises as rewritten() does."""
    aim = target(draft, names)
    if isinstance(detector, Condition):
        return draft.given.request.name if detector.holds(aim) else ""
    places = (_place_in(draft, unit, detector, aim) for unit in units(draft))
    return next(filter(None, places), "")


def detected_as_written(draft: Draft, detector: Detector) -> str:
    """The same for the program before any pass. Raises as written() does."""
    return _place_in(draft, written(draft), detector, target(draft))


def _place_in(draft: Draft, unit: Unit, detector: Detector, aim: Target) -> str:
    def first_place(unit: Unit, aim: Target) -> str:
        return next((str(unit.token(node).place) for node in detector.find(unit, aim)), "")

    if detector.may_find and not detector.may_find(unit.words, aim):
        return ""
    draft.given.memo.has_parsed = True
    run = partial(_on_tree, unit, first_place, aim)
    run_once = partial(recurring.place, unit, (detector, aim), run)
    return draft.given.memo.get((detector, unit, aim), run_once)


def with_pass(draft: Draft, job: Job, transform: Transform, names: Collection[str] = ()) -> Draft:
    """The draft with this pass for these names, or the same draft if the pass changes nothing."""
    aim = Target(frozenset(names), repairing=bool(job.diagnostics))
    return with_call(draft, job, PassCall(transform, aim))


def with_call(draft: Draft, job: Job, call: PassCall) -> Draft:
    """The draft with this call, or the same draft if it changes nothing.

    Raises Unsound if the pass left the program as it was, and remarked why.
    """
    changed = draft.then(Step(job.id, call=call))
    draft.given.memo.has_parsed = True
    if not all(map(Unit.reads_like, units(draft), units(changed))):
        return changed
    before, after = rewritten(draft), rewritten(changed)
    for remark in after.remarks:
        if remark not in before.remarks:
            raise remark
    return draft
