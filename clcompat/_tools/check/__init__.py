"""`clcompat check`: lints files, and builds each on every device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..._language import options
from ..._language.errors import Refusal
from ..._pyopencl.programs import host_options
from ..._runtime import collector
from ..._system.workers import DriverFault, Worker
from ..devices import progress, tasks
from ..devices.targets import Target
from ..kernel_files import KernelFile
from ..lints import Lint, lint


@dataclass(frozen=True)
class Verdict:
    """How one file builds on one device."""

    status: Literal["as-is", "workarounds", "fails"]
    workarounds: Sequence[str] = ()
    builds_without: bool = False
    message: str = ""  # the error, or the warnings


def lint_all(kernels: Mapping[str, KernelFile]) -> tuple[list[Lint], dict[str, str]]:
    """The lints, each once, and by name why a file could not be read."""
    lints: list[Lint] = []
    unread = {}
    for name, kernel in kernels.items():
        try:
            with collector.paused_for(kernel.source):
                lints += lint(kernel.file, kernel.options + options.parse(host_options(None)))
        except Refusal as refusal:
            unread[name] = str(refusal)
    return list(dict.fromkeys(lints)), unread


def build_all(
    kernels: Mapping[str, KernelFile], targets: Sequence[Target], seconds: float, like: str = ""
) -> list[dict[str, Verdict]]:
    """For each target, the verdict on each file. `like` is a record for the installed devices."""
    return progress.on_each(targets, kernels, partial(_build, like), seconds)


def _make_like(record: str) -> None:
    """In a worker. It may be a new one, after a crash, so each step asks again."""
    from ..like import in_program

    in_program.attach(record)


def _build(like: str, worker: Worker, target: Target, kernel: KernelFile) -> Verdict:
    address, source = target.address, kernel.source
    is_imitating = bool(like) and not target.is_compiler
    try:
        if is_imitating:
            worker.call(_make_like, like)
        built = worker.call(tasks.build, address, kernel.file.name, source, kernel.words)
    except DriverFault as fault:
        return Verdict("fails", message=str(fault))
    if built.error:
        return Verdict("fails", message=built.error)
    if not built.plan.applied:
        return Verdict("as-is", builds_without=True, message=built.log)
    if is_imitating:  # the real compiler may build what the recorded device's would not
        return Verdict("workarounds", built.plan.applied, message=built.log)
    words = [*kernel.words, *host_options(target.profile.platform_name)]
    try:
        plain = worker.call(tasks.build_as_given, address, source, words)
        builds_without = plain.ok and not plain.empty
    except DriverFault:
        builds_without = False
    return Verdict("workarounds", built.plan.applied, builds_without, built.log)
