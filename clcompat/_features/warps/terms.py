"""Integers and addresses as polynomials, whose variables are what cannot be worked out further."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from ..._language.tree import Node

_numbers = count()


@dataclass(eq=False)
class Turns:
    """A loop, in one call of its function. Gotos may make one of several adjacent statements."""

    node: Node  # its first statement
    last: Node
    outer: Turns | None
    depth: int  # how many of an access's places lie around the loop, or are the loop itself
    is_of_gotos: bool = False
    test: Term | None = None  # that lets a turn begin, or for `do` the next
    has_barrier: bool = False
    has_fence: bool = False
    exits: list[Term] = field(default_factory=list)  # the conditions that decide when it ends

    def nest(self) -> list[Turns]:
        """This loop and those around it, from the outermost."""
        return [*self.outer.nest(), self] if self.outer else [self]


def nest_of(loop: Turns | None) -> list[Turns]:
    return loop.nest() if loop else []


@dataclass(eq=False)
class Atom:
    """A variable of the polynomials.

    Its operation is an operator, "floor" for a division that rounds down, or one of these:

    "id", "size", "start"   In one dimension: the local id, the local size, the first global id
    "memory"                The address of a local variable, or one that a kernel is given
    "carried"               A variable at the top of a turn, from its first value and its next
    "turn"                  How many turns a loop has made
    "ticket"                What an atomic that counts up gives, which differs every time
    "unknown"               Anything else, which is made from its operands in some way
    """

    operation: str
    operands: tuple[Term, ...] = ()
    loop: Turns | None = None  # the innermost in whose turns it may change
    detail: int = 0  # a dimension, or the bytes of some memory if they are known
    height: int = 0
    number: int = field(default_factory=lambda: next(_numbers))


Product = tuple[Atom, ...]  # in the order of their numbers; empty for the constant


class Term:
    """A sum of products of atoms, each with a coefficient."""

    __slots__ = ("_hash", "parts")

    def __init__(self, parts: Mapping[Product, int]) -> None:
        self.parts = {product: factor for product, factor in parts.items() if factor}
        self._hash: int | None = None

    @classmethod
    def of(cls, value: int | Atom) -> Term:
        return cls({(): value} if isinstance(value, int) else {(value,): 1})

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.parts.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __add__(self, other: Term) -> Term:
        parts = dict(self.parts)
        for product, factor in other.parts.items():
            parts[product] = parts.get(product, 0) + factor
        return Term(parts)

    def __sub__(self, other: Term) -> Term:
        return self + other.times(-1)

    def __mul__(self, other: Term) -> Term:
        parts: dict[Product, int] = {}
        for left, first in self.parts.items():
            for right, second in other.parts.items():
                product = tuple(sorted(left + right, key=lambda atom: atom.number))
                parts[product] = parts.get(product, 0) + first * second
        return Term(parts)

    def times(self, number: int) -> Term:
        return Term({product: factor * number for product, factor in self.parts.items()})

    @property
    def constant(self) -> int | None:
        """Its value, if it has no atoms."""
        return None if any(self.parts) else self.parts.get((), 0)

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        match list(self.parts.items()):
            case [((atom,), 1)]:
                return atom
        return None

    def atoms(self) -> Iterator[Atom]:
        return (atom for product in self.parts for atom in product)

    def with_values(self, values: Mapping[Atom, Term]) -> Term:
        """The term with others in the place of some atoms."""
        total = ZERO
        for product, factor in self.parts.items():
            part = Term.of(factor)
            for atom in product:
                part *= values[atom] if atom in values else Term.of(atom)
            total += part
        return total


ZERO, ONE = Term.of(0), Term.of(1)


def sources(terms: Iterable[Term]) -> list[Atom]:
    """The atoms of some terms, and all from which those are made."""
    found: dict[Atom, None] = {}
    pending = [atom for term in terms for atom in term.atoms()]
    while pending:
        if (atom := pending.pop()) not in found:
            found[atom] = None
            pending += [inner for operand in atom.operands for inner in operand.atoms()]
    return list(found)


def memory_of(address: Term) -> Atom | None:
    """The memory that an address is in, if that is known."""
    found = [atom for atom in address.atoms() if atom.operation == "memory"]
    return found[0] if len(found) == 1 and address.parts.get((found[0],)) == 1 else None
