"""Building a recorded program again, as it was or with one thing changed."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyopencl

from ...._config.settings import Settings
from ...._engine.request import Request
from ...._language import options
from ...._language.errors import Refusal, Unreadable, Unsound
from ...._language.files import read_header
from ...._pyopencl.programs import as_bytes, host_options
from ...._runtime import contexts, interface
from ...._runtime.compilers import Toolchain
from ..recording.archive import Build, Source
from . import signatures, standalone

FAST_MATH = (
    *("-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-finite-math-only"),
    *("-cl-mad-enable", "-cl-no-signed-zeros", "-cl-denorms-are-zero"),
)


@dataclass(frozen=True)
class Variant:
    added: tuple[str, ...] = ()  # options
    dropped: tuple[str, ...] = ()
    enabled: str = ""  # a workaround
    disabled: str = ""
    prefix: str = ""  # lines before each source


@dataclass(frozen=True)
class Built:
    error: str = ""
    applied: Sequence[str] = ()
    compiled: Source | None = None  # what the compiler got, if a workaround changed it
    environment: Mapping[str, str] = field(default_factory=dict)  # what workarounds have set


def _drive(path: str) -> str:
    return os.path.splitdrive(path)[0].lower()


def copied_to(build: Build, root: str) -> tuple[list[Source], dict[str, bytes]]:
    """The sources and the headers by path, for a copy of the headers below this folder.

    Those on another drive of Windows get a folder beside it.
    """
    if not build.files:
        return list(build.sources), {}
    folders: dict[str, list[str]] = {}  # by the drive of Windows, with the program's first
    for folder in [build.folder, *map(os.path.dirname, build.files)]:
        folders.setdefault(_drive(folder), []).append(folder)
    tops = {drive: os.path.commonpath(each) for drive, each in folders.items()}

    def moved(path: str) -> str:
        whole = os.path.join(build.folder, path)
        if (drive := _drive(whole)) not in tops:
            return path
        within = os.path.relpath(whole, tops[drive])
        if within.startswith(".."):
            return path
        is_elsewhere = drive != _drive(build.folder)
        below = root + re.sub(r"\W+", "-", f"-{drive}").rstrip("-") if is_elsewhere else root
        return Path(below, within).as_posix()

    def with_paths(text: bytes) -> bytes:
        for path in build.files:
            for spelling in {path, path.replace(os.path.sep, "/"), path.replace("\\", "\\\\")}:
                text = text.replace(as_bytes(f'"{spelling}"'), as_bytes(f'"{moved(path)}"'))
        return text

    sources = []
    for source in build.sources:
        parsed = [options.Option("-I", "."), *options.parse(source.options)]
        words = options.items(options.with_paths(parsed, moved))
        text = with_paths(as_bytes(source.text)).decode("utf-8", "surrogateescape")
        sources.append(Source(text, words, source.headers))
    return sources, {moved(path): with_paths(text) for path, text in build.files.items()}


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextlib.contextmanager
def placed(build: Build) -> Iterator[Sequence[Source]]:
    """Within this, the sources find their headers as they did when they were recorded."""
    os.environ.pop("PYOPENCL_BUILD_OPTIONS", None)  # they have those already
    intact = all(read_header(path) == content for path, content in build.files.items())
    if intact and os.path.isdir(build.folder):
        with contextlib.chdir(build.folder):
            yield build.sources
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sources, files = copied_to(build, os.path.join(folder, "headers"))
        write_files(files, Path())
        yield sources


def _switched(settings: Settings, variant: Variant) -> Settings:
    on, off = variant.enabled, variant.disabled
    if not on and not off:
        return settings
    disable = [name for name in (*settings.disable, off) if name and name != on]
    enable = [name for name in (*settings.enable, on) if name and name != off]
    return replace(settings, disable=tuple(disable), enable=tuple(enable))


def program(context: Any, build: Build, variant: Variant) -> tuple[Any, Built]:
    settings = _switched(build.settings, variant)
    contexts.track(context, settings)
    earlier = dict(os.environ)
    link_options = build.link_options and [
        option for option in build.link_options if option not in variant.dropped
    ]
    with placed(build) as sources, warnings.catch_warnings(action="ignore"):
        given = [
            (
                variant.prefix + source.text.removeprefix("\ufeff")
                if variant.prefix
                else source.text,
                [*(w for w in source.options if w not in variant.dropped), *variant.added],
                source.headers,
            )
            for source in sources
        ]
        try:
            # pyopencl's own cache loses the log, and misses edits to some headers.
            built = standalone.build(
                context, given, link_options, False if settings.plain else None
            )
        except pyopencl.Error as error:
            return None, Built(error.what.what() or str(error))
    plan = None if settings.plain else interface.explain(built)
    if not plan or not plan.applied:
        return built, Built()
    compiled = Source(plan.source, plan.options) if link_options is None else None
    environment = {name: value for name, value in os.environ.items() if name not in earlier}
    return built, Built("", plan.applied, compiled, environment)


def _request(context: Any, build: Build, source: Source) -> Request:
    device = context.devices[0]
    return Request(
        source.text,
        source.options,
        (contexts.track(context).profile(device),),
        host_options=host_options(device.platform.name),
        headers=source.headers,
        separate=build.link_options is not None,
    )


def signature(context: Any, build: Build, kernel: str) -> signatures.Signature | None:
    """The kernel's signature under this device's conditionals, or None if it is unreadable."""
    from ...._engine import parsing, rules
    from ...._pipeline import PIPELINE

    compiler = Toolchain(context, context.devices).build
    with placed(build) as sources:
        for source in sources:
            with contextlib.suppress(Refusal, Unreadable, Unsound):
                request = _request(context, build, source)
                draft = rules.start(request, build.settings.catalogue, PIPELINE, compiler)
                if found := signatures.read(parsing.written(draft), kernel):
                    return found
    return None


def unused_workarounds(context: Any, build: Build) -> list[str]:
    """The ids that would change the program if enabled. This driver's own come first."""
    from ...._engine import rules
    from ...._pipeline import PIPELINE

    catalogue = build.settings.catalogue

    def plans(switches: Mapping[str, bool]) -> object:
        changed = replace(catalogue, switches={**catalogue.switches, **switches})
        with contextlib.suppress(Refusal):
            each = [rules.prepare(request, changed, PIPELINE) for request in requests]
            return [(plan.source, plan.options) for plan in each]
        return None

    with placed(build) as sources:
        requests = [_request(context, build, source) for source in sources]
        as_it_is, profiles = plans({}), requests[0].profiles
        # A repair is for a failed build, and an opt-in changes the meaning.
        ruled = [
            workaround
            for workaround in catalogue.known.values()
            if workaround.when and not workaround.opt_in
        ]
        ruled.sort(key=lambda workaround: not catalogue.rule_for(workaround, profiles))
        return [
            workaround.id
            for workaround in ruled
            if plans({workaround.id: True}) not in (as_it_is, None)
        ]
