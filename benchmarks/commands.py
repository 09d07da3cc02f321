"""Each command as users call it, on a small and a large input.

The baseline is plain pyopencl doing the least that the job needs, or the same command on a tenth
of the input. Times are by the clock. The processor's, in brackets, include every child process.
"""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clcompat._tools.devices import icds

from . import sources, table
from .sampling import Sampler, alternate

_HERE = Path(__file__).parent
_JOBS = str(_HERE / "plain_jobs.py")
_WORKAROUNDS = ("ctz", "mix", "null", "m-pi", "bare-label", "local-scope", "sign", "step")
_BUILT_INS = ("floor", "ceil", "fmin", "popcount", "rotate", "hadd", "exp2", "copysign")
_LOG_LINE = "step {0}: loss 0.{0}, <source>:{0}:7: warning: unused variable 'tile_{0}'\n"


@dataclass(frozen=True)
class Call:
    """One command line of Python's, and what it finds in its working directory."""

    words: Sequence[str]
    files: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    is_cold: bool = False  # whether each run gets kernels that no cache has
    before: Sequence[str] = ()  # a command line that prepares the directory


Case = tuple[str, Call, Call]  # the measure, the baseline and ours


def _ours(*words: str, **keywords: Any) -> Call:
    return Call(["-m", "clcompat", *words], **keywords)


def _plain(*words: str, **keywords: Any) -> Call:
    return Call([_JOBS, *words], **keywords)


def _kernels(count: int, size: int) -> dict[str, str]:
    marks = (f"__constant int file = {number};\n" for number in range(count))
    return {f"k{number}.cl": sources.sized(size) + mark for number, mark in enumerate(marks)}


def _devices() -> Iterator[Case]:
    yield "devices", _plain("describe"), _ours("devices")
    recorded = "devices", "--recorded", "--json"
    one = _ours(*recorded, "--device", "apple-m1")
    yield "devices, every record against one", one, _ours(*recorded)


def _show() -> Iterator[Case]:
    for size in (2, 200):
        given: dict[str, Any] = {"files": _kernels(1, size * 1000), "is_cold": True}
        baseline = _plain("build_on_the_first", "k0.cl", **given)
        yield f"show, {size} kB", baseline, _ours("show", "k0.cl", "--diff", **given)


def _check() -> Iterator[Case]:
    for count, label in ((1, "1 file"), (30, "30 files")):
        files = _kernels(count, 4000)
        baseline = _plain("build", *files, files=files, is_cold=True)
        yield f"check, {label}", baseline, _ours("check", ".", files=files, is_cold=True)


def _lints() -> Iterator[Case]:
    def lint(count: int, size: int) -> Call:
        return _ours("check", "--lint-only", ".", files=_kernels(count, size))

    yield "check --lint-only, 1 file", _plain("start"), lint(1, 4000)
    yield "check --lint-only, 100 files against 10", lint(10, 4000), lint(100, 4000)
    yield "check --lint-only, 400 kB against 40", lint(1, 40_000), lint(1, 400_000)


def _doctor() -> Iterator[Case]:
    """Each thing is tried twice, with and without its cure. So the baseline tries two kernels."""
    for flags, names in (((), _WORKAROUNDS), (("--built-ins",), _BUILT_INS)):
        for count in (1, len(names)):
            files = _kernels(2 * count, 1000)
            variables = {"XDG_CACHE_HOME": "cache", "POCL_CACHE_DIR": "cache"}  # as empty as ours
            baseline = _plain("try_each", *files, files=files, variables=variables, is_cold=True)
            measure = " ".join(["doctor", *flags]) + f", {count} named"
            yield measure, baseline, _ours("doctor", *flags, *names[:count])


def _run() -> Iterator[Case]:
    inputs = ("1 launch", 1, 1), ("10 programs of 2,000 launches", 10, 2000)
    for label, programs, launches in inputs:
        files = _kernels(programs, 4000)
        script = [_JOBS, "program", "64", str(launches), *files]
        for flags in ((), ("--device", "0:0"), ("--like", "apple-m1")):
            measure = " ".join(["run", *flags[:1]]) + f", {label}"
            variables = {"PYOPENCL_CTX": "0:0"} if "--device" in flags else {}
            baseline = Call(script, files, variables)
            yield measure, baseline, _ours("run", *flags, *script, files=files)


def _sanitize() -> Iterator[Case]:
    """The baseline is Oclgrind with the same checks of its own."""
    known = icds.in_folders(icds.WHEELS, *icds.SYSTEM)
    for icd in [file for file in known if "oclgrind" in file.name][:1]:
        variables = {"OCL_ICD_VENDORS": str(icd), "PYOPENCL_CTX": "0"}
        variables |= {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1"}
        for size, launches in ((64, 1), (512, 20)):
            files = _kernels(1, 4000)
            script = [_JOBS, "program", str(size), str(launches), *files]
            ours = _ours("run", "--sanitize", *script, files=files)
            measure = f"run --sanitize, {size * launches:,} work-items"
            yield measure, Call(script, files, variables), ours


def _why() -> Iterator[Case]:
    def of_log(lines: int) -> Call:
        log = "".join(map(_LOG_LINE.format, range(lines))) + "clFinish failed: OUT_OF_RESOURCES"
        return _ours("why", "-", files={"input": log})

    yield "why, an error's number", _plain("start"), _ours("why", "-5")
    yield "why, a log of 20,000 lines against 2,000", of_log(2000), of_log(20_000)


def _cache() -> Iterator[Case]:
    def of_entries(count: int) -> Call:
        files = {f"{number:064x}": "" for number in range(count)}
        return _ours("cache", files=files, variables={"CLCOMPAT_CACHE_DIR": "."})

    yield "cache, 10 entries", _plain("start"), of_entries(10)
    yield "cache, 20,000 entries against 2,000", of_entries(2000), of_entries(20_000)


def _project(preludes: int) -> dict[str, str]:
    files = {f"p{number}.h": sources.numbered("stage", 1, number) for number in range(preludes)}
    config = "".join(f'[[prelude]]\nfile = "{name}"\n' for name in files)
    return {**files, "clcompat.toml": config}


def _pins() -> Iterator[Case]:
    freeze = _ours("freeze", "pin", "--library", "--name", "acme-cl", "--version", "1").words

    def sets(preludes: int) -> Call:
        files = {**_project(preludes), "pinned.toml": 'set = "pin"'}
        variables = {"CLCOMPAT_CONFIG": "pinned.toml"}
        return _ours("sets", "--diff", files=files, variables=variables, before=freeze)

    yield "freeze, 1 prelude", _plain("start"), Call(freeze, _project(1))
    yield "freeze, 300 preludes against 30", Call(freeze, _project(30)), Call(freeze, _project(300))
    yield "sets", _plain("start"), _ours("sets")
    yield "sets --diff, a pin of 300 preludes against 30", sets(30), sets(300)


CASES: tuple[Callable[[], Iterator[Case]], ...] = (
    *(_devices, _show, _check, _lints, _doctor, _run, _sanitize, _why, _cache, _pins),
)


def _childrens_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _runs(call: Call) -> Sampler:
    search = os.pathsep.join(filter(None, [str(_HERE.parent), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search}
    with tempfile.TemporaryDirectory() as folder:

        def run(words: Sequence[str], variables: Mapping[str, str]) -> None:
            ran = subprocess.run(
                [sys.executable, *words],
                input=call.files.get("input", "").encode(),
                capture_output=True,
                cwd=folder,
                env={**environment, **variables},
            )
            assert ran.returncode == 0, f"{words}: {(ran.stdout + ran.stderr).decode()}"

        for name, text in call.files.items():
            Path(folder, name).write_text(text)
        if call.before:
            run(call.before, {})
        while True:
            if call.is_cold:
                for name, text in call.files.items():
                    Path(folder, name).write_text(sources.unseen(text))
            started, used = time.perf_counter(), _childrens_time()
            run(call.words, call.variables)
            yield {"clock": time.perf_counter() - started, "processor": _childrens_time() - used}


def _row(measure: str, baseline: Call, ours: Call, effort: float) -> str:
    # A cold run leaves nothing for the next one.
    warm_up, rounds = (0, 1) if baseline.is_cold else (1, 2)
    taken = alternate(lambda: _runs(baseline), lambda: _runs(ours), rounds * effort, 1, warm_up)
    clock, processor = taken["clock"], taken["processor"]
    result = f"{clock[1] / clock[0]:.2f}x ({processor[1] / processor[0]:.2f}x)"
    most = 12 if " against " in measure else None
    target, held = (f"at most {most}x", clock[1] <= most * clock[0]) if most else ("none", True)
    return table.row(measure, *map(table.duration, clock), result, target, held)


def rows(device: Any, effort: float) -> Iterator[str]:
    for cases in CASES:
        for measure, baseline, ours in cases():
            yield _row(measure, baseline, ours, effort)
