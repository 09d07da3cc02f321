"""What `clcompat run` says at a program's end."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .. import layout
from ..layout import counted, some_of
from ..watching.callers import shortened
from .journal import Entry

_MOST_ROWS = 12  # of the places that built, and of the launches that were fitted
_GROUNDS = re.compile(r"(?<=\.) \(.*\)$")  # the rule or the error that follows a symptom
_NOT_IMPORTED = (
    "nothing went through pyopencl, so no workaround applied. clcompat cannot reach a program that "
    "calls OpenCL in another way, such as ctypes or a C library, nor a Python that drops "
    "PYTHONPATH or runs with -I, -E or -S."
)
_NOT_BUILT = (
    "no kernel went through pyopencl, so no workaround applied: the program imported it, and "
    "built nothing."
)


def summary(entries: Sequence[Entry], has_failed: bool, is_verbose: bool) -> Iterator[str]:
    """The lines for standard error."""
    events: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        events[entry["event"]].append(entry)
    if not events["building"]:
        yield f"clcompat: {_NOT_BUILT if events['imported'] else _NOT_IMPORTED}"
    elif is_verbose:
        yield from _listing(events["built"], events["fitted"])
    if denied := _denials(entries, also_survived=has_failed or is_verbose):
        yield from _advice(denied)


def _denials(entries: Sequence[Entry], also_survived: bool) -> list[Entry]:
    """The first denial of each extension. A program has survived one if it went on to build."""
    first: dict[str, Entry] = {}
    since_build: list[Entry] = []
    for entry in entries:
        if entry["event"] == "building":
            since_build.clear()
        elif entry["event"] == "denied" and entry["extension"] not in first:
            first[entry["extension"]] = entry
            since_build.append(entry)
    return list(first.values()) if also_survived else since_build


def _advice(denied: Sequence[Entry]) -> Iterator[str]:
    for entry in denied:
        yield (
            f"clcompat: the program asked {entry['device']} about {entry['extension']}, and was "
            f"told no ({entry['query']}, at {shortened(entry['at'])})."
        )
    names = [entry["extension"] for entry in denied]
    options = " ".join(f"--advertise {name}" for name in names)
    yield (
        f"clcompat: {'that' if len(names) == 1 else 'each'} can be emulated. To have the device "
        f"say yes, try: clcompat run {options} ..."
    )


def _listing(built: Sequence[Entry], fitted: Sequence[Entry]) -> Iterator[str]:
    programs = [entry for entry in built if entry["step"] != "variant"]
    if not programs:
        yield "clcompat: no build with workarounds came to its end."
        return
    succeeded = [entry for entry in programs if not entry["has_failed"]]
    devices = dict.fromkeys(device for entry in programs for device in entry["devices"])
    headline = f"{counted(len(programs), 'build')} for {', '.join(devices)}, in {_time(built)}"
    if (processes := len({entry["pid"] for entry in programs})) > 1:
        headline += f", in {processes} processes"
    users: dict[str, list[Entry]] = defaultdict(list)
    for entry in succeeded:
        for name in entry["reasons"]:
            users[name].append(entry)
    emulations = [name for name in users if name.startswith("emulate-")]
    sections = {
        "built": _by_place(succeeded),
        "failed": _by_place([entry for entry in programs if entry["has_failed"]]),
        "repaired": [
            _use(name, users[name], "Against this fault: ")
            for name in users
            if name not in emulations
        ],
        "emulated": [_use(name, users[name]) for name in emulations],
        "fitted": _shortened(list(dict.fromkeys(map(_fit, fitted)))),
    }
    yield f"clcompat: {headline}"
    for title, rows in sections.items():
        if rows or title != "failed":
            for index, row in enumerate(rows or ["nothing"]):
                yield layout.paragraph(row, f"  {'' if index else title:10}")


def _time(builds: Sequence[Entry]) -> str:
    return f"{_seconds(builds):.1f} s"


def _seconds(builds: Sequence[Entry]) -> float:
    return float(sum(entry["seconds"] for entry in builds))


def _kernels(builds: Sequence[Entry]) -> str:
    return some_of(list(dict.fromkeys(name for entry in builds for name in entry["kernels"])))


def _by_place(builds: Sequence[Entry]) -> list[str]:
    """A row for each line that built programs. If there are too many, the slowest come first."""
    places: dict[str, list[Entry]] = defaultdict(list)
    for entry in builds:
        places[shortened(entry["at"])].append(entry)
    order = list(places)
    if len(order) > _MOST_ROWS:
        order.sort(key=lambda place: -_seconds(places[place]))
    rows = []
    for place in order:
        there = places[place]
        count = f"{counted(len(there), 'build')}, " if len(there) > 1 else ""
        rows.append(f"{place}: {_kernels(there) or 'no kernel'} ({count}{_time(there)})")
    return _shortened(rows)


def _use(workaround: str, builds: Sequence[Entry], lead: str = "") -> str:
    where = _kernels(builds) or shortened(builds[0]["at"])
    count = f" ({counted(len(builds), 'build')})" if len(builds) > 1 else ""
    symptom = _GROUNDS.sub("", builds[0]["reasons"][workaround])
    return f"{workaround}, in {where}{count}: {lead}{symptom}"


def _fit(entry: Entry) -> str:
    return f"{entry['kernel']}: {entry['detail']} ({', '.join(entry['workarounds'])})"


def _shortened(rows: list[str]) -> list[str]:
    if len(rows) <= _MOST_ROWS:
        return rows
    return [*rows[:_MOST_ROWS], f"and {len(rows) - _MOST_ROWS:,} more"]
