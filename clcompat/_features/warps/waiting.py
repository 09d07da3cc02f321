"""Loops that wait for another work-item to write local memory, or to give up a lock."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .algebra import Algebra
from .events import Access, GlobalAccess
from .hazards import Hazards
from .terms import Atom, Term, Turns, nest_of, sources

_PATIENT = 256  # turns


class Wait(NamedTuple):
    read: Access
    loop: Turns
    writes: set[Access]  # those that may end it


def waits(hazards: Hazards) -> Iterator[Wait]:
    """Each read that a loop repeats until another work-item, outside the loop, has written."""
    trace = hazards.trace
    for read in trace.accesses:
        if (
            read.is_write
            and not read.only_tries
            and (not read.is_atomic or read in hazards.retried)
        ):
            continue
        loop = _polling_loop(trace.algebra, read)
        if loop and (writes := _writes_meanwhile(hazards, read, loop)):
            yield Wait(read, loop, writes)
    for noted in trace.global_accesses:
        if noted.access.is_write and not noted.access.only_tries:
            continue
        loop = _polling_loop(trace.algebra, noted.access)
        if loop and (writes := _releases(hazards, noted, loop)) and hazards.suspects:
            yield Wait(noted.access, loop, writes)


def _polling_loop(algebra: Algebra, read: Access) -> Turns | None:
    """The innermost loop without a barrier that goes on until the read gives something else."""
    for loop in reversed(nest_of(read.loop)):
        if loop.has_barrier:
            break
        is_polled = read.is_volatile or read.is_atomic or loop.has_fence
        if is_polled and _stays(loop, read) and _ends_by(algebra, loop, read):
            return loop
    return None


def _stays(loop: Turns, read: Access) -> bool:
    """Whether it may be to the same places in the next turn."""
    changing = [atom for atom in sources([read.address]) if atom.loop is loop]
    if not changing or (loop.is_of_gotos and _ends_directly(loop, read)):
        return True
    counters = [atom for atom in changing if atom.operation == "carried"]
    if read.is_atomic or not counters:  # as where a hash table is probed
        return False
    return all(_may_stand_still(counter, read) for counter in counters)


def _ends_directly(loop: Turns, read: Access) -> bool:
    return read.value.atom in sources(loop.exits)


def _ends_by(algebra: Algebra, loop: Turns, read: Access) -> bool:
    """Whether what it reads may end the loop, and no count does so soon."""
    is_found = False
    pending = list(loop.exits)
    while pending:
        condition = pending.pop()
        if condition.atom and condition.atom.operation in ("!", "&&", "||"):
            pending += condition.atom.operands
        elif not _counts(loop, condition, read):
            atoms = sources([condition])
            is_found |= any(_may_come_from(algebra, atom, loop, read) for atom in atoms)
        elif not _is_patient(algebra, condition):
            return False
    return is_found


def _may_come_from(algebra: Algebra, atom: Atom, loop: Turns, read: Access) -> bool:
    """Whether it is what was read, or a value of the loop's whose origin is not known."""
    value = read.value.atom
    if atom is value:
        return True
    if loop.is_of_gotos and value and atom.number < value.number:
        return False  # a variable at a label, such as a counter
    return algebra.is_opaque(atom) and loop in nest_of(atom.loop)


def _is_patient(algebra: Algebra, condition: Term) -> bool:
    """Whether a count may go far enough to be the time limit of a wait."""
    compared = list(condition.atom.operands) if condition.atom else []
    for term in [condition, *compared]:
        compared += [atom.operands[0] for atom in term.atoms() if atom.operation == "carried"]
    for term in compared:
        is_from_host = term.atom and not (term.atom.operands or algebra.varies(term))
        if is_from_host or abs(term.constant or 0) >= _PATIENT:
            return True
    return False


def _counts(loop: Turns, condition: Term, read: Access) -> bool:
    """Whether the condition rests on a variable that each turn works out from its last value."""
    for atom in sources([condition]):
        if atom.operation == "carried" and atom.loop is loop and not _may_stand_still(atom, read):
            following = atom.operands[1]
            is_choice = following.atom and following.atom.operation == "?"
            if not is_choice and atom in sources([following]):
                return True
    return False


def _may_stand_still(variable: Atom, read: Access) -> bool:
    """Whether a turn may leave a carried variable as it is, or adds only what was read."""
    pending = [variable.operands[1]]
    while pending:
        following = pending.pop()
        if following.atom and following.atom.operation == "?":
            pending += following.atom.operands[1:]
        elif following.parts.get((variable,)) == 1:
            step = following - Term.of(variable)
            if all(read.value.atom in sources(map(Term.of, product)) for product in step.parts):
                return True
    return False


def _writes_meanwhile(hazards: Hazards, read: Access, loop: Turns) -> set[Access]:
    """Those outside the loop with no barrier between. None counts if the loop competes there."""
    pairs = [pair for pair in hazards.pairs_ending_at(read) if pair.earlier.is_write]
    for write in hazards.trace.accesses:
        if write.is_write and (not write.memory or not read.memory or write.memory is read.memory):
            pairs += [pair for pair in hazards.pairs_ending_at(write) if pair.earlier is read]
    writers = {
        pair.later if pair.earlier is read else pair.earlier
        for pair in pairs
        if hazards.may_meet(pair)
    } - {read}
    inside = {write for write in writers if loop in nest_of(write.loop)}
    rivals = [write for write in inside if write.address == read.address]
    if any(write in hazards.retried or not _answers(write, read, loop) for write in rivals):
        return set()
    if read.is_write and not (read.only_tries or rivals):
        return set()  # it draws tickets, and gives none back as one does at a semaphore
    return writers - inside


def _answers(write: Access, read: Access, loop: Turns) -> bool:
    """Whether the write is made only upon some value of the read, and not to try once more."""
    return any(
        read.value.atom in sources([condition])
        for condition in write.guard
        if read.is_atomic or condition not in loop.exits
    )


def _releases(hazards: Hazards, taking: GlobalAccess, loop: Turns) -> set[Access]:
    """The writes that give up a lock in global memory, if local memory is used while it is held.

    Barriers may be added there, at which the holder would wait for those who wait for the lock.
    """
    read, found = taking.access, set()
    for write, barriers, local_accesses in hazards.trace.global_accesses:
        if not write.is_write or write is read:
            continue
        is_same = write.address == read.address
        if loop in nest_of(write.loop):
            if is_same:
                return set()
        elif barriers == taking.barriers and local_accesses > taking.local_accesses:
            if is_same or (read.is_write and write.only_tries):
                found.add(write)
    return found
