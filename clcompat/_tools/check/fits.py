"""Which kernels would be fitted on a recorded device, as far as their source tells."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..._analysis import memory_use
from ..._analysis.memory_use import MemoryUse
from ..._config.settings import project_settings
from ..._devices.profile import DeviceProfile
from ..._engine import parsing, rules
from ..._engine.request import Request
from ..._features.sub_groups.calls import attributes_of
from ..._language import tree
from ..._language.errors import Refusal, TooLarge, Unreadable, Unsound
from ..._language.source import Place
from ..._language.symbols import Symbol
from ..._language.unit import Unit
from ..._pipeline import PIPELINE
from ..._pyopencl.programs import host_options
from ..._runtime import collector
from ..kernel_files import KernelFile


@dataclass(frozen=True)
class Fit:
    """One limit that a kernel exceeds at every launch."""

    place: Place
    kernel: str
    workaround: str
    reason: str
    is_on: bool  # whether the workaround is

    def __str__(self) -> str:
        outcome = "would be fitted" if self.is_on else "would fail, since this workaround is off"
        return f"{self.place}: {self.workaround} {self.kernel} {outcome}: {self.reason}"

    def record(self) -> dict[str, object]:
        """The fit as JSON has it."""
        place = {"file": self.place.name, "line": self.place.line, "column": self.place.column}
        rest = {"kernel": self.kernel, "workaround": self.workaround, "reason": self.reason}
        return {**place, **rest, "fitted": self.is_on}


def of_all(
    kernels: Mapping[str, KernelFile], record: DeviceProfile
) -> tuple[list[Fit], dict[str, str]]:
    """The fits, each once, and by name why a file could not be examined."""
    fits: list[Fit] = []
    unread = {}
    for name, file in kernels.items():
        try:
            with collector.paused_for(file.source):
                fits += _of_file(file, record)
        except (Refusal, Unreadable, TooLarge, Unsound) as error:
            unread[name] = str(error)
    return list(dict.fromkeys(fits)), unread


def _of_file(file: KernelFile, record: DeviceProfile) -> Iterator[Fit]:
    catalogue = project_settings().catalogue
    host = host_options(record.platform_name)
    request = Request(file.source, file.words, (record,), file.file.name, host)
    # After the passes, since emulated sub-groups take local memory too.
    unit = parsing.whole(parsing.rewritten(rules.start(request, catalogue, PIPELINE)))
    off = catalogue.known.keys() - {workaround.id for workaround in catalogue.active}
    for kernel, use in memory_use.of_kernels(unit).items():
        declarator = unit.definitions[kernel].declarators[0]
        place = unit.token(declarator.name or declarator).place
        for workaround, reason in _excesses(record, _required_group(unit, kernel), use):
            yield Fit(place, kernel.name, workaround, reason, workaround not in off)


def _required_group(unit: Unit, kernel: Symbol) -> tuple[int, ...]:
    """The sizes in reqd_work_group_size. Empty if there is none."""
    for attribute in attributes_of(kernel, "reqd_work_group_size"):
        sizes = [size for size in attribute.arguments if isinstance(size, tree.Expression)]
        return tuple(unit.context.folder.integer(size) or 1 for size in sizes)
    return ()


def _exceeds(needed: int, limit: int | None) -> bool:
    return limit is not None and needed > limit


def _excesses(
    record: DeviceProfile, group: tuple[int, ...], use: MemoryUse
) -> Iterator[tuple[str, str]]:
    """For each limit that is exceeded, the workaround's id and the numbers."""
    most, longest = record.max_work_group_size, record.max_work_item_sizes or ()
    if _exceeds(count := math.prod(group), most):
        yield "large-group", f"it requires groups of {count}, and the device allows {most}"
    elif any(map(_exceeds, group, longest)):
        yield "large-group", f"it requires groups of {group}, and the device allows {longest}"
    if _exceeds(use.local_bytes, room := record.local_mem_size):
        needs = f"it declares {use.local_bytes} bytes of local memory"
        yield "local-memory", f"{needs}, and the device has {room}"
    if _exceeds(use.constant_bytes, room := record.max_constant_buffer_size):
        needs = f"it reads {use.constant_bytes} bytes of constant tables"
        yield "constant-memory", f"{needs}, and the device allows {room}"
    if _exceeds(count := len(use.constant_parameters), most := record.max_constant_args):
        yield "constant-memory", f"it has {count} constant arguments, and the device allows {most}"
