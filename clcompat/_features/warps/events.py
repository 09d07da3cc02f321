"""What a kernel does with local memory, as a graph in which each event knows those before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ..._language.symbols import Symbol
from ..._language.tree import Node
from .algebra import Algebra
from .terms import Atom, Term, Turns, memory_of


class Place(NamedTuple):
    """Where a barrier can go: before a statement, or just before an expression's load or store."""

    node: Node
    before: Literal["statement", "load", "store"]


@dataclass(eq=False)
class Event:
    """A point in the kernel's run. One of this class only joins paths."""

    before: list[Event] = field(default_factory=list, kw_only=True)


class Barrier(Event):
    """A barrier of the program's own."""


class Fence(Event):
    """A call of `mem_fence` or its like."""


@dataclass(eq=False)
class Arrival(Event):
    """The start of a statement."""

    place: Place


@dataclass(eq=False)
class NextTurn(Event):
    loop: Turns


@dataclass(eq=False)
class Doubt(Event):
    """A path that a sound program may well never take.

    Without a test it passes over a loop. With one it leads from a branch to its alternative, as
    the group does if the test differs between work-items.
    """

    test: Term | None = None


@dataclass(eq=False)
class Access(Event):
    """A load or a store of local memory, or an atomic."""

    place: Place
    address: Term  # in bytes
    size: int
    is_volatile: bool
    is_atomic: bool
    guard: tuple[Term, ...]  # conditions that hold for those who make it
    statements: tuple[Arrival, ...]  # those that it is in, from the kernel's outermost
    loop: Turns | None
    value: Term  # what it reads or writes
    only_tries: bool = False  # an atomic that changes nothing if it is repeated, as to take a lock

    @property
    def is_write(self) -> bool:
        return self.place.before == "store"

    @cached_property
    def memory(self) -> Atom | None:
        return memory_of(self.address)

    @cached_property
    def offset(self) -> int | None:
        """Where in its memory it is, if that is a constant."""
        return (self.address - Term.of(self.memory)).constant if self.memory else None

    def is_elsewhere(self, other: Access) -> bool:
        """Whether the two are plainly to different memory."""
        if self.memory is not other.memory:
            return self.memory is not None and other.memory is not None
        if self.offset is None or other.offset is None:
            return False
        return not -self.size < self.offset - other.offset < other.size


class GlobalAccess(NamedTuple):
    """A store to global memory or a poll of it, which may be to a lock. It is on no path."""

    access: Access
    barriers: int  # how many come before it in the trace
    local_accesses: int  # likewise


@dataclass
class Trace:
    """The accesses of one kernel, with those of each call of a helper, in the order of the text."""

    function: Symbol
    algebra: Algebra = field(default_factory=Algebra)
    accesses: list[Access] = field(default_factory=list)
    global_accesses: list[GlobalAccess] = field(default_factory=list)
    required_shape: Sequence[int] = ()
    has_unseen_reads: bool = False  # it may read local memory other than by these accesses
    asked: set[int] = field(default_factory=set)  # the dimensions of the local ids that it asks for
    named: set[int] = field(default_factory=set)  # those of any ids, also in helpers not followed

    @property
    def dimensions(self) -> set[int]:
        """Those in which the kernel takes its group to have several work-items."""
        return self.asked or {0}
