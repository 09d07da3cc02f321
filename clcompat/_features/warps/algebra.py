"""The operators of OpenCL C on terms. Integers do not wrap, as no index of a sound program does."""

from __future__ import annotations

import operator
from collections.abc import Callable

from ..._analysis.implications import Implications
from .terms import ONE, ZERO, Atom, Term, Turns, nest_of

# Beyond these a value is unknown, so that a hash function's arithmetic costs little.
_MOST_PARTS, _MOST_FACTORS, _GREATEST_HEIGHT = 12, 3, 24


def _truncated(left: int, right: int) -> int:
    quotient = abs(left) // abs(right) if right else 0
    return quotient if (left < 0) == (right < 0) else -quotient


OPERATIONS: dict[str, Callable[..., int]] = {
    "/": _truncated,
    "floor": lambda left, right: left // right if right else 0,
    "<<": lambda left, right: left << right % 32,
    ">>": lambda left, right: left >> right % 32,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": lambda left, right: int(left < right),
    "<u": lambda left, right: int(left % 2**64 < right % 2**64),
    "==": lambda left, right: int(left == right),
    "!": lambda value: int(not value),
    "&&": lambda left, right: int(bool(left and right)),
    "||": lambda left, right: int(bool(left or right)),
    "?": lambda test, chosen, other: chosen if test else other,
    "min": min,
    "max": max,
}


class Algebra:
    """Makes the terms of one kernel. The same operation on the same terms gives the same atom."""

    def __init__(self) -> None:
        self.loop: Turns | None = None  # the one that is being read
        self.ids = [Atom("id", detail=dimension) for dimension in range(3)]
        self.sizes = [Term.of(Atom("size", detail=dimension)) for dimension in range(3)]
        self.starts = [Term.of(Atom("start", detail=dimension)) for dimension in range(3)]
        self._varying = Implications()
        self._made: dict[tuple[str, tuple[Term, ...]], Term] = {}
        for atom in self.ids:
            self._varying.add(atom)

    def is_varying(self, atom: Atom) -> bool:
        """Whether it may differ between work-items that are in the same turn of each loop."""
        return atom in self._varying.holding

    def varies(self, term: Term) -> bool:
        return any(map(self.is_varying, term.atoms()))

    def is_opaque(self, atom: Atom) -> bool:
        """Whether it may be made from anything, as the contents of a private array may."""
        return atom.operation == "unknown" and not atom.operands and self.is_varying(atom)

    def unknown(self, *operands: Term, operation: str = "unknown") -> Term:
        """A new value, which is the same for all work-items if these are."""
        atom = Atom(operation, loop=self.loop)
        self.extend(atom, *operands)
        return Term.of(atom)

    def anything(self, operation: str = "unknown") -> Term:
        """A new value that may differ between work-items."""
        atom = Atom(operation, loop=self.loop)
        self._varying.add(atom)
        return Term.of(atom)

    def extend(self, atom: Atom, *operands: Term) -> None:
        """Give an atom more operands."""
        atom.operands += operands
        for operand in operands:
            for source in operand.atoms():
                self._varying.link(source, atom)

    def apply(self, operation: str, *operands: Term) -> Term:
        """The result of one of OPERATIONS."""
        numbers = [operand.constant for operand in operands]
        if None not in numbers:
            return Term.of(OPERATIONS[operation](*numbers))
        if (operation, operands) not in self._made:
            inner = [atom for operand in operands for atom in operand.atoms()]
            height = 1 + max(atom.height for atom in inner)
            if height > _GREATEST_HEIGHT:
                return self.unknown(*operands)
            loop = max((atom.loop for atom in inner), key=lambda loop: len(nest_of(loop)))
            atom = Atom(operation, loop=loop, height=height)
            self.extend(atom, *operands)
            self._made[operation, operands] = Term.of(atom)
        return self._made[operation, operands]

    def negation(self, condition: Term) -> Term:
        return self.apply("!", condition)

    def choice(self, test: Term, chosen: Term, other: Term) -> Term:
        if test.constant is not None:
            return chosen if test.constant else other
        return chosen if chosen == other else self.apply("?", test, chosen, other)

    def binary(self, mark: str, left: Term, right: Term, is_unsigned: bool) -> Term:
        less = "<u" if is_unsigned else "<"
        match mark:
            case "+":
                return self._small(left + right)
            case "-":
                return self._small(left - right)
            case "*":
                return self._small(left * right)
            case "/":
                rounds_down = (is_unsigned or _is_natural(left)) and (right.constant or 0) > 0
                return self.apply("floor" if rounds_down else "/", left, right)
            case "%":
                return self._small(left - right * self.binary("/", left, right, is_unsigned))
            case "<<" | ">>" | "&":
                return self._by_powers_of_two(mark, left, right)
            case "<":
                return self.apply(less, left, right)
            case ">":
                return self.apply(less, right, left)
            case "<=":
                return self.negation(self.apply(less, right, left))
            case ">=":
                return self.negation(self.apply(less, left, right))
            case "!=":
                return self.negation(self.apply("==", left, right))
        return self.apply(mark, left, right) if mark in OPERATIONS else self.unknown(left, right)

    def _by_powers_of_two(self, mark: str, left: Term, right: Term) -> Term:
        """A shift or a mask as arithmetic, so that `(t >> 5) * 32 + (t & 31)` comes out as `t`."""
        if mark == "&" and right.constant is None:
            left, right = right, left
        number = right.constant
        if number is not None and mark != "&" and 0 <= number < 32:
            power = Term.of(1 << number)
            return self._small(left * power) if mark == "<<" else self.apply("floor", left, power)
        if number is not None and mark == "&":
            for low, keeps_low in ((number, True), (~number % 2**32, False)):
                if 0 < low < 2**31 and low & (low + 1) == 0:
                    high = self.apply("floor", left, Term.of(low + 1)).times(low + 1)
                    return self._small(left - high) if keeps_low else high
        if mark == "<<" and left != ONE:
            return self._small(left * self.apply(mark, ONE, right))
        return ZERO if left == ZERO else self.apply(mark, left, right)

    def _small(self, term: Term) -> Term:
        is_large = len(term.parts) > _MOST_PARTS or any(
            len(product) > _MOST_FACTORS or abs(factor) > 2**64
            for product, factor in term.parts.items()
        )
        return self.unknown(term) if is_large else term


def _is_natural(term: Term) -> bool:
    """Whether it is plainly not negative."""
    return all(factor > 0 for factor in term.parts.values()) and all(
        atom.operation in ("id", "size", "start")
        or (atom.operation == "floor" and _is_natural(atom.operands[0]))
        for atom in term.atoms()
    )
