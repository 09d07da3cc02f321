"""A program on its way to the compiler: what the build was given, and what has happened since."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from .._analysis.target import Target
from .._catalogue.catalogue import Catalogue
from .._catalogue.workaround import Workaround
from .._devices.profile import DeviceProfile, widened
from .._language import options
from .._language.options import Option
from .._language.source import SourceFile
from .._language.tokens import Token
from .._language.unit import Unit
from .diagnostics import Diagnostic
from .memo import Memo
from .pipeline import Pipeline, Transform
from .request import Compiler, Request

Decision = Callable[["Draft", "Job"], "Draft"]  # returns the same draft if nothing changes
Options = tuple[Option, ...]
Form = Literal["", "inlined", "expanded"]  # how far includes and macros are resolved


@dataclass(frozen=True, eq=False, repr=False)
class Given:
    """What stays the same throughout a build."""

    request: Request
    catalogue: Catalogue
    pipeline: Pipeline[Decision]
    compiler: Compiler | None
    main: SourceFile
    options: Options  # the user's, the project's and pyopencl's
    project: tuple[SourceFile, ...] = ()  # the project's preludes, which count as the user's
    reasons: Mapping[str, str] = field(default_factory=dict)  # for each of those
    cautious: bool = False  # take no step that could itself break the build
    memo: Memo = field(default_factory=Memo)

    @property
    def profiles(self) -> tuple[DeviceProfile, ...]:
        return self.request.profiles

    @property
    def roomy_profiles(self) -> tuple[DeviceProfile, ...]:
        """The devices as our own code must take them. For a variant, they allow its group."""
        group = math.prod(self.request.fit.asked) if self.request.fit else 0
        return tuple(
            replace(profile, max_work_group_size=group)
            if group > (profile.max_work_group_size or 0)
            else profile
            for profile in self.profiles
        )


class Job(NamedTuple):
    """One call on a workaround, by its rule or by the diagnostics of a failed build."""

    workaround: Workaround
    why: str
    names: frozenset[str] = frozenset()
    diagnostics: Sequence[Diagnostic] = ()
    is_repair: bool = False  # a compile has shown the fault, or is sure to
    awaits_verdict: bool = False  # no rule matches, and it is to act only if a self-test fails

    @property
    def id(self) -> str:
        return self.workaround.id


class Insert(NamedTuple):
    """A workaround's prelude, and the names that select its sections."""

    file: SourceFile
    names: frozenset[str]


class PassCall(NamedTuple):
    """A pass with its target. How the program is built is filled in when the pass runs."""

    transform: Transform
    target: Target


class Lowered(NamedTuple):
    """A program whose emulated types have become integers."""

    routines: Unit  # all that the tokens call
    tokens: Sequence[Token]
    refusals: list[str]
    unresolved: frozenset[str]  # built-ins that a polyfill may supply
    holds_preludes: bool = False


class Emulation(NamedTuple):
    """A type that the device lacks. It is lowered after every pass, just before the compiler."""

    type_name: str
    library: tuple[Path, ...]
    lower: Callable[[Draft, Unit], Lowered]  # lowers all of the draft's emulated types at once


class Step(NamedTuple):
    """An entry of the journal. Each field that is given is one effect."""

    id: str
    reason: str = ""  # for reports
    is_done: bool = False  # its workaround has acted
    is_repair: bool = False
    options: Options | None = None  # all of them, from here on
    moved: Options = ()  # options that reach the compiler as source
    reads_as: str = ""  # the language version of the conditionals, whatever the options now say
    generated: str = ""
    describes_device: bool = False  # the program may test our CLCOMPAT_ macros
    insert: Insert | None = None
    form: Form = ""
    call: PassCall | None = None
    emulation: Emulation | None = None
    supplies: tuple[str, ...] = ()  # extensions that the program may use from here on
    announces: tuple[str, ...] = ()  # those whose macros we define
    guard: str = ""
    warning: str = ""
    note: str = ""  # for the log: why a rule did not act
    deferred_refusal: str = ""  # why the program is refused if the compiler finds no error in it
    is_provisional: bool = False  # a rule could not read the program, which a repair may change
    may_break_build: bool = False


class Draft:
    """A program on its way to the compiler. All that is known of it follows from its journal."""

    def __init__(self, given: Given, journal: tuple[Step, ...] = ()) -> None:
        self.given = given
        self.journal = journal

    def then(self, *steps: Step) -> Draft:
        """A new draft, with these steps after the present ones."""
        return Draft(self.given, self.journal + steps)

    def without_provisional_steps(self) -> Draft:
        kept = tuple(step for step in self.journal if not step.is_provisional)
        return self if len(kept) == len(self.journal) else Draft(self.given, kept)

    @cached_property
    def options(self) -> Options:
        for step in reversed(self.journal):
            if step.options is not None:
                return step.options
        return self.given.options

    @cached_property
    def moved(self) -> Options:
        return tuple(option for step in self.journal for option in step.moved)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The options, as the compiler takes them."""
        return options.words(self.options)

    @cached_property
    def std(self) -> str:
        """The language version that the options choose, or ""."""
        return options.language(self.options)

    @cached_property
    def reads_as(self) -> str:
        return next((step.reads_as for step in self.journal if step.reads_as), self.std)

    @cached_property
    def performed(self) -> frozenset[str]:
        """The ids of the workarounds that have acted."""
        return frozenset(step.id for step in self.journal if step.is_done)

    @cached_property
    def reasons(self) -> Mapping[str, str]:
        """Why each workaround was applied, by its id."""
        found = dict(self.given.reasons)
        for step in self.journal:
            if step.reason:
                found.setdefault(step.id, step.reason)
        return found

    @cached_property
    def generated(self) -> Mapping[str, str]:
        return {step.id: step.generated for step in self.journal if step.generated}

    @cached_property
    def inserts(self) -> Mapping[str, Insert]:
        return {step.id: step.insert for step in self.journal if step.insert}

    @cached_property
    def emulations(self) -> Mapping[str, Step]:
        """The step that began each emulation, by the name of its type."""
        return {step.emulation.type_name: step for step in self.journal if step.emulation}

    @cached_property
    def has_passes(self) -> bool:
        """Whether the compiler gets tokens that we have edited."""
        return any(step.call or step.emulation for step in self.journal)

    @cached_property
    def holds_preludes(self) -> bool:
        """Whether a pass needs the preludes in the unit, so that none stand before it."""
        needing = self.given.pipeline.needing_preludes
        return any(step.call and step.call.transform in needing for step in self.journal)

    @cached_property
    def announced(self) -> frozenset[str]:
        return frozenset(name for step in self.journal for name in step.announces)

    @cached_property
    def profiles(self) -> tuple[DeviceProfile, ...]:
        """The devices as the program finds them, with what workarounds have supplied."""
        supplied = {name for step in self.journal for name in step.supplies}
        return tuple(widened(profile, supplied) for profile in self.given.profiles)

    @property
    def guards(self) -> list[str]:
        return _distinct(step.guard for step in self.journal)

    @property
    def warnings(self) -> list[str]:
        return _distinct(step.warning for step in self.journal)

    @property
    def notes(self) -> list[str]:
        return _distinct(step.note for step in self.journal)

    @property
    def deferred_refusals(self) -> list[str]:
        return _distinct(step.deferred_refusal for step in self.journal)

    def has_form(self, form: Form) -> bool:
        return any(step.form == form for step in self.journal)

    def with_options(self, added: Sequence[Option]) -> Options:
        """The options with some more. pyopencl's own stay last."""
        own = [option for option in self.options if not option.host]
        return (*own, *added, *(option for option in self.options if option.host))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(text for text in texts if text))
