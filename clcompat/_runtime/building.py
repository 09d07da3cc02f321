"""One build, from what the user asked for to a program of the driver's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import pyopencl

from .._config.settings import Settings
from .._engine.request import Answer, Compiler, Relink, Request
from .._pyopencl import programs
from .._pyopencl.errors import opencl_error
from .._system import store
from .._system.hashing import fingerprint, fingerprint_of
from . import guards, hosts, notes, recipes
from .compilers import Toolchain
from .contexts import Entry, state
from .recipes import Recipe

if TYPE_CHECKING:
    from .._analysis.fit import Fit
    from .._catalogue.catalogue import Catalogue
    from .._devices.profile import DeviceProfile
    from .._engine.attempts import Attempt
    from .._language.unit import Unit
    from .driver_macros import DriverMacros

Options = str | Sequence[str | bytes]
Step = Callable[[Toolchain, str, Sequence[str]], Answer]  # how a source is given to the driver

P = ParamSpec("P")

_FOLDER_VARIABLES = ("CPATH", "C_INCLUDE_PATH")  # for the drivers that run clang as a command
_name = ContextVar("name", default="<source>")


@contextmanager
def named(path: str | os.PathLike[str]) -> Iterator[None]:
    """Give the source that is built in this block a file name, for diagnostics."""
    token = _name.set(os.fspath(path))
    try:
        yield
    finally:
        _name.reset(token)


class Result:
    """What came of a build, a compile or a link."""

    def __init__(
        self,
        recipe: Recipe,
        handle: Any,
        error: pyopencl.Error | None = None,
        from_binary: bool = False,
        attachment: object = None,
        binaries: Callable[[], Sequence[bytes]] | None = None,
    ) -> None:
        self.recipe = recipe
        self.handle = handle  # None if it never got that far
        self.error = error
        self.from_binary = from_binary
        self.attachment = attachment  # what the sanitizer knows of it, for its record
        self.binaries = binaries  # None if it must not be stored


def _build_into(handle: Any, toolchain: Toolchain, source: str, options: Sequence[str]) -> Answer:
    if handle.get_info(pyopencl.program_info.SOURCE) == source:
        return toolchain.finish(handle, options)
    return toolchain.build(source, options)


def _observed(
    method: Callable[Concatenate[Builder, P], Result],
) -> Callable[Concatenate[Builder, P], Result]:
    """Have `clcompat run` see each call of a method of Builder."""
    step = "build" if method.__name__ == "finish" else method.__name__

    @wraps(method)
    def observed(builder: Builder, /, *args: P.args, **kwargs: P.kwargs) -> Result:
        work = partial(method, builder, *args, **kwargs)
        return state.observer.build(step, builder.devices, work) if state.observer else work()

    return observed


class Builder:
    """Builds programs for some devices of a context, under one configuration."""

    def __init__(
        self,
        context: pyopencl.Context,
        devices: Sequence[pyopencl.Device],
        entry: Entry,
        settings: Settings,
    ) -> None:
        self.context = context
        self.devices = devices
        self.entry = entry
        self.settings = settings
        self.host = hosts.of(devices[0])
        guards.expect_maps(self.host)

    @cached_property
    def profiles(self) -> tuple[DeviceProfile, ...]:
        return tuple(map(self.entry.profile, self.devices))

    def _toolchain(self, brief: bool = False) -> Toolchain:
        return Toolchain(self.context, self.devices, self.entry.before, self.entry.unless, brief)

    @_observed
    def build(self, source: str, options: Options, cache_dir: Any, into: Any = None) -> Result:
        """Build a source. `into` is a handle to use, if it has the text that we settle on."""
        guards.check_linker(self.host)
        step: Step = Toolchain.build if into is None else partial(_build_into, into)
        use_binaries = into is None and cache_dir is not False and self._stores_binaries()
        folder = os.path.join(cache_dir, "clcompat") if cache_dir else store.default_folder()
        return self._remembering(self._request(source, options), step, folder, use_binaries)

    @_observed
    def compile(
        self,
        source: str,
        options: Options,
        headers: Mapping[str, str],
        relink: Relink | None = None,
    ) -> Result:
        """Compile a unit to be linked."""
        request = self._request(source, options)
        request = request._replace(headers=headers, separate=True, relink=relink)

        def step(toolchain: Toolchain, text: str, words: Sequence[str]) -> Answer:
            return toolchain.compile(list(headers.items()), text, words)

        return self._remembering(request, step, store.default_folder(), use_binaries=False)

    @_observed
    def variant(
        self, source: str, options: Options, fit: Fit | None, *, holds_preludes: bool
    ) -> Result:
        """Build a program again from its sources. With `fit`, one kernel is fitted to a launch."""
        request = self._request(source, options)._replace(fit=fit, holds_preludes=holds_preludes)
        folder = store.default_folder()
        return self._remembering(request, Toolchain.build, folder, self._stores_binaries())

    def read(self, source: str, options: Options, headers: Mapping[str, str]) -> Unit:
        """A unit of a link as its compiler read it. Raises Refusal or Unreadable."""
        from .._engine import parsing, rules
        from .._pipeline import PIPELINE

        request = self._request(source, options)._replace(headers=headers, separate=True)
        compiler = partial(self._toolchain().compile, list(headers.items()))
        request = request._replace(profiles=self.profiles, probe=self._macros(request).facts)
        draft = rules.start(request, self.settings.catalogue, PIPELINE, compiler)
        return parsing.whole(parsing.written(draft))

    @_observed
    def finish(self, handle: Any, options: Options, binaries: Sequence[bytes]) -> Result:
        """Build from binaries or SPIR-V, where there are only options and a log to work on."""
        guards.check_linker(self.host)
        try:
            guards.check_binaries(self.settings, self.profiles, binaries)
        except pyopencl.Error as error:
            return Result(Recipe(), None, error)
        return self._without_source(self._request("", options), self._toolchain().finish, handle)

    @_observed
    def link(self, units: Sequence[Any], options: Options) -> Result:
        guards.check_linker(self.host)
        return self._without_source(Request("", options, ()), self._toolchain().link, units)

    def _request(self, source: str, options: Options) -> Request:
        """The request for the engine. It gets its profiles only if it comes to be worked out."""
        host_options, added = self.added_options
        return Request(source, options, (), _name.get(), host_options, driver_options=added)

    @cached_property
    def added_options(self) -> tuple[Sequence[str], str]:
        """Those of pyopencl and of the driver, which each takes from the environment."""
        return programs.host_options(self.devices[0].platform.name), self._driver_options()

    def _driver_options(self) -> str:
        """The options that the driver takes from the environment."""
        words = [os.environ.get(name, "") for name in self.host.option_variables]
        for name in _FOLDER_VARIABLES:
            folders = os.environ.get(name, "").split(os.pathsep)
            words += [f'-idirafter "{folder}"' for folder in folders if folder]
        return " ".join(word for word in words if word)

    def _stores_binaries(self) -> bool:
        """Whether pyopencl would, or the user asks for it on a driver with a cache of its own."""
        if programs.is_cache_off():
            return False
        return self.settings.cache_binaries or not self.host.has_cache

    def _key(self, request: Request, use_binaries: bool) -> str:
        return fingerprint_of(
            fingerprint(programs.as_bytes(request.source)),
            request._replace(source=""),
            use_binaries,
            self.entry.disguise,
            [self.entry.identity(device) for device in self.devices],
            self.settings.digest,
            self._may_self_test(),
            getattr(sys, "frozen", False),  # where no self-test can run
        )

    def _may_self_test(self) -> bool:
        return not self.entry.disguise and self.settings.allows_self_tests()

    def _remembering(self, request: Request, step: Step, folder: str, use_binaries: bool) -> Result:
        """Follow the stored recipe if there is one that works, and otherwise work one out."""
        compiler = partial(step, self._toolchain())
        if state.instrument or state.tester:
            return self._work_out(request, compiler, self.settings.catalogue)
        key = self._key(request, use_binaries)
        known = recipes.recall(folder, key, request.source)
        result = self._follow(known, step) if known else None
        if result is None:
            from . import collector

            with self._timing(), collector.paused_for(request.source):
                result = self._work_out(request, compiler, self.settings.catalogue)
        if result.binaries and self.settings.is_as_installed():
            binaries = self._worth_storing(result, has_failed=bool(known)) if use_binaries else ()
            recipe = result.recipe._replace(binaries=binaries)
            recipes.remember(folder, key, request.source, recipe)
        return result

    def _timing(self) -> AbstractContextManager[None]:
        """Have a cold build say so on a terminal if it is slow, unless `clcompat run` will."""
        from . import slow_steps

        if state.observer or not slow_steps.is_terminal():
            return nullcontext()
        user = sys._getframe(notes.users_stack_level() - 1)
        at = f"{user.f_code.co_filename}:{user.f_lineno}"
        return slow_steps.timing_build(at, self.devices[0].name.strip())

    def _follow(self, recipe: Recipe, step: Step) -> Result | None:
        """Build as a stored recipe says. None if the driver no longer takes it."""
        guards.set_up_driver(recipe.guards)
        toolchain, bare = self._toolchain(brief=True), recipe._replace(binaries=())
        if recipe.binaries and (loaded := toolchain.load(recipe.binaries, recipe.words)).ok:
            return Result(bare, loaded.program, from_binary=True)
        built = step(toolchain, recipe.source, recipe.words)
        if not built.ok:
            return None
        # An entry whose binaries did not load is stored anew.
        return Result(bare, built.program, binaries=built.binaries if recipe.binaries else None)

    def _worth_storing(self, result: Result, has_failed: bool) -> tuple[bytes, ...]:
        """The binaries to store, if any. After one has failed, these must be seen to load."""
        if result.binaries is None or "no-binaries" in result.recipe.guards:
            return ()
        binaries = tuple(result.binaries())
        if not all(binaries):
            return ()
        if has_failed and not self._toolchain(brief=True).load(binaries, result.recipe.words).ok:
            return ()
        return binaries

    def _without_source(
        self, request: Request, step: Callable[[Any, Sequence[str]], Answer], subject: Any
    ) -> Result:
        catalogue = self.settings.catalogue.without_preludes
        result = self._work_out(request, lambda _, words: step(subject, words), catalogue)
        result.recipe = result.recipe._replace(source="", sub_groups=None)
        return result

    def _macros(self, request: Request) -> DriverMacros:
        from .driver_macros import DriverMacros

        identity = self.entry.disguise, [self.entry.identity(device) for device in self.devices]
        is_known = self.host.has_known_macros and not self.entry.disguise
        return DriverMacros(self._toolchain(), identity, request.driver_options, is_known)

    def _work_out(self, request: Request, compiler: Compiler, catalogue: Catalogue) -> Result:
        """Have the engine build it, with rules and repairs."""
        from .._engine import reading, repairs, report
        from .._language.errors import Refusal
        from .._pipeline import PIPELINE
        from .self_tests.session import Session

        macros = self._macros(request)
        # A driver with a cache of its own compiles much more when it is asked for a binary.
        session = Session(self.settings, searches_binaries=not self.host.has_cache)
        tester = state.tester or (session if self._may_self_test() else None)
        request = request._replace(profiles=self.profiles, probe=macros.facts, tester=tester)
        try:
            attempt = repairs.build(request, catalogue, PIPELINE, compiler)
        except Refusal as refusal:
            recipe = Recipe(request.source, logs=(str(refusal),) * len(self.devices))
            return Result(recipe, None, opencl_error(str(refusal)))
        finally:
            session.close()
        answer, headers = attempt.answer, reading.files_read(attempt.draft)
        recipe = _recipe_of(attempt, headers or {})._replace(verdicts=session.consulted)
        if request.separate and self.host.links_unchecked and not attempt.faults:
            from .interfaces import interface_of

            recipe = recipe._replace(interface=interface_of(attempt.draft))
        guards.set_up_driver(recipe.guards)
        if attempt.faults:
            cause = (answer.error.code, answer.error.routine) if answer.error else ()
            return Result(recipe, answer.program, opencl_error(report.failure(attempt), *cause))
        if state.instrument and request.source:
            handle, attachment = state.instrument(attempt)
            return Result(recipe, handle, attachment=attachment)
        # It can be stored only if we know every file that the compiler read, and every verdict.
        can_be_stored = headers is not None and session.is_complete
        return Result(recipe, answer.program, binaries=answer.binaries if can_be_stored else None)


def _recipe_of(attempt: Attempt, headers: Mapping[str, str]) -> Recipe:
    from .._engine import rendering, report
    from .._features.fitting import deciding as fitting
    from .._features.sub_groups.deciding import of_kernels
    from .._features.warps.deciding import exports_barriers

    draft = attempt.draft
    plan = rendering.plan(draft, attempt.output)
    sub_groups = {} if attempt.faults else of_kernels(draft)
    sees_groups = fitting.sees_groups(draft)
    return Recipe(
        source=plan.source,
        options=plan.options,
        reasons=dict(draft.reasons),
        words=rendering.words(draft),
        logs=tuple(report.logs(attempt)),
        warnings=tuple(draft.warnings),
        headers=headers,
        guards=tuple(sorted(draft.guards)),
        emulated=tuple(draft.emulations),
        exports_barriers=not attempt.faults and exports_barriers(draft),
        sees_groups=sees_groups,
        with_headers=fitting.with_headers(draft)
        if sees_groups and not draft.given.request.fit
        else "",
        takes_uneven_groups=fitting.takes_uneven_groups(draft),
        launching={} if attempt.faults else fitting.launching(draft),
        sub_groups={kernel: (kind, size) for kernel, (kind, size) in sub_groups.items()},
    )
