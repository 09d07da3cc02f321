"""One finding for each buffer that is used against its flags.

Oclgrind reports each read of a WRITE_ONLY buffer and each write to a READ_ONLY one, and names none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..layout import some_of
from .flows import Argument
from .violations import Violation

FLAG_OF = {
    "Invalid read from write-only buffer": "WRITE_ONLY",
    "Invalid write to read-only buffer": "READ_ONLY",
}
_ACCESS = {"WRITE_ONLY": "read from write-only", "READ_ONLY": "write to read-only"}


class Misuse(NamedTuple):
    violation: Violation
    flag: str
    arguments: set[Argument]  # those that the access may go through, as far as we know


class _Group(NamedTuple):
    flag: str
    keys: set[object]  # buffers and arguments. Misuses that share one are of one finding.
    members: list[tuple[Violation, list[str]]]  # each with the arguments that it may be about


def by_buffer(misuses: Sequence[Misuse], given: Sequence[dict[str, Any]]) -> Iterator[Violation]:
    """`given` has a record for each buffer that was a kernel's argument."""
    buffers: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for record in given:
        buffers[record["flag"], record["kernel"]][record["argument"]].add(record["buffer"])

    def suspects(misuse: Misuse) -> list[str]:
        kernel = misuse.violation.kernel
        flagged = buffers[misuse.flag, kernel]
        return [name for name in flagged if (kernel, name) in misuse.arguments] or list(flagged)

    groups: list[_Group] = []
    for misuse in sorted(misuses, key=lambda misuse: len(suspects(misuse)) > 1):
        violation, flag, names = misuse.violation, misuse.flag, suspects(misuse)
        keys: set[object] = {(flag, violation.kernel, *names)}
        alone = [(flag, violation.kernel, name) for name in names]
        if len(names) == 1:
            keys |= buffers[flag, violation.kernel][names[0]]
        elif names and all(any(key in group.keys for group in groups) for key in alone):
            keys = {alone[0]}  # whichever buffer it is of, that one has its finding already
        group = next((group for group in groups if group.keys & keys), None)
        if group is None:
            groups.append(group := _Group(flag, set(), []))
        group.keys.update(keys)
        group.members.append((violation, names))
    return map(_finding, groups)


def _finding(group: _Group) -> Violation:
    first, names = group.members[0]
    which = " or ".join(f"'{name}'" for name in names)
    subject = f"the buffer of argument {which}" if names else "the buffer"
    message = (
        f"invalid {_ACCESS[group.flag]} buffer: {subject} was made with mem_flags.{group.flag}; "
        "make it READ_WRITE"
    )
    others = dict.fromkeys(
        f"{other.place}{'' if other.kernel == first.kernel else f' in kernel {other.kernel}'}"
        for other, _ in group.members
        if (other.place, other.kernel) != (first.place, first.kernel)
    )
    details = [*first.details, f"also at {some_of(list(others))}"] if others else first.details
    count = sum(violation.count for violation, _ in group.members)
    return replace(first, message=message, details=details, count=count, follows="")
