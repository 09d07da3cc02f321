"""The examination of the set-up: each driver's entry in a process of its own, and then all."""

from __future__ import annotations

import math
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy
import pyopencl

from ..._system.icd import loaders, problems, registry
from ..._system.icd.entries import Entry
from ..._system.icd.problems import Problem
from ..._system.workers import DriverFault, Worker
from .. import layout
from ..devices import loading
from ..devices.loading import Outcome

_USERS_OF_LIBCLC = {"rusticl", "Clover"}
_HARMLESS = {"deselected", "disabled", "other-architecture", "rusticl-idle", "rusticl-not-enabled"}


@dataclass(frozen=True)
class Driver:
    entry: Entry
    devices: Sequence[str]
    problem: Problem | None

    @property
    def is_broken(self) -> bool:
        if self.problem is None or self.problem.id in _HARMLESS:
            return False
        # The registry keeps the entry of an adapter that is gone, and the loader never reads it.
        return not (self.problem.id == "missing-library" and registry.is_of_adapter(self.entry))

    @property
    def fails_to_load(self) -> bool:
        """Whether it crashes or hangs as it loads, alone or beside another."""
        return self.problem is not None and self.problem.id.startswith(("crash", "hang"))


@dataclass(frozen=True)
class Setup:
    drivers: Sequence[Driver]
    problems: Sequence[Problem]  # those of no one entry

    @property
    def is_clean(self) -> bool:
        return not any(driver.is_broken for driver in self.drivers)

    def record(self, cleaned: Callable[[str], str]) -> dict[str, Any]:
        """The set-up as JSON has it, with each text put through `cleaned`."""

        def of_problem(problem: Problem) -> dict[str, str]:
            return {
                "id": problem.id,
                "cause": cleaned(problem.cause),
                "cure": cleaned(problem.cure),
            }

        drivers = [
            {
                "entry": cleaned(driver.entry.place),
                "library": cleaned(driver.entry.library),
                "devices": driver.devices,
                "problem": driver.problem and of_problem(driver.problem),
            }
            for driver in self.drivers
        ]
        loader = loaders.current().file
        return {
            "loader": loader and cleaned(str(loader)),
            "drivers": drivers,
            "problems": list(map(of_problem, self.problems)),
        }

    def __str__(self) -> str:
        loader = loaders.current().file
        lines = [f"Set-up, with the loader {loader}" if loader else "Set-up"]
        for driver in self.drivers:
            state = ", ".join(driver.devices) or "no device"
            lines.append(f"  {driver.entry}: {state}")
            if driver.problem:
                lines += [f"    {driver.problem.cause}", f"    {driver.problem.cure}"]
        if not self.drivers and sys.platform != "darwin":  # Apple's drivers need none
            lines.append("  No entry registers a driver.")
        for problem in self.problems:
            lines += [f"  {problem.cause}", f"    {problem.cure}"]
        return "\n".join(lines)


def examine(seconds: float) -> Setup:
    loader = loaders.current()
    search = loader.search()
    entries = loader.entries()
    alone = loading.load_each([entry for entry in entries if entry.is_enabled], seconds)
    culprits = loading.culprits(alone, seconds)
    drivers = []
    for entry in sorted(entries):
        outcome = alone.get(entry, Outcome())
        if entry in culprits:
            problem: Problem | None = culprits[entry]
        elif outcome.devices:
            problem = problems.of_cache(entry) or _of_libclc(entry, outcome, seconds)
        elif outcome.platforms:
            problem = problems.of_idle_driver(entry)
        else:
            problem = problems.of_entry(entry, search) or _of_refusal(entry, outcome, seconds)
        drivers.append(Driver(entry, outcome.devices, problem))
    return Setup(drivers, list(problems.of_machine(loader, search)))


def _of_refusal(entry: Entry, outcome: Outcome, seconds: float) -> Problem | None:
    refusal = outcome.refusal or loading.refusal(entry, seconds)
    if not refusal:  # it has loaded, and has no hardware here
        return problems.of_idle_driver(entry)
    cause = f"{entry} cannot be loaded: {refusal.rstrip('.')}."
    if "GLIBCXX" in cause or "CXXABI" in cause:
        cure = "Update that libstdc++; in conda, with `conda install -c conda-forge libstdcxx`."
    else:
        cure = f"Install a driver that is made for this system, or {problems.removal(entry)}."
    return Problem("not-loadable", cause, cure)


def _of_libclc(entry: Entry, outcome: Outcome, seconds: float) -> Problem | None:
    """The problem of a Mesa that runs a kernel, and not the same with a call of sin()."""
    if _USERS_OF_LIBCLC.isdisjoint(outcome.platforms):
        return None
    with Worker(seconds, None) as worker:

        def failure(function: str, expected: float) -> str:
            try:
                return worker.call(_failure_to_run, entry, function, expected)
            except DriverFault as fault:
                return str(fault)

        said = failure("sin", math.sin(1))
        if not said or failure("", 1):
            return None
    cause = f"The libclc of {entry} cannot link sin(): {said.rstrip('.')}."
    cure = "Install another release of libclc. With Mesa 26, 22.1 fails and 19 works."
    return Problem("libclc", cause, cure)


def _failure_to_run(entry: Entry, function: str, expected: float) -> str:
    """In a worker: what goes wrong with a kernel that calls the function with 1, or ""."""
    with loading.showing([entry]):
        platforms = pyopencl.get_platforms()
    device = next(device for platform in platforms for device in platform.get_devices())
    context = pyopencl.Context([device])
    source = files(__package__).joinpath("link_test.cl").read_text("utf-8")
    program = pyopencl.Program(context, source)
    # Mesa's cache would answer for a kernel that it has linked with another libclc.
    options = [f"-DFUNCTION={function}", f"-DUNIQUE={random.randrange(2**24)}"]
    with warnings.catch_warnings(action="ignore"):
        try:
            [kernel] = program.build(options, cache_dir=False).all_kernels()  # type: ignore[arg-type]
        except pyopencl.Error as error:
            lines = layout.without_restatements(str(error))
            return next(line for line in reversed(lines) if not line.startswith("(source saved"))
    values, queue = numpy.ones(2, numpy.float32), pyopencl.CommandQueue(context)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel(queue, (1,), None, buffer)
    pyopencl.enqueue_copy(queue, values, buffer)
    return "" if math.isclose(values[0], expected, rel_tol=0.01) else f"it gives {values[0]} for 1"
