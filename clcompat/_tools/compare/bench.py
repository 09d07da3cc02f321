"""One recorded launch, ready to be made again on any device, and its results to be judged."""

from __future__ import annotations

import math
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from ..._runtime.launch_errors import Reason
from ..._system.workers import DriverFault, Hang
from . import replays
from .devices import AS_RECORDED, Device
from .recording.archive import Archive, Build, Launch
from .recording.contents import Content, Memory, Stored, chunks, is_same
from .replay import parts, tolerated
from .replay.building import FAST_MATH, Variant
from .replay.differences import Mismatch, Pair
from .replay.parts import Part
from .replay.signatures import Parameter, Signature
from .replay.tolerances import EXACT, Baseline, Tolerance
from .replays import Inputs, Result

SAME_INPUTS = Inputs()
REPEATS = 3
_LARGE = 4 * 2**20  # bytes
_REPEATED_BYTES, _MANY_WORK_ITEMS = 64 * 2**20, 2**16
_ROUGH = {*FAST_MATH} - {"-cl-mad-enable", "-cl-no-signed-zeros", "-cl-denorms-are-zero"}
_LINEAR = 0x1141  # CL_FILTER_LINEAR


@dataclass(frozen=True)
class Options:
    """What the user asks of a comparison."""

    rtol: float | None
    atol: float | None
    ignored: Sequence[tuple[str, str]]  # a kernel, and an argument or ""
    seconds: float
    folder: Path | None  # for --save


def _remove(path: str) -> None:
    with suppress(OSError):  # the whole archive may be gone
        os.remove(path)


@dataclass
class Bench:
    """One recorded launch, with the device that it was recorded on."""

    archive: Archive
    build: Build
    launch: Launch
    first: Device
    options: Options
    _limits: dict[Device, list[Reason]] = field(default_factory=dict)
    _usual: dict[Device, Memory] = field(default_factory=dict)  # each device's first result
    _baselines: dict[tuple[Part, Content], Baseline] = field(default_factory=dict)

    def run(
        self, device: Device, variant: Variant = AS_RECORDED, inputs: Inputs = SAME_INPUTS
    ) -> Result:
        if error := device.build(self.build, variant).error:
            return Result(fault="fails", message=error)
        earlier = self._usual.get(device), self.recorded.memory, self.before
        known = [memory for memory in earlier if memory]
        given = self.archive, self.build, self.launch, variant, inputs, known
        try:
            result = device.call(replays.run, device.target.address, *given)
        except DriverFault as fault:
            device.worker.stop()
            return Result(
                fault="hangs" if isinstance(fault, Hang) else "crashes", message=str(fault)
            )
        if result.fault:
            device.worker.stop()  # a GPU's context is of no use after a bad access
            return result
        result = Result([self._adopted(content, known) for content in result.memory])
        if (variant, inputs) == (AS_RECORDED, SAME_INPUTS):
            self._usual.setdefault(device, result.memory)
        return result

    def _adopted(self, content: Content, known: Sequence[Memory]) -> Content:
        """The one object that stands for a content. A replay's file is removed with that."""
        for memory in known:
            if content in memory:
                return memory[memory.index(content)]
        assert isinstance(content, Stored)
        weakref.finalize(content, _remove, content.path)
        return content

    def limits(self, device: Device, result: Result) -> list[Reason]:
        """The device's limits that the launch exceeds, and that may have led to this result."""
        if device not in self._limits:
            self._limits[device] = []
            with suppress(DriverFault):
                given = device.target.address, self.build, self.launch
                self._limits[device] = device.call(replays.limits, *given)
        # rusticl runs far larger groups than it says that a kernel can have.
        return [
            reason
            for reason in self._limits[device]
            if reason.limit != "group" or result.fault == "fails"
        ]

    @cached_property
    def before(self) -> Memory:
        return self.archive.contents(self.launch.before)

    @property
    def size(self) -> int:
        """The bytes of all its memory."""
        return sum(content.size for content in self.before)

    @property
    def is_large(self) -> bool:
        return self.size > _LARGE

    @property
    def least_repeats(self) -> int:
        """How often to repeat it, to see whether it varies.

        Runs with much memory are slow, and many work-items give a race many chances in each.
        """
        if math.prod(self.launch.call["global"]) < _MANY_WORK_ITEMS:
            return REPEATS
        return min(REPEATS, max(1, _REPEATED_BYTES // max(1, self.size)))

    @cached_property
    def recorded(self) -> Result:
        if self.launch.after is not None:
            return Result(self.archive.contents(self.launch.after))
        if self.launch.error:
            return Result(fault="fails", message=self.launch.error)
        return Result(fault="crashes", message="the program ended during this launch")

    @cached_property
    def replayed(self) -> Result:
        """The result of making the launch again on the first device."""
        return self.run(self.first)

    @cached_property
    def signature(self) -> Signature:
        count = len(self.launch.call["arguments"])
        found = self.first.signature(self.build, self.launch.kernel)
        if found and len(found.parameters) == count:
            return found
        return Signature([Parameter(f"argument{index}", None) for index in range(count)])

    @cached_property
    def build_options(self) -> set[str]:
        compiling = {word for source in self.build.sources for word in source.options}
        return {*compiling, *(self.build.link_options or ())}

    @cached_property
    def tolerance(self) -> Tolerance:
        samplers = [
            argument for argument in self.launch.call["arguments"] if argument["kind"] == "sampler"
        ]
        is_rough = self.signature.is_approximate or bool(self.build_options & _ROUGH)
        is_rough |= any(sampler["modes"][2] == _LINEAR for sampler in samplers)
        kinds = self.signature.computes_in_floats, self.signature.hidden_floats
        return Tolerance(self.options.rtol, self.options.atol, is_rough, *kinds)

    def is_ignored(self, part: Part) -> bool:
        return any(
            fnmatchcase(self.launch.kernel, kernel)
            and (fnmatchcase(part.name, argument) or argument == str(part.position))
            for kernel, argument in self.options.ignored
        )

    @cached_property
    def parts(self) -> list[Part]:
        return parts.parts(self.launch.call, self.signature.parameters)

    @cached_property
    def is_wholly_read(self) -> bool:
        """Whether the signature tells of all the code that the kernel reaches."""
        is_linked = self.build.link_options is not None
        return not is_linked and bool(self.first.signature(self.build, self.launch.kernel))

    @cached_property
    def shows_atomic_order(self) -> bool:
        """Whether the order of atomics may matter. The text decides if we have not read it all."""
        if self.is_wholly_read:
            return self.signature.shows_atomic_order
        texts = [text for one in self.build.sources for text in (one.text, *one.headers.values())]
        texts += [content.decode("latin-1") for content in self.build.files.values()]
        return any("atomic_" in text or "atom_" in text for text in texts)

    @cached_property
    def largest_float(self) -> float:
        memories = self.before, self.recorded.memory or self.before
        each = (tolerated.largest_float(part, memory) for part in self.parts for memory in memories)
        return max(each, default=0)

    def _pairs(self, expected: Memory, found: Memory, *, exactly: bool = False) -> Iterator[Pair]:
        """The arguments whose bytes differ. If there is none, the source need not be parsed."""
        unequal = {
            index
            for index, (ours, theirs) in enumerate(zip(expected, found, strict=True))
            if ours != theirs and not is_same(ours, chunks(theirs))
        }
        for part in self.parts if unequal else ():
            if part.memory not in unequal or self.is_ignored(part):
                continue
            baseline = Baseline(part, self.before, expected, EXACT if exactly else self.tolerance)
            if not exactly:  # its scales take a pass over the memory
                baseline = self._baselines.setdefault((part, expected[part.memory]), baseline)
            yield Pair(baseline, found)

    def differences(
        self, expected: Memory, found: Memory, *, exactly: bool = False
    ) -> list[Mismatch]:
        """Where two results differ, with what is tolerated too. `exactly` allows no rounding."""
        pairs = self._pairs(expected, found, exactly=exactly)
        return [mismatch for pair in pairs for mismatch in tolerated.split(pair)]

    def mismatches(self, expected: Memory, found: Memory) -> list[Mismatch]:
        return [
            mismatch for mismatch in self.differences(expected, found) if not mismatch.tolerated
        ]

    def agree(self, one: Result, other: Result) -> bool:
        if one.fault or other.fault:
            return False
        return all(map(tolerated.agree, self._pairs(one.memory, other.memory)))

    def repeats(self, one: Result, other: Result) -> bool:
        """Whether two runs agree, but for what the order of atomics does to a sum of floats."""
        if one.fault or other.fault:
            return False
        mismatches = self.mismatches(one.memory, other.memory)
        return not mismatches or self.may_be_order_of_sums(mismatches)

    def may_be_order_of_sums(self, mismatches: Sequence[Mismatch]) -> bool:
        return self.shows_atomic_order and self.are_slight(mismatches)

    def are_slight(self, mismatches: Sequence[Mismatch]) -> bool:
        """Whether they are all of floats, and small beside the largest that the launch has."""
        if not self.tolerance.is_default or not all(mismatch.is_float for mismatch in mismatches):
            return False
        return all(tolerated.is_slight(mismatch, self.largest_float) for mismatch in mismatches)
