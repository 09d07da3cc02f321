"""Loading drivers in other processes, alone and together, to see which crash or hang."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pyopencl

from ..._pyopencl.patching import original
from ..._system.icd import entries as icd_files
from ..._system.icd import loaders, problems
from ..._system.icd.entries import Entry
from ..._system.icd.problems import Problem
from ..._system.workers import Crash, DriverFault, Hang, Worker
from . import direct

_VARIABLES = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "PYOPENCL_HOME")


class Outcome(NamedTuple):
    """What came of loading some drivers."""

    devices: Sequence[str] = ()
    platforms: Sequence[str] = ()
    refusal: str = ""  # why a driver could not be loaded at all
    fault: Crash | Hang | None = None
    seconds: float = 0


@contextmanager
def showing(entries: Sequence[Entry]) -> Iterator[None]:
    """If the loader starts within the block, it loads these drivers alone, and in this order."""
    earlier = {name: os.environ.pop(name, None) for name in _VARIABLES}
    try:
        with tempfile.TemporaryDirectory(prefix="clcompat-") as folder:
            for number in range(len(entries)):
                Path(folder, f"{number}.icd").touch()
            for file, entry in zip(icd_files.files_in(Path(folder)), entries, strict=True):
                file.write_bytes(os.fsencode(entry.library))
            # Some of Khronos's loaders put no slash before a file's name.
            os.environ.update(OCL_ICD_VENDORS=folder + os.sep, PYOPENCL_HOME=folder)
            yield
    finally:
        for name, value in earlier.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def load_here() -> Outcome:
    """Start the loader in this process, and ask each driver for its devices."""
    devices, platforms = [], []
    with suppress(pyopencl.Error):  # how the loader says that there is no platform
        for platform in original("pyopencl:get_platforms")():
            with suppress(pyopencl.Error):
                platforms.append(platform.name)
                found = original("pyopencl._cl:Platform.get_devices")(platform)
                devices += [device.name.strip() for device in found]
    return Outcome(devices, platforms)


def _load_in_worker(entries: Sequence[Entry] | None) -> Outcome:
    started = time.monotonic()
    if entries is None:
        outcome = load_here()
    elif loaders.current().can_hide:
        with showing(entries):
            outcome = load_here()
    else:
        outcome = _load_directly([entry.library for entry in entries])
    return outcome._replace(seconds=time.monotonic() - started)


def refusal(entry: Entry, seconds: float) -> str:
    """Why the loader passed over a driver, or "" if that just has no platform here.

    This takes a new process: a driver that the loader has given up may crash if it starts again.
    """
    library = loaders.current().search().find(entry.library) or entry.library
    with Worker(seconds, None) as worker, suppress(DriverFault):
        return worker.call(_load_directly, [str(library)]).refusal
    return ""


def _load_directly(libraries: Sequence[str]) -> Outcome:
    devices, platforms, said = [], [], ""
    for library in libraries:
        try:
            for platform, names in direct.platforms(library):
                platforms.append(platform)
                devices += names
        except OSError as error:
            said = str(error)
    return Outcome(devices, platforms, said)


def load(entries: Sequence[Entry] | None, seconds: float) -> Outcome:
    """Load these drivers in a new process, or with None whichever the loader finds."""
    with Worker(seconds, None) as worker:
        return _load_with(worker, entries)


def load_each(entries: Sequence[Entry], seconds: float) -> dict[Entry, Outcome]:
    """Load each driver in a process of its own."""
    # On Ctrl-C the workers are ended first, or the pool would wait for one that hangs.
    with ThreadPoolExecutor(max(1, len(entries))) as pool, ExitStack() as stack:
        workers = [stack.enter_context(Worker(seconds, None)) for _ in entries]
        outcomes = pool.map(_load_with, workers, [[entry] for entry in entries])
        return dict(zip(entries, outcomes, strict=True))


def _load_with(worker: Worker, entries: Sequence[Entry] | None) -> Outcome:
    # Under `clcompat run`, PYTHONPATH would bring the program's tools into the worker.
    worker.environment = {name: os.environ[name] for name in os.environ if name != "PYTHONPATH"}
    try:
        return worker.call(_load_in_worker, entries)
    except (Crash, Hang) as fault:
        return Outcome(fault=fault)
    except DriverFault as fault:  # it was killed or did not start, which is not the driver's doing
        return Outcome(refusal=str(fault))
    finally:
        worker.stop()


def culprits(alone: dict[Entry, Outcome], seconds: float) -> dict[Entry, Problem]:
    """The drivers to leave out so that the rest load together, given how each loads alone."""
    found = {
        entry: _problem(entry, outcome.fault, [])
        for entry, outcome in alone.items()
        if outcome.fault
    }
    rest = [entry for entry in alone if entry not in found]

    def fault_of(*chosen: Entry) -> Crash | Hang | None:
        limit = seconds + round(sum(alone[entry].seconds for entry in chosen), 1)
        return load([entry for entry in rest if entry in chosen], limit).fault

    if len(rest) < 2 or not fault_of(*rest):
        return found
    first, *others = sorted(rest, key=lambda entry: not alone[entry].devices)
    kept = [first]
    for entry in others:
        if fault := fault_of(entry, *kept):
            rivals = [rival for rival in kept if len(kept) > 1 and fault_of(entry, rival)]
            found[entry] = _problem(entry, fault, rivals or kept)
        else:
            kept.append(entry)
    return found


def _problem(entry: Entry, fault: Crash | Hang, rivals: Sequence[Entry]) -> Problem:
    kind = "hang" if isinstance(fault, Hang) else "crash"
    if not rivals:
        cause = f"While {entry} was loading, {str(fault).rstrip('.')}."
        return Problem(kind, cause, f"Update that driver, or {problems.removal(entry)}.")
    beside = " and ".join(map(str, rivals))
    cause = f"{entry} loads alone, but beside {beside} {str(fault).rstrip('.')}."
    cure = f"Keep one of them: {problems.removal(entry)}."
    if not loaders.current().is_khronos:
        cure = f"Show a program one of them, as with OCL_ICD_VENDORS={entry.path}."
    return Problem(f"{kind}-beside-another", cause, cure)
