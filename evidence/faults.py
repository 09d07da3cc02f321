"""The tables of evidence/faults.md, from the reports of `clcompat doctor --built-ins`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clcompat._tools.doctor.built_ins import CURED, NO_RULE

from .markdown import head, plain, table

PAGE = Path(__file__).with_name("faults.md")
REPORTS = Path(__file__).with_name("reports") / "built-ins"

_SLOT = re.compile(r"(<!-- tables -->\n).*?(<!-- end -->)", re.DOTALL)


def page(text: str) -> str:
    found = [
        (file.name, device)
        for file in sorted(REPORTS.glob("*.json"))
        for device in json.loads(file.read_bytes())["devices"]
    ]
    heads = ["Driver and report", "Device", "Checks", "Wrong with pyopencl", "Wrong with clcompat"]
    parts = [table(heads, [_totals(name, device) for name, device in found])]
    for _, device in found:
        parts.append(f"## {head(device)} on {plain(device['device_name'])}\n\n")
        parts.append(f"Driver version {plain(device['driver_version'])}.\n")
        parts.append(table(["Call", "Others", "Fault", "Cure"], _faults(device)))
    return _SLOT.sub(lambda slot: slot[1] + "".join(parts) + slot[2], text)


def _totals(name: str, device: dict[str, Any]) -> list[str]:
    sweep = device["built_ins"]
    wrong = sum(len(it["calls"]) for it in sweep["faults"])
    left = sum(len(it["calls"]) for it in sweep["faults"] if it["verdict"] != CURED)
    link = f"[{head(device)}](reports/built-ins/{name})"
    return [link, plain(device["device_name"]), f"{sweep['checked']:,}", str(wrong), str(left)]


def _faults(device: dict[str, Any]) -> Iterator[list[str]]:
    for fault in device["built_ins"]["faults"]:
        seen = fault.get("failure") or "`{example}` gives `{got}`, not `{wanted}`".format(**fault)
        ids = ", ".join(f"`{it}`" for it in fault["workarounds"])
        cure = {CURED: ids, NO_RULE: f"{ids}, if enabled"}.get(fault["verdict"], "none")
        yield [plain(f"`{fault['calls'][0]}`"), str(len(fault["calls"]) - 1), plain(seen), cure]
