"""Loops that wait for another work-item to write local memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._language import tree
from .algebra import Algebra
from .events import Access
from .hazards import Hazards
from .terms import Term, Turns, nest_of, sources

_PATIENT = 256  # turns


class Wait(NamedTuple):
    read: Access
    loop: tree.Loop
    writes: set[Access]  # those that may end it


def waits(hazards: Hazards) -> Iterator[Wait]:
    """Each read that a loop repeats until another work-item, outside the loop, has written."""
    for read in hazards.trace.accesses:
        if read.is_write and not read.only_tries:
            continue
        for loop in reversed(nest_of(read.loop)):
            if loop.has_barrier or not isinstance(loop.node, tree.Loop):
                break
            is_polled = read.is_volatile or read.is_atomic or loop.has_fence
            if is_polled and _ends_by(hazards.trace.algebra, loop, read):
                if writes := _writes_meanwhile(hazards, read, loop):
                    yield Wait(read, loop.node, writes)
                break


def _ends_by(algebra: Algebra, loop: Turns, read: Access) -> bool:
    """Whether what it reads from the same places ends the loop, and no count does so soon."""
    if any(atom.loop is loop for atom in sources([read.address])):
        return False
    is_found = False
    pending = list(loop.exits)
    while pending:
        condition = pending.pop()
        if condition.atom and condition.atom.operation in ("!", "&&", "||"):
            pending += condition.atom.operands
        elif not _counts(loop, condition):
            is_found |= read.value.atom in sources([condition])
        elif not _is_patient(algebra, condition):
            return False
    return is_found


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


def _counts(loop: Turns, condition: Term) -> bool:
    """Whether the condition rests on a variable that the loop works out from its last value."""
    for atom in sources([condition]):
        if atom.operation == "carried" and atom.loop is loop:
            following = atom.operands[1]
            is_choice = following.atom and following.atom.operation == "?"
            if not is_choice and following.atom is not atom and atom in sources([following]):
                return True
    return False


def _writes_meanwhile(hazards: Hazards, read: Access, loop: Turns) -> set[Access]:
    """Those outside the loop with no barrier between. None counts if the loop writes there too."""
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
    if any(write.address == read.address for write in inside):
        return set()
    return writers - inside
