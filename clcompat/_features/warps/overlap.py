"""Whether two work-items may reach the same local memory. It errs towards saying that they may."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator

from .events import Access, Trace
from .inequalities import Row, may_hold, total
from .terms import ONE, ZERO, Atom, Product, Term, Turns, nest_of, sources

WARP = 32
_COMPARISONS = ("<", "<u", "==", "!", "&&", "||")


class Overlaps:
    """Compares an earlier access of one work-item with a later one of another.

    `crossed` is the outermost loop that has gone on to a later turn between the two, if any has.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace, self._algebra = trace, trace.algebra
        self._turns: dict[Turns, Atom] = {}
        self._known: dict[Hashable, bool] = {}

    def _ids(self, *accesses: Access) -> list[Atom]:
        """Those in which two work-items may differ. In any other, they would do the same."""
        terms = [term for access in accesses for term in (access.address, *access.guard)]
        atoms = sources(terms)
        mentioned = {atom.detail for atom in atoms if atom.operation == "id"}
        if any(map(self._algebra.is_opaque, atoms)):
            mentioned |= self._trace.named
        shape = self._trace.required_shape
        return [
            self._algebra.ids[dimension]
            for dimension in sorted(self._trace.dimensions | mentioned)
            if not shape or shape[dimension] > 1
        ]

    def may_meet(self, earlier: Access, later: Access, crossed: Turns | None) -> bool:
        key = crossed, *((access.address, access.size, access.guard) for access in (earlier, later))
        if key not in self._known:
            self._known[key] = (
                not self.is_own(earlier, later, crossed)
                and not self._are_interleaved(earlier, later, crossed)
                and self._may_be_solved(earlier, later, crossed)
            )
        return self._known[key]

    def _is_common(self, atom: Atom, crossed: Turns | None) -> bool:
        """Whether it has the same value at both accesses."""
        return not self._algebra.is_varying(atom) and crossed not in nest_of(atom.loop)

    def _counted(self, term: Term) -> Term:
        """The term with `start + turn * step` for each variable that a loop steps evenly."""
        values = {}
        for atom in term.atoms():
            if atom.operation == "carried" and atom.loop:
                start, step = atom.operands[0], atom.operands[1] - Term.of(atom)
                if not any(atom.loop in nest_of(part.loop) for part in step.atoms()):
                    turn = self._turns.setdefault(atom.loop, Atom("turn", loop=atom.loop))
                    values[atom] = self._counted(start) + Term.of(turn) * self._counted(step)
        return term.with_values(values) if values else term

    def is_own(self, earlier: Access, later: Access, crossed: Turns | None) -> bool:
        """Whether both are to a cell that is the work-item's alone, as `s[y * WIDTH + x]` is.

        A row is taken to be as wide as the group, and a loop's stride of a warp or more as long.
        """
        address = self._counted(earlier.address)
        if address != self._counted(later.address):
            return False
        strides: dict[Atom, tuple[Product, int]] = {}
        others: dict[Product, int] = {}
        for product, factor in address.parts.items():
            match [atom for atom in product if not self._is_common(atom, crossed)]:
                case []:
                    pass
                case [atom] if atom.operation == "id" and atom not in strides:
                    strides[atom] = tuple(part for part in product if part is not atom), abs(factor)
                case [atom] if atom.operation == "ticket" and len(product) == 1:
                    strides[atom] = (), abs(factor)
                case [atom] if atom.operation == "turn":
                    others[product] = factor
                case _:
                    return False
        if any(atom.operation == "ticket" for atom in strides):
            if len(strides) > 1 or others:
                return False
        elif not strides or not strides.keys() >= set(self._ids(earlier, later)):
            return False
        if len(set(strides.values())) < len(strides):
            return False
        least = min(factor for _, factor in strides.values())
        return least >= max(earlier.size, later.size) and all(
            factor % least == 0
            and (abs(factor) >= WARP * least or any(atom.operation == "size" for atom in product))
            for product, factor in others.items()
        )

    def _are_interleaved(self, earlier: Access, later: Access, crossed: Turns | None) -> bool:
        """Whether they are, for example, to even and to odd multiples of one stride."""
        if earlier.size != later.size:
            return False
        rows = [
            self._row(self._counted(self._with_equalities(access)), side, crossed)
            for side, access in ((1, earlier), (2, later))
        ]
        distance = total((rows[0], 1), (rows[1], -1))
        names = [name for name in distance if isinstance(name, tuple)]
        if not names or None in distance:
            return False
        for stride in names[0][1]:
            if self._is_common(stride, crossed) and all(stride in product for _, product in names):
                offset = distance.get((0, (stride,)), 0)
                period = math.gcd(*(distance[name] for name in names if name != (0, (stride,))))
                if period and earlier.size <= offset % period <= period - earlier.size:
                    return True
        return False

    def _with_equalities(self, access: Access) -> Term:
        """The address with what a condition such as `t % d == 0` says of the id."""
        first = self._algebra.ids[0]
        for condition in access.guard:
            for difference, is_equality in bounds(condition, True):
                if is_equality and (sign := difference.parts.get((first,), 0)) in (1, -1):
                    value = Term.of(first) - difference.times(sign)
                    return access.address.with_values({first: value})
        return access.address

    def _row(self, term: Term, side: int, crossed: Turns | None) -> Row:
        """The term, with a variable for each product. Those of side 0 are common to both."""
        row: Row = {}
        for product, factor in term.parts.items():
            is_common = all(self._is_common(atom, crossed) for atom in product)
            row[(0 if is_common else side, product) if product else None] = factor
        return row

    def _may_be_solved(self, earlier: Access, later: Access, crossed: Turns | None) -> bool:
        def apart(first: Term, second: Term, sign: int, least: int) -> Row:
            """That sign * (first - second) is at least this."""
            sides = self._row(first, 1, crossed), self._row(second, 2, crossed)
            return total((sides[0], sign), (sides[1], -sign), ({None: least}, -1))

        first, second = self._counted(earlier.address), self._counted(later.address)
        rows = [apart(first, second, 1, 1 - earlier.size), apart(first, second, -1, 1 - later.size)]
        for side, access in ((1, earlier), (2, later)):
            rows += [self._row(term, side, crossed) for term in self._not_negative(access)]
        if crossed in self._turns:
            turn = Term.of(self._turns[crossed])
            rows.append(apart(turn, turn, -1, 1))
        ids = self._ids(earlier, later)
        differing = list(map(Term.of, ids))
        position = _position(first, ids)
        if position and position == _position(second, ids):
            differing = [position]
        return any(
            may_hold([*rows, apart(term, term, sign, 1)]) for term in differing for sign in (1, -1)
        )

    def _not_negative(self, access: Access) -> list[Term]:
        """Terms that are at least zero where the access is made."""
        found = []
        for condition in access.guard:
            for difference, is_equality in bounds(condition, True):
                found += [difference, difference.times(-1)] if is_equality else [difference]
        for atom in sources([access.address, *found]):
            if atom.operation == "floor":
                rest = atom.operands[0] - atom.operands[1] * Term.of(atom)
                found += [rest, atom.operands[1] - ONE - rest]
            elif atom.operation in ("min", "max"):
                sign = 1 if atom.operation == "min" else -1
                found += [(operand - Term.of(atom)).times(sign) for operand in atom.operands]
        for atom in self._algebra.ids:
            found += [Term.of(atom), self._algebra.sizes[atom.detail] - ONE - Term.of(atom)]
        found = [self._counted(term) for term in found]
        counts = {
            product: None
            for term in [self._counted(access.address), *found]
            for product in term.parts
            if product and all(atom.operation in ("id", "size", "turn") for atom in product)
        }
        for product in counts:  # none is negative, and a size is at least 1
            without_sizes = tuple(atom for atom in product if atom.operation != "size")
            found += [Term({product: 1}), Term({product: 1}) - Term({without_sizes: 1})]
        return found


def _position(address: Term, ids: list[Atom]) -> Term | None:
    """The part of an address that numbers the work-items of several dimensions, if it has one."""
    parts = {
        product: factor
        for product, factor in address.parts.items()
        if [atom.operation for atom in product if atom.operation != "size"] == ["id"]
    }
    strides = {(product[1:], abs(factor)) for product, factor in parts.items()}
    if len(ids) < 2 or len(strides) < len(parts) or {product[0] for product in parts} != set(ids):
        return None
    step = math.gcd(*parts.values())
    return Term({product: factor // step for product, factor in parts.items()})


def bounds(condition: Term, holds: bool) -> Iterator[tuple[Term, bool]]:
    """Terms that are not negative if a condition holds, or fails, and whether they are zero."""
    atom = condition.atom
    if not atom or atom.operation not in _COMPARISONS:
        if not holds:
            yield condition, True
        return
    match atom.operation, atom.operands:
        case "!", [operand]:
            yield from bounds(operand, not holds)
        case "&&" | "||", operands if holds == (atom.operation == "&&"):
            for operand in operands:
                yield from bounds(operand, holds)
        case "==", [left, right] if holds:
            yield left - right, True
        case "<" | "<u", [left, right]:
            small, large = (left, right) if holds else (right, left)
            if atom.operation == "<" or not _may_wrap(large):
                yield large - small - (ONE if holds else ZERO), False


def _may_wrap(term: Term) -> bool:
    """Whether an unsigned value is a difference, other than a remainder such as `t % 32`."""
    for atom in list(term.atoms()):
        if atom.operation == "floor":
            multiple = atom.operands[1] * Term.of(atom)
            if term.parts.get((atom,)) == -multiple.parts.get((atom,), 0):
                term -= atom.operands[0] - multiple
    return any(factor < 0 for factor in term.parts.values())
