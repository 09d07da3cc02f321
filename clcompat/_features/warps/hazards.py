"""The accesses to local memory that only lock step keeps in order, and where barriers would."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from ..._analysis.calls import built_in_name
from ..._language import tree
from .events import Access, Arrival, Barrier, Doubt, Event, Fence, NextTurn, Place, Trace
from .overlap import Overlaps
from .terms import Atom, Turns, nest_of
from .witnesses import Witnesses


class Hazard(NamedTuple):
    """Two accesses with no barrier between them, of which one writes."""

    earlier: Access
    later: Access
    crossed: Turns | None  # the outermost loop around both that has gone on to another turn
    is_fenced: bool
    is_doubtful: bool


class Hazards:
    """Those of one kernel."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._overlaps, self._witnesses = Overlaps(trace), Witnesses(trace)
        self._in_step: set[Atom | None] = set()  # memory that the kernel is known to use so
        self.retried = _reads_for_an_exchange(trace)

    @cached_property
    def suspects(self) -> list[Hazard]:
        """The pairs that may meet in volatile memory or around a fence, or are shown to meet.

        There is at most one for each piece of memory.
        """
        found = []
        for later in self.trace.accesses:
            if later.memory not in self._in_step:
                hazard = next(filter(self._is_suspect, self.pairs_ending_at(later)), None)
                if hazard:
                    self._in_step.add(later.memory)
                    found.append(hazard)
        return found

    def _is_suspect(self, pair: Hazard) -> bool:
        earlier, later, crossed = pair[:3]
        if {earlier, later} <= self.retried:
            return False
        if all(access.is_atomic and access.is_write for access in (earlier, later)):
            return False
        is_watched = earlier.is_volatile or later.is_volatile or pair.is_fenced
        if is_watched or not self._in_step.isdisjoint((earlier.memory, later.memory)):
            return self.may_meet(pair)
        if pair.is_doubtful or earlier is later:
            return False
        if earlier.is_atomic or later.is_atomic:
            return self.may_meet(pair)
        if self._is_by_each(earlier) and (not later.is_write or self._is_by_each(later)):
            return False
        if not (self._witnesses.can_locate(earlier) and self._witnesses.can_locate(later)):
            return False
        if self._overlaps.is_own(earlier, later, crossed):
            return False
        return self._witnesses.do_meet(earlier, later, crossed)

    def _is_by_each(self, access: Access) -> bool:
        """Whether each work-item stores the same value there, and so needs no other's."""
        terms = access.address, access.value, *access.guard
        return access.is_write and not any(map(self.trace.algebra.varies, terms))

    def may_meet(self, pair: Hazard) -> bool:
        return self._overlaps.may_meet(pair.earlier, pair.later, pair.crossed)

    def take_all_for_suspect(self) -> None:
        """Have every pair count that may meet, in whatever memory."""
        self._in_step.update(access.memory for access in self.trace.accesses)

    def add_barriers(self, places: dict[Place, None]) -> None:
        """Add places for barriers until none is missing.

        Those within one turn of each loop come first, since they may serve between turns too.
        """
        if not (self.suspects or self._in_step):
            return
        given = set(places)
        for across_turns in (False, True):
            for later in self.trace.accesses:
                while hazard := self._first_hazard(later, places, across_turns):
                    places[_place_for(hazard, places)] = None
        for place in [place for place in places if place not in given]:
            if isinstance(place.node, tree.Loop):  # one at the top of each turn may do as well
                self._drop_if_needless(place, places)

    def _drop_if_needless(self, place: Place, places: dict[Place, None]) -> None:
        del places[place]
        if any(self._first_hazard(later, places, True) for later in self.trace.accesses):
            places[place] = None

    def _first_hazard(
        self, later: Access, places: Collection[Place], across_turns: bool
    ) -> Hazard | None:
        for pair in self.pairs_ending_at(later, places):
            if (across_turns or not pair.crossed) and self._is_suspect(pair):
                return pair
        return None

    @cached_property
    def _after_a_write(self) -> set[Event]:
        """The events to which a path without a barrier leads from a write."""
        following: dict[Event, list[Event]] = {}
        pending: list[Event] = list(self.trace.accesses)
        seen = set(pending)
        while pending:
            event = pending.pop()
            for before in event.before:
                following.setdefault(before, []).append(event)
                if before not in seen and not isinstance(before, Barrier):
                    seen.add(before)
                    pending.append(before)
        pending = [access for access in self.trace.accesses if access.is_write]
        reached: set[Event] = set()
        while pending:
            for event in following.pop(pending.pop(), ()):
                reached.add(event)
                pending.append(event)
        return reached

    def pairs_ending_at(self, later: Access, places: Collection[Place] = ()) -> Iterator[Hazard]:
        """Those in what may be the same memory, from the nearest. Barriers are at the places."""
        if later.place in places or not (later.is_write or later in self._after_a_write):
            return
        around = nest_of(later.loop)
        # Each event with the index of the outermost loop that is crossed, a fence and a doubt.
        queue = [(event, len(around), False, False) for event in later.before]
        seen = set(queue)
        for event, outermost, is_fenced, is_doubtful in queue:
            match event:
                case Arrival() if event.place in places:
                    continue
                case Access():
                    if (event.is_write or later.is_write) and not event.is_elsewhere(later):
                        crossed = around[outermost] if outermost < len(around) else None
                        if crossed not in nest_of(event.loop):
                            crossed = None
                        yield Hazard(event, later, crossed, is_fenced, is_doubtful)
                    if event.place in places:
                        continue
                case Barrier():
                    continue
                case Fence():
                    is_fenced = True
                case NextTurn() if event.loop in around:
                    outermost = min(outermost, around.index(event.loop))
                case Doubt():
                    if event.test and not self.trace.algebra.varies(event.test):
                        continue
                    is_doubtful = True
            for before in event.before:
                if (state := (before, outermost, is_fenced, is_doubtful)) not in seen:
                    seen.add(state)
                    queue.append(state)


def _place_for(hazard: Hazard, taken: Collection[Place]) -> Place:
    """The outermost place that lies between the two accesses, where it is passed least often."""
    if hazard.crossed:
        between = hazard.later.statements[hazard.crossed.depth :]
    else:
        between = tuple(
            arrival
            for arrival in hazard.later.statements
            if arrival not in hazard.earlier.statements
        )
    free = (arrival.place for arrival in between if arrival.place not in taken)
    return next(free, hazard.later.place)


def _reads_for_an_exchange(trace: Trace) -> set[Access]:
    """Each compare-and-exchange, and the reads of its address. A stale one is tried again."""
    exchanges = [
        access
        for access in trace.accesses
        if isinstance(call := access.place.node, tree.Call) and not access.only_tries
        if "cmpxchg" in built_in_name(call) or "compare_" in built_in_name(call)
    ]
    found = set(exchanges)
    for exchange in exchanges:
        found.update(
            access
            for access in trace.accesses
            if not access.is_write and access.address == exchange.address
        )
    return found
