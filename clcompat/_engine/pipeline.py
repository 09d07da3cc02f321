"""What the engine is given to work with: passes, adjustments and detectors, as values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from .._analysis.target import Target
from .._language.tree import Node
from .._language.unit import Unit

Transform = Callable[[Unit, Target], Unit]
D = TypeVar("D")  # always draft.Decision, which cannot be named here: a draft holds the pipeline


class Stage(IntEnum):
    """When a rule acts. Options come first, since rules read them; then what conditionals read."""

    OPTIONS = 0
    PRELUDES = 1
    ANNOUNCEMENTS = 2
    SUPPLIES = 3
    REWRITES = 4
    VARIANTS = 5
    REFUSALS = 6


@dataclass(frozen=True, eq=False)
class Rewrite:
    """Something that `rewrite` in a workaround.toml can name."""

    name: str
    _: KW_ONLY
    stage: Stage = Stage.REWRITES

    takes_library: bool = False


@dataclass(frozen=True, eq=False)
class Pass(Rewrite, Generic[D]):
    """A rewrite of the typed tree."""

    transform: Transform
    _: KW_ONLY
    decide: D | None = None  # whether it is needed, and what it is given; by default always
    cures_routines: bool = False  # it also runs on the routines of emulated types
    provides: str = ""  # a variable that it declares for a prelude, which may be the project's
    needs_preludes: bool = False  # they become a part of the unit before it runs


@dataclass(frozen=True, eq=False)
class Adjustment(Rewrite, Generic[D]):
    """A rewrite of what the build is given, such as its options. It may call for passes."""

    decide: D


class Detector(NamedTuple):
    """Finds the nodes of the typed tree that show a fault."""

    name: str
    find: Callable[[Unit, Target], Iterable[Node]]
    # Given the words of the preprocessed program. Where it is false, nothing need be parsed.
    may_find: Callable[[Set[str], Target], bool] | None = None


class Condition(NamedTuple):
    """A detector that looks at how a program is built, and not at the program."""

    name: str
    holds: Callable[[Target], bool]


class Pipeline(Generic[D]):
    """The passes in the order in which they run, and all that a workaround can name."""

    def __init__(
        self,
        passes: Sequence[Pass[D]],
        adjustments: Sequence[Adjustment[D]],
        detectors: Sequence[Detector | Condition],
    ) -> None:
        self.passes = passes
        self.needing_preludes = {each.transform for each in passes if each.needs_preludes}
        rewrites: list[Pass[D] | Adjustment[D]] = [*passes, *adjustments]
        self.rewrites = {rewrite.name: rewrite for rewrite in rewrites}
        self.detectors = {detector.name: detector for detector in detectors}
