"""Loops that wait for another work-item to write local memory."""

from __future__ import annotations

from collections.abc import Iterator

from ..._language import tree
from .events import Access
from .hazards import Hazards
from .terms import Term, Turns, nest_of, sources


def waiting_reads(hazards: Hazards) -> Iterator[tuple[Access, Turns]]:
    """Each read that a loop repeats until another work-item, outside the loop, has written."""
    for read in hazards.trace.accesses:
        loop = read.loop
        if not loop or loop.has_barrier or not isinstance(loop.node, tree.Loop):
            continue
        if read.is_write and not read.only_tries:
            continue
        if not (read.is_volatile or read.is_atomic or loop.has_fence):
            continue
        if _ends_by(loop, read) and _is_written_meanwhile(hazards, read, loop):
            yield read, loop


def _ends_by(loop: Turns, read: Access) -> bool:
    """Whether the value at one address, and not a count that is compared with it, ends the loop."""
    if any(loop in nest_of(atom.loop) for atom in read.address.atoms()):
        return False
    pending = list(loop.exits)
    while pending:
        condition = pending.pop()
        if condition.atom and condition.atom.operation in ("!", "&&", "||"):
            pending += condition.atom.operands
        elif read.value.atom in sources([condition]) and not _counts(loop, condition):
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


def _is_written_meanwhile(hazards: Hazards, read: Access, loop: Turns) -> bool:
    """Whether it may be written with no barrier between, and not by the loop itself."""
    pairs = [pair for pair in hazards.pairs_ending_at(read) if pair.earlier.is_write]
    for write in hazards.trace.accesses:
        if write.is_write and (not write.memory or not read.memory or write.memory is read.memory):
            pairs += [pair for pair in hazards.pairs_ending_at(write) if pair.earlier is read]
    writers = {
        pair.later if pair.earlier is read else pair.earlier
        for pair in pairs
        if hazards.may_meet(pair)
    } - {read}
    inside = [write for write in writers if loop in nest_of(write.loop)]
    return len(inside) < len(writers) and not any(write.address == read.address for write in inside)
