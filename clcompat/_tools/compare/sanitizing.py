"""What Oclgrind finds in a launch."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from ..._system.errors import ConfigError
from ..._system.workers import DriverFault, Hang, Worker
from ..sanitize import oclgrind
from ..sanitize.violations import Violation
from . import replays
from .bench import Bench
from .findings import Cause
from .recording.archive import Launch
from .recording.contents import Memory

_SECONDS = 30
_MOST_REPORTS = 3
_MOST_WORK_ITEMS = 2**20  # Oclgrind runs less than a million a second
_FIRST_BYTES, _FIRST_WORK_ITEMS = 2**20, 4096
_QUICK = {"OCLGRIND_QUICK": "1"}  # the first and the last group
_ONLY_ACCESSES = {"OCLGRIND_DATA_RACES": "0", "OCLGRIND_UNINITIALIZED": "0"}


@dataclass(frozen=True)
class _Check:
    violations: Sequence[Violation] = ()  # in the order in which they happened
    remarks: Sequence[str] = ()
    obstacle: DriverFault | None = None  # what kept it from checking everything


def _run(bench: Bench, launch: Launch, before: Memory, **variables: str) -> _Check:
    environment, obstacle = dict(os.environ), None
    seconds = min(bench.options.seconds, _SECONDS)
    with (
        oclgrind.watching(environment) as log,
        Worker(seconds, Path(environment["OCL_ICD_VENDORS"])) as worker,
    ):
        try:
            given = environment | variables, bench.build, launch, before
            if not worker.call(replays.run_sanitized, *given):
                obstacle = DriverFault("it does not build there")
        except Hang:
            obstacle = Hang("the whole launch takes too long there")
        except DriverFault as fault:
            obstacle = fault
    # A replay gives every buffer as bytes, so its dtypes mean nothing.
    violations = [violation for violation in log.findings if violation.rule != "dtype-mismatch"]
    return _Check(violations, log.remarks, obstacle)


def _whole(bench: Bench, **variables: str) -> _Check:
    """Check the launch, or its first and last groups if all of it takes too long."""
    check = _Check(obstacle=Hang("the whole launch takes too long there"))
    if math.prod(bench.launch.call["global"]) <= _MOST_WORK_ITEMS:
        check = _run(bench, bench.launch, bench.before, **variables)
    if isinstance(check.obstacle, Hang) and not check.violations:
        quick = _run(bench, bench.launch, bench.before, **variables, **_QUICK)
        return replace(quick, obstacle=check.obstacle)
    return check


def _at_the_start(bench: Bench) -> list[Violation]:
    """What the first groups do wrong, in as much of each buffer as can be searched for races."""
    call, most = dict(bench.launch.call), _FIRST_BYTES // len(bench.before)
    whole = bench.archive.contents(bench.launch.before)
    before = [replace(content, size=min(content.size, most)) for content in whole]
    call["arguments"] = [dict(argument) for argument in call["arguments"]]
    for argument in call["arguments"]:
        if "memory" in argument and argument["offset"] + argument["size"] > most:
            if argument["kind"] == "image" or argument["offset"] >= most:
                return []
            argument["size"] = most - argument["offset"]
    variables = {"OCLGRIND_NUM_THREADS": "1"}
    if bench.is_wholly_read and not bench.signature.knows_its_extent:
        group = call["local"] or [1] * len(call["global"])
        counts = [max(2, _FIRST_WORK_ITEMS // math.prod(group) // 2), 2, 1]
        each = zip(call["global"], group, counts, strict=False)
        call["global"] = [min(size, step * count) for size, step, count in each]
    else:
        variables |= _QUICK
    check = _run(bench, replace(bench.launch, call=call), before, **variables)
    # Once it has gone past the end of what it was given, it no longer does what the launch did.
    return list(takewhile(lambda violation: violation.rule != "invalid-access", check.violations))


def _check(bench: Bench) -> _Check:
    if not bench.is_large:
        return _whole(bench)
    # The search for races takes about 50 bytes for each byte of memory.
    accesses = _whole(bench, **_ONLY_ACCESSES)
    too_large = DriverFault(
        "in a launch with this much memory, only the start is searched for races. "
        "`clcompat run --sanitize` searches all of it"
    )
    violations = [*_at_the_start(bench), *accesses.violations]
    return _Check(violations, obstacle=accesses.obstacle or too_large)


def loses_updates(bench: Bench) -> bool:
    """Whether Oclgrind finds a race between two writes in the first groups.

    A race with a read says less, since each loop of compare-and-swap begins with one.
    """
    try:
        violations = _at_the_start(bench)
    except ConfigError:  # it is not installed
        return False
    return any(violation.message.startswith("write-write") for violation in violations)


def on_oclgrind(bench: Bench) -> Iterator[Cause]:
    """What the sanitizer finds in the launch."""
    try:
        check = _check(bench)
    except ConfigError:
        yield Cause("unchecked", "pip install 'pyopencl[oclgrind]' to have it checked for races")
        return
    faults = {(fault.rule, fault.place.line): fault for fault in check.violations}
    for fault in list(faults.values())[:_MOST_REPORTS]:
        excerpt = f"\n    {fault.place.excerpt.strip()[:200]}" if fault.place.excerpt else ""
        yield Cause(fault.rule, f"Oclgrind finds at {fault.place}: {fault.message}{excerpt}")
    if check.obstacle and not faults:
        yield Cause("unchecked", f"Oclgrind could not check it: {check.obstacle}")
    elif not faults:
        yield Cause("clean", "; ".join(["Oclgrind finds no fault in it", *check.remarks]))
