"""Whether some linear inequalities have a solution, by Fourier and Motzkin's elimination."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable

# It says that the sum of these multiples of variables is not negative. The variable None is 1.
Row = dict[Hashable, int]

_MOST_ROWS = 300


def may_hold(given: Iterable[Row]) -> bool:
    """False only if no integers satisfy all the rows."""
    rows = list(given)
    while len(rows) <= _MOST_ROWS:
        rows = _distinct(map(_tightened, rows))
        if any(row.keys() == {None} and row[None] < 0 for row in rows):
            return False
        signs = Counter((name, row[name] > 0) for row in rows for name in row if name is not None)
        if not signs:
            break
        one_sided = {name for name, is_lower in signs if not signs[name, not is_lower]}
        if one_sided:  # each can be as large or as small as its rows need
            rows = [row for row in rows if one_sided.isdisjoint(row)]
            continue
        # One whose factors are all 1 or -1 goes first, since that loses nothing for integers.
        inexact = {name for row in rows for name, factor in row.items() if abs(factor) > 1}
        costs = {
            name: (name in inexact, signs[name, True] * signs[name, False]) for name, _ in signs
        }
        chosen = min(costs, key=costs.__getitem__)
        lower = [row for row in rows if row.get(chosen, 0) > 0]
        upper = [row for row in rows if row.get(chosen, 0) < 0]
        rows = [row for row in rows if chosen not in row]
        rows += [
            total((low, -high[chosen]), (high, low[chosen])) for low in lower for high in upper
        ]
    return True


def total(*multiples: tuple[Row, int]) -> Row:
    """The sum of some rows, each times a number."""
    row: Row = {}
    for part, times in multiples:
        for name, factor in part.items():
            row[name] = row.get(name, 0) + factor * times
    return {name: factor for name, factor in row.items() if factor}


def _tightened(row: Row) -> Row:
    """The row over the common divisor of its variables, which rounds its constant down."""
    divisor = math.gcd(*(factor for name, factor in row.items() if name is not None)) or 1
    return {name: factor // divisor for name, factor in row.items() if factor // divisor}


def _distinct(rows: Iterable[Row]) -> list[Row]:
    return list({frozenset(row.items()): row for row in rows}.values())
