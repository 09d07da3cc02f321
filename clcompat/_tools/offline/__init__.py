"""AMD's and Intel's GPU compilers, which build for a GPU that is not there. Nothing is run.

A target is named as in "amd:gfx1030". Each compiler brings an LLVM of its own and may crash, so
call these functions in a worker process, and give that process only one vendor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from ..._analysis.fit import Fit
from ..._config.settings import Settings, project_settings
from ..._devices.profile import DeviceProfile
from ..._engine.plan import Plan
from ..._engine.request import Answer, Request
from ..._language.errors import Refusal
from ..._pyopencl.programs import host_options
from ..._system.errors import ConfigError, suggest

VENDORS = ("amd", "intel")
NOT_RUN = (
    "A compiler's target shows what builds. Nothing is run, so it shows nothing about results."
)


class Vendor(Protocol):
    """A compiler's library, loaded into this process."""

    path: Path
    version: str
    targets: Sequence[str]

    def profile(self, target: str) -> DeviceProfile: ...

    def compile(self, target: str, source: str, options: Sequence[str]) -> Answer: ...


@dataclass(frozen=True)
class Installed:
    vendor: str
    library: str
    version: str
    targets: Sequence[str]


@dataclass(frozen=True)
class Compiled:
    plan: Plan
    error: str = ""  # as build() would raise it; empty if the program built
    log: str = ""


@cache
def _load(vendor: str) -> Vendor:
    from .comgr import Comgr
    from .ocloc import Ocloc

    return Comgr() if vendor == "amd" else Ocloc()


def installed(vendor: str) -> Installed:
    """Describe a vendor's compiler. Raises ConfigError, which says what to install."""
    found = _load(vendor)
    return Installed(vendor, str(found.path), found.version, found.targets)


def _find(name: str) -> tuple[Vendor, str]:
    vendor, _, target = name.lower().partition(":")
    listing = "`clcompat devices --compilers` lists the targets."
    if vendor not in VENDORS or not target:
        raise ConfigError(
            f"{name!r} names no compiler and target. Write amd:TARGET or intel:TARGET, as in "
            f"amd:gfx1030 or intel:tgllp. {listing}"
        )
    found = _load(vendor)
    if target not in found.targets:
        raise ConfigError(
            f"{found.version} has no target {target!r}. {suggest(target, found.targets)} "
            f"A recent GPU needs a recent compiler. {listing}"
        )
    return found, target


@cache
def profile(name: str) -> DeviceProfile:
    """The device that the target stands for. Raises ConfigError for a wrong name."""
    vendor, target = _find(name)
    return vendor.profile(target)


def compile_as_given(name: str, source: str, options: Sequence[str]) -> Answer:
    """Compile with no workarounds, and none of pyopencl's options."""
    vendor, target = _find(name)
    return vendor.compile(target, source, options)


def build(
    name: str,
    source: str,
    options: str | Sequence[str] = (),
    file: str = "<source>",
    settings: Settings | None = None,
    fit: Fit | None = None,
) -> Compiled:
    """Build with rules and repairs, as a program that imports clcompat would on that GPU."""
    from ..._engine import rendering, repairs, report
    from ..._pipeline import PIPELINE

    device = profile(name)
    request = Request(source, options, (device,), file, host_options(device.platform_name), fit=fit)
    catalogue = (settings or project_settings()).catalogue
    try:
        attempt = repairs.build(request, catalogue, PIPELINE, partial(compile_as_given, name))
    except Refusal as refusal:
        return Compiled(Plan(source, ()), str(refusal))
    plan = rendering.plan(attempt.draft, attempt.output)
    return Compiled(plan, report.failure(attempt) if attempt.faults else "", *report.logs(attempt))
