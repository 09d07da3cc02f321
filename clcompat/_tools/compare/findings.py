"""What a comparison finds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..devices.targets import Target
from .recording.contents import Memory
from .replay.differences import Mismatch, Place
from .replay.parts import Part


@dataclass(frozen=True)
class Value:
    index: str  # as in out[3].mass
    values: Mapping[str, str]  # by device; as text, since JSON has no NaN


@dataclass(frozen=True)
class Argument:
    name: str
    position: int
    elements: int
    differing: Mapping[str, int]  # elements, by device
    first: Value
    worst: Value
    is_typed: bool


@dataclass(frozen=True)
class Cause:
    id: str
    text: str


@dataclass
class Finding:
    kind: str  # "differs", "varies", "unwritten", "fails", "crashes", "hangs" or "does-not-build"
    sites: Sequence[str]
    devices: Sequence[str]  # those that are at odds with the first
    kernel: str | None = None
    launch: int | None = None
    errors: Mapping[str, str] = field(default_factory=dict)  # by device
    arguments: Sequence[Argument] = ()
    causes: Sequence[Cause] = ()
    later_launches: list[int] = field(default_factory=list)  # that go wrong in the same way
    saved: str | None = None


@dataclass
class Comparison:
    targets: Sequence[Target]
    launch_limit: int
    builds: int = 0
    compared: Counter[str] = field(default_factory=Counter)  # launches, by kernel
    findings: list[Finding] = field(default_factory=list)
    # By the reason, the device or "" for all, and the kernel or the place of a build.
    left_out: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    compiled: int = 0  # how many of the builds a GPU's compiler tried


def _value(part: Part, place: Place, memories: Mapping[str, Memory]) -> Value:
    values = {label: str(place.read(part, memory)) for label, memory in memories.items()}
    return Value(place.name(part), values)


def arguments(
    mismatches: Mapping[str, Sequence[Mismatch]], memories: Mapping[str, Memory]
) -> Iterator[Argument]:
    """A summary of each argument that differs. Both mappings are by the device's label."""
    by_part: dict[Part, dict[str, Mismatch]] = {}
    for label, found in mismatches.items():
        for mismatch in found:
            by_part.setdefault(mismatch.part, {})[label] = mismatch
    for part, own in sorted(by_part.items(), key=lambda entry: entry[0].position):
        first = min((mismatch.first for mismatch in own.values()), key=lambda place: place.offset)
        _, worst = max((mismatch.worst for mismatch in own.values()), key=lambda worst: worst[0])
        yield Argument(
            part.name,
            part.position,
            elements=part.length,
            differing={label: mismatch.count_elements() for label, mismatch in own.items()},
            first=_value(part, first, memories),
            worst=_value(part, worst, memories),
            is_typed=part.is_typed,
        )
