"""Rewrites the tables of workarounds.md and faults.md from the reports and the bundled set:

python -m evidence.tabulate
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from clcompat._catalogue.sets import BUNDLED, WorkaroundSet
from clcompat._catalogue.workaround import Evidence, Workaround
from clcompat._config.assembly import assemble
from clcompat._tools.doctor import reproducer
from clcompat._tools.doctor import workarounds as doctor

from . import faults
from .markdown import head, plain, table

PAGE = Path(__file__).with_name("workarounds.md")
REPORTS = Path(__file__).with_name("reports")

Device = dict[str, Any]  # as a report has it

_CELLS = {
    doctor.WORKS: "works",
    doctor.NOT_NEEDED: "-",
    doctor.NO_RULE: "**no rule**",
    doctor.NO_HELP: "**no help**",
    doctor.HARMS: "**harm**",
    doctor.NOT_TESTED: "n/a",
    None: "?",
}
_SEEN = (doctor.WORKS, doctor.NO_RULE, doctor.NO_HELP, doctor.HARMS)
_SLOT = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def page(text: str, reports: Path = REPORTS) -> str:
    """The text, with each table between its markers written anew."""
    known = assemble([WorkaroundSet(BUNDLED)]).known
    workarounds = [known[name] for name in sorted(known)]
    devices = list(_devices(reports))
    tables = {
        "drivers": _drivers(devices),
        "measured": _measured(workarounds, devices),
        "compiled": _compiled(workarounds),
        "simulated": _simulated(workarounds, devices),
        "reported": _reported(workarounds, devices),
    }
    if rest := [it for it in workarounds if f"| `{it.id}` |" not in "".join(tables.values())]:
        tables["measured"] += "No report shows a need for these, and no other table has them:\n"
        rows = [[f"`{it.id}`", plain(it.symptom)] for it in rest]
        tables["measured"] += table(["Workaround", "Fault"], rows)
    return _SLOT.sub(lambda slot: slot[1] + tables[slot[2]] + slot[3], text)


def _devices(reports: Path) -> Iterator[Device]:
    for file in sorted(reports.glob("*.json")):
        report = json.loads(file.read_bytes())
        for device in report["devices"]:
            yield {**device, "file": file.name, "set": report["sets"][0]["version"]}


def _drivers(devices: Sequence[Device]) -> str:
    rows = []
    for device in devices:
        counts = Counter(result["verdict"] for result in device["results"].values())
        verdicts = ", ".join(f"{counts[it]} {it}" for it in _CELLS if counts[it])
        link = f"[{head(device)}](reports/{device['file']})"
        rows.append([link, plain(device["device_name"]), device["set"], verdicts])
    return table(["Driver and report", "Device", "Set", "Verdicts"], rows)


def _measured(workarounds: Sequence[Workaround], devices: Sequence[Device]) -> str:
    rows = [
        [f"`{it.id}`", *(_cell(it, device) for device in devices), plain(it.symptom)]
        for it in workarounds
        if _is_seen(it, devices)
    ]
    return table(["Workaround", *map(head, devices), "Fault"], rows)


def _compiled(workarounds: Sequence[Workaround]) -> str:
    rows = []
    for workaround in workarounds:
        case = reproducer.read(workaround.file.with_name("reproducer.toml"))
        if targets := ", ".join(f"`{it}`" for it in case.get("fails_for", ())):
            rows.append([f"`{workaround.id}`", targets, plain(workaround.symptom)])
    return table(["Workaround", "Targets", "Fault"], rows)


def _simulated(workarounds: Sequence[Workaround], devices: Sequence[Device]) -> str:
    rows = []
    for workaround in workarounds:
        case = reproducer.read(workaround.file.with_name("reproducer.toml"))
        if "simulate" in case:
            row = [f"`{workaround.id}`", f"`{case['simulate']['profile']}`"]
            seen = "yes" if _is_seen(workaround, devices) else "no"
            rows.append([*row, seen, plain(workaround.symptom)])
    return table(["Workaround", "Simulated device", "Also measured", "Fault"], rows)


def _reported(workarounds: Sequence[Workaround], devices: Sequence[Device]) -> str:
    rows = []
    for workaround in workarounds:
        sources = [_source(it) for it in workaround.evidence if it.kind == "reported"]
        if sources:
            seen = "yes" if _is_seen(workaround, devices) else "no"
            rows.append([f"`{workaround.id}`", _where(workaround), seen, "; ".join(sources)])
    return table(["Workaround", "Applies to", "Also measured", "Sources"], rows)


def _verdict(workaround: Workaround, device: Device) -> str | None:
    result: dict[str, str] = device["results"].get(workaround.id, {})
    return result.get("verdict")


def _is_seen(workaround: Workaround, devices: Sequence[Device]) -> bool:
    return any(_verdict(workaround, device) in _SEEN for device in devices)


def _cell(workaround: Workaround, device: Device) -> str:
    verdict = _verdict(workaround, device)
    return "refuses" if verdict == doctor.WORKS and workaround.action.refuse else _CELLS[verdict]


def _where(workaround: Workaround) -> str:
    places = [plain(rule.wording) for rule in workaround.when]
    is_repair = workaround.diagnostics or workaround.binary
    return "; ".join(places + (["as a repair, anywhere"] if is_repair else []))


def _source(evidence: Evidence) -> str:
    if not evidence.source.startswith("https://"):
        return plain(evidence.source)
    label = re.sub(r"^https://(github\.com/)?", "", evidence.source)
    return f"[{re.sub(r'/(issues|pull)/', '#', label)}]({evidence.source})"


if __name__ == "__main__":
    PAGE.write_text(page(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    faults.PAGE.write_text(faults.page(faults.PAGE.read_text(encoding="utf-8")), encoding="utf-8")
