"""Facts that follow from one another, worked out in time that is linear in their links."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable


class Fact:
    """A fact that has no name of its own. Any other hashable value may stand for one too."""

    __slots__ = ()


class Implications:
    """The facts that hold so far. Links and facts may be added in any order."""

    def __init__(self) -> None:
        self.holding: set[Hashable] = set()
        self._consequences: dict[Hashable, list[Hashable]] = defaultdict(list)

    def add(self, fact: Hashable) -> None:
        """Note that a fact holds, and with it all that follow from it."""
        pending = [fact]
        while pending:
            if (fact := pending.pop()) not in self.holding:
                self.holding.add(fact)
                pending += self._consequences.pop(fact, ())

    def link(self, cause: Hashable, consequence: Hashable) -> None:
        """Note that the second holds whenever the first does."""
        if cause in self.holding:
            self.add(consequence)
        else:
            self._consequences[cause].append(consequence)

    def either(self, *causes: Hashable) -> Fact:
        """A new fact that holds whenever one of these does."""
        fact = Fact()
        for cause in causes:
            self.link(cause, fact)
        return fact
