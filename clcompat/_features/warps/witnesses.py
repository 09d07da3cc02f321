"""Looks for two work-items of one warp that do reach the same local memory.

It works out their addresses in a sample group, for the first turns of each loop. A value that the
host gives is taken to be the group's width, and a condition that depends on data to hold.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice, product

from ..._language import tree
from .algebra import OPERATIONS
from .events import Access, Trace
from .terms import Atom, Term, Turns, nest_of, sources

_WIDEST_WARP = 64
# By the number of dimensions. The first shape is taken that the stores have room for.
_SHAPES: dict[int, list[tuple[int, ...]]] = {
    1: [(128,), (64,), (32,), (16,), (8,), (4,), (2,)],
    2: [(width, rows) for width in (32, 16, 8, 4, 2) for rows in (4, 2)],
    3: [(8, 4, 2), (4, 4, 2), (2, 2, 2)],
}
_TURNS = {1: 12, 2: 6, 3: 3}  # to try of each loop, by the number of loops
_MOMENTS = 36  # to try of all loops together

_Values = list[int] | None  # for each work-item, if they are known
_When = tuple[tuple[Turns, int], ...]  # the turn that each of some loops is in; 0 for the others
_Cells = dict[int, set[int]]  # for each address, the work-items that reach it


class _Group:
    """A sample group of one shape."""

    def __init__(self, trace: Trace, shape: Sequence[int]) -> None:
        self._trace, self._shape = trace, shape
        self.count = min(math.prod(shape), 2 * _WIDEST_WARP)
        self._atoms: dict[tuple[Atom, _When], _Values] = {}
        self._cells: dict[Hashable, _Cells] = {}

    def cells(self, access: Access, when: _When) -> _Cells:
        key = access.address, access.guard, when
        if key not in self._cells:
            cells: _Cells = defaultdict(set)
            self._cells[key] = cells
            active: Sequence[int] = range(self.count)
            for condition in access.guard:
                if active and (holds := self._condition(condition, when, True)):
                    active = [item for item in active if holds[item]]
            if active and (addresses := self._values(access.address, when)):
                for item in active:
                    cells[addresses[item]].add(item)
        return self._cells[key]

    def last(self, loop: Turns, when: _When) -> list[int]:
        """The last turn of a loop, if that is among its first few."""
        for turn in range(_TURNS[1]):
            if loop.test and not any(self._condition(loop.test, (*when, (loop, turn)), True) or ()):
                is_do = isinstance(loop.node, tree.Loop) and loop.node.keyword == "do"
                last = turn if is_do else turn - 1
                return [last] if last >= 0 else []
        return []

    def _condition(self, term: Term, when: _When, wanted: bool) -> _Values:
        """Its values, with `wanted` for those parts that are not known."""
        atom = term.atom
        if atom and atom.operation in ("!", "&&", "||"):
            inner = wanted != (atom.operation == "!")
            parts = [self._condition(operand, when, inner) or [] for operand in atom.operands]
            return list(map(OPERATIONS[atom.operation], *parts))
        return self._values(term, when) or [int(wanted)] * self.count

    def _values(self, term: Term, when: _When) -> _Values:
        total = [term.parts.get((), 0)] * self.count
        for atoms, factor in term.parts.items():
            part: _Values = None
            for atom in atoms:
                if not (values := self._atom(atom, when)):
                    return None
                part = [a * b for a, b in zip(part, values, strict=True)] if part else values
            if part:
                total = [a + factor * b for a, b in zip(total, part, strict=True)]
        return total

    def _atom(self, atom: Atom, when: _When) -> _Values:
        loops = nest_of(atom.loop)
        when = tuple((loop, turn) for loop, turn in when if turn and loop in loops)
        if (atom, when) not in self._atoms:
            self._atoms[atom, when] = self._worked_out(atom, when)
        return self._atoms[atom, when]

    def _worked_out(self, atom: Atom, when: _When) -> _Values:
        match atom.operation:
            case "id":
                below, size = math.prod(self._shape[: atom.detail]), self._shape[atom.detail]
                return [item // below % size for item in range(self.count)]
            case "size":
                return [self._shape[atom.detail]] * self.count
            case "memory" | "start":
                return [0] * self.count
            case "carried":
                turn = next((turn for loop, turn in when if loop is atom.loop), 0)
                earlier = tuple((loop, at - (loop is atom.loop)) for loop, at in when)
                values = self._values(atom.operands[1 if turn else 0], earlier)
                return values if values and max(map(abs, values)) < 2**64 else None
            case "unknown" | "ticket":
                return None if _is_from_data(self._trace, atom) else [self._shape[0]] * self.count
        operands = [self._values(operand, when) or [] for operand in atom.operands]
        return list(map(OPERATIONS[atom.operation], *operands)) or None


class Witnesses:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._groups: dict[tuple[int, ...], _Group] = {}
        self._chosen: dict[Atom, _Group | None] = {}  # for each piece of memory
        self._loops: dict[Access, set[Turns]] = {}

    def can_locate(self, access: Access) -> bool:
        """Whether its address may be known: it is not read from memory, for example."""
        return access.memory is not None and not any(
            _is_from_data(self._trace, atom) for atom in access.address.atoms()
        )

    def do_meet(self, earlier: Access, later: Access, crossed: Turns | None) -> bool:
        """`crossed` is the outermost loop that has gone on to its next turn between the two."""
        if not earlier.memory or earlier.memory is not later.memory:
            return False
        if earlier.is_write and later.is_write and _rests_on_given_values(earlier, later):
            return False  # as where a halo is filled
        if earlier.memory not in self._chosen:
            fitting = (
                group for group in self._sample_groups() if self._fits(group, earlier.memory)
            )
            self._chosen[earlier.memory] = next(fitting, None)
        if not (group := self._chosen[earlier.memory]):
            return False
        around = [loop for loop in nest_of(earlier.loop) if loop in nest_of(later.loop)]
        if crossed:
            around = around[: around.index(crossed) + 1]
        mentioned = self._loops_of(earlier) | self._loops_of(later)
        most = _TURNS.get(len(mentioned), 2)
        unit = max(earlier.size, later.size)
        for when in _turns([loop for loop in around if loop in mentioned], most):
            next_turn = tuple((loop, turn + (loop is crossed)) for loop, turn in when)
            first = self._reached(group, earlier, when, around, most, unit, is_last=True)
            second = self._reached(group, later, next_turn, around, most, unit) if first else {}
            for cell in first.keys() & second.keys():
                if _are_in_one_warp(first[cell], second[cell]):
                    return True
        return False

    def _sample_groups(self) -> Iterator[_Group]:
        dimensions = sorted(self._trace.dimensions)
        shapes = [tuple(self._trace.required_shape)]
        if not self._trace.required_shape:
            sized = [
                dict(zip(dimensions, sizes, strict=True)) for sizes in _SHAPES[len(dimensions)]
            ]
            shapes = [tuple(sizes.get(dimension, 1) for dimension in range(3)) for sizes in sized]
        for shape in shapes:
            if shape not in self._groups:
                self._groups[shape] = _Group(self._trace, shape)
            yield self._groups[shape]

    def _fits(self, group: _Group, memory: Atom) -> bool:
        """Whether the group is no larger than the memory, nor wider than the rows that it fills."""
        if self._trace.required_shape:
            return True
        filled: dict[int, int] = {}  # by which work-item each address is
        for store in self._trace.accesses:
            if store.memory is not memory or not store.is_write:
                continue
            cells = group.cells(store, ())
            if cells and min(cells) < memory.detail <= max(cells):
                return False
            ids = {atom.detail for atom in store.address.atoms() if atom.operation == "id"}
            if ids != self._trace.dimensions or sum(map(len, cells.values())) < group.count:
                continue
            if len(ids) > 1 and len(cells) < group.count:
                return False
            second = group.cells(store, ((store.loop, 1),)) if store.loop else {}
            for address, items in (*cells.items(), *second.items()):
                if _is_a_row(filled.setdefault(address, min(items)) - min(items), group):
                    return False
        return True

    def _loops_of(self, access: Access) -> set[Turns]:
        """The loops on whose turns it depends where the access is made, or by whom."""
        if access not in self._loops:
            atoms = sources([access.address, *access.guard])
            carrying = {atom.loop for atom in atoms if atom.operation == "carried"}
            self._loops[access] = {loop for loop in nest_of(access.loop) if loop in carrying}
        return self._loops[access]

    def _reached(
        self,
        group: _Group,
        access: Access,
        when: _When,
        around: list[Turns],
        most: int,
        unit: int,
        is_last: bool = False,
    ) -> _Cells:
        """What the access reaches in this turn of the loops around both, in units of some bytes.

        Of a loop with a barrier, only the last turn is next to what follows, or else the first.
        """
        moments = [when]
        for loop in nest_of(access.loop):
            if loop not in self._loops_of(access) or loop in around:
                continue
            if not loop.has_barrier:
                moments = [(*at, (loop, turn)) for at in moments for turn in range(most)][:_MOMENTS]
            elif is_last:
                moments = [(*at, (loop, turn)) for at in moments for turn in group.last(loop, at)]
        reached: _Cells = defaultdict(set)
        for moment in moments:
            for address, items in group.cells(access, moment).items():
                reached[address // unit] |= items
        return reached


def _turns(loops: list[Turns], most: int) -> Iterator[_When]:
    for turns in islice(product(range(most), repeat=len(loops)), _MOMENTS):
        yield tuple(zip(loops, turns, strict=True))


def _is_a_row(distance: int, group: _Group) -> bool:
    """Whether work-items this far apart store at one address because the group is too large."""
    return abs(distance) >= 8 and group.count > 8


def _is_from_data(trace: Trace, atom: Atom) -> bool:
    is_opaque = atom.operation in ("unknown", "ticket")
    return is_opaque and (bool(atom.operands) or trace.algebra.is_varying(atom))


def _rests_on_given_values(first: Access, second: Access) -> bool:
    """Whether it takes values that we do not know to tell the two apart."""
    terms = [first.address, second.address, *set(first.guard).symmetric_difference(second.guard)]
    return any(atom.operation == "unknown" for atom in sources(terms))


def _are_in_one_warp(first: set[int], second: set[int]) -> bool:
    return any(
        one != other and one // _WIDEST_WARP == other // _WIDEST_WARP
        for one in first
        for other in second
    )
