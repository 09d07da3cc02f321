"""The local and constant memory that a built kernel declares. No driver tells both truly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._analysis import memory_use
from .._analysis.memory_use import MemoryUse
from . import reading, records
from .records import LastBuild


class _Sources:
    """The builds that a program came from: its own, or those of the units that were linked."""

    def __init__(self, builds: Sequence[LastBuild]) -> None:
        self._builds = builds
        self._uses: dict[str, MemoryUse] | None = None

    def use_of(self, kernel: Any) -> MemoryUse | None:
        if self._uses is None:
            uses = {}
            for last in self._builds:
                text, words = last.recipe.source, last.recipe.options
                device, headers = last.devices[0], last.headers or {}
                if unit := reading.read(kernel.context, device, text, words, headers):
                    for symbol, use in memory_use.of_kernels(unit).items():
                        uses[symbol.name] = use
            self._uses = uses
        return self._uses.get(kernel.function_name)


def of(kernel: Any) -> MemoryUse | None:
    """What the kernel's source says. None if we have no source, or cannot read it."""
    record = records.of_kernel(kernel)
    if not record or not record.last:
        return None
    sources = record.attached(_Sources)
    if sources is None:
        sources = _Sources([last for last in record.last.sources if last])
        record.attach(sources)
    return sources.use_of(kernel)
