"""The rows of the printed table."""

from __future__ import annotations

from collections.abc import Callable

Pair = tuple[float, float]


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.3g} MB"


def row(measure: str, baseline: str, ours: str, result: str, target: str, held: bool) -> str:
    return f"| {measure} | {baseline} | {ours} | {result} | {target}{'' if held else ': MISSED'} |"


def ratio(
    measure: str, pair: Pair, most: float | None = None, show: Callable[[float], str] = duration
) -> str:
    times = pair[1] / pair[0]
    target, held = ("none", True) if most is None else (f"at most {most}x", times <= most)
    return row(measure, show(pair[0]), show(pair[1]), f"{times:.3f}x", target, held)


def excess(measure: str, pair: Pair, most: float | None = None) -> str:
    more = pair[1] - pair[0]
    target = "none" if most is None else f"at most {duration(most)} more"
    held = most is None or more <= most
    result = f"{'+' if more >= 0 else '-'}{duration(abs(more))}"
    return row(measure, duration(pair[0]), duration(pair[1]), result, target, held)


def speed_up(measure: str, pair: Pair, least: float | None = None) -> str:
    times = pair[0] / pair[1]
    target, held = ("none", True) if least is None else (f"at least {least}x", times >= least)
    return row(measure, duration(pair[0]), duration(pair[1]), f"{times:.1f}x faster", target, held)
