"""Which findings may follow from a division by zero, to which Oclgrind gives a value of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .flows import Argument, Flows, Source, Spot

Site = tuple[Flows, Spot]  # a place in a report, with what flows in its program


class Consequences:
    """It is given the findings in the order in which they first occurred."""

    def __init__(self, given: Sequence[dict[str, Any]], programs: Sequence[Flows]) -> None:
        """`given` has a record for each buffer that was a kernel's argument."""
        self._causes: dict[Source, str] = {}  # each with the place of its division
        self._buffers: dict[Argument, set[str]] = defaultdict(set)
        self._arguments: dict[str, set[Argument]] = defaultdict(set)
        for record in given:
            self._buffers[record["kernel"], record["argument"]].add(record["buffer"])
            self._arguments[record["buffer"]].add((record["kernel"], record["argument"]))
        self._stored: dict[Source, set[Argument]] = defaultdict(set)
        for flows in programs:
            for source, arguments in flows.stored.items():
                self._stored[source] |= arguments

    def add_division(self, sites: Sequence[Site], place: str) -> None:
        """Follow a division by zero into buffers, and on through the kernels that read those."""
        pending: list[Argument] = []
        for flows, at in sites:
            self._causes.setdefault(at, place)
            pending += flows.stored.get(at, ())
        while pending:
            for buffer in self._buffers.pop(pending.pop(), ()):
                for reader in self._arguments.pop(buffer, ()):
                    self._causes.setdefault(reader, place)
                    pending += self._stored[reader]

    def cause(self, rule: str, sites: Sequence[Site]) -> str:
        """The place of an earlier division by zero on which a finding may depend, or ""."""
        sources: set[Source] = set()
        for flows, at in sites:
            if rule != "uninitialised" and at in flows.steering:
                sources |= flows.steering[at]
            else:
                sources |= flows.values.get(at[:2], set())
        return next((place for source, place in self._causes.items() if source in sources), "")
