"""Turns reports of `clcompat doctor` into a set's measured.toml:

python -m evidence.entries [--set FOLDER] [REPORT ...]

Each device of the reports gets an entry, in place of any that it had. A device that one matches
runs no self-tests, except for what its reports left untested. Without reports, it takes those in
evidence/reports/. Without a folder, it writes to the bundled set.
"""

import argparse
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from clcompat._catalogue import measurements
from clcompat._catalogue.catalogue import Catalogue
from clcompat._catalogue.replacements import read_replacements
from clcompat._catalogue.sets import BUNDLED, WorkaroundSet
from clcompat._catalogue.workaround import Workaround
from clcompat._config.assembly import assemble
from clcompat._devices.profile import DeviceProfile
from clcompat._tools.doctor import built_ins, workarounds
from clcompat._tools.doctor.sweep import selection

REPORTS = Path(__file__).with_name("reports")

Device = dict[str, Any]  # as a report has it

_HEAD = """\
# The devices on which doctor has tried this set's workarounds, so that they need no self-tests.
# `python -m evidence.entries` writes this file from doctor's reports.
"""
_X86 = "GenuineIntel|AuthenticAMD"


def rule_for(device: Device) -> dict[str, str]:
    """The devices that are taken to be like this one."""
    if device["driver"] == "unknown" or not device["version"]:
        names = ("platform_name", "driver_version", "device_name")
        return {key: _exactly(device[key]) for key in names}
    major, minor, *_ = [*device["version"].split("."), "0"]
    release = major if int(major) >= 100 else f"{major}.{minor}"  # as NVIDIA 580, or Intel 2026
    rule = {"driver": device["driver"], "version": f"=={release}.*"}
    if capability := device.get("compute_capability"):
        return rule | {"compute_capability": f"=={capability}"}
    if device["device_name"].startswith("llvmpipe"):
        return rule | {"device_name": "^llvmpipe"}
    if device["device_type"] == "CPU" and device["driver"] in ("pocl", "intel-cpu"):
        is_x86 = re.search(_X86, device["device_vendor"])
        vendor = _X86 if is_x86 else _exactly(device["device_vendor"])
        return rule | {"device_type": "CPU", "device_vendor": vendor}
    return rule | {"device_name": _exactly(device["device_name"])}


def _exactly(text: str) -> str:
    return "^" + re.sub(r"[][(){}.*+?^$|\\]", r"\\\g<0>", text) + "$"


def entry_for(
    device: Device, catalogue: Catalogue, own: Iterable[Workaround], earlier: Mapping[str, Any]
) -> dict[str, Any]:
    """A device's entry. What its earlier entry applied shows in the report as working."""
    untested, needs, harmed_by = [], [], []
    [profile] = catalogue.recognised([DeviceProfile.from_dict(device)])
    for workaround in own:
        result = device.get("results", {}).get(workaround.id, {})
        verdict = result.get("verdict")
        if workaround.action.replacements:
            if _has_whole_sweep(device):
                needs += _needed_overloads(device, workaround, catalogue, profile)
            else:
                untested.append(workaround.id)
        elif verdict in (None, workarounds.NO_HELP):  # a self-test can tell more, or must refuse
            untested.append(workaround.id)
        elif verdict == workarounds.NO_RULE:
            needs.append(workaround.id)
        elif verdict == workarounds.HARMS:
            harmed_by.append(workaround.id)
        elif verdict == workarounds.WORKS and workaround.id in earlier.get("needs", ()):
            needs.append(workaround.id)
        elif workaround.id in earlier.get("harmed_by", ()):
            harmed_by.append(workaround.id)
    lists = {"untested": untested, "needs": needs, "harmed_by": harmed_by}
    return {"when": rule_for(device), **{key: sorted(ids) for key, ids in lists.items() if ids}}


def _has_whole_sweep(device: Device) -> bool:
    sweep = device.get("built_ins", {"checked": 0, "skipped": 0})
    every_check = sum(len(selection.of_family(family)) for family in selection.FAMILIES)
    return bool(sweep["checked"] + sweep["skipped"] >= every_check)


def _needed_overloads(
    device: Device, workaround: Workaround, catalogue: Catalogue, profile: DeviceProfile
) -> set[str]:
    """The overloads that it cures on this device, unless its rule replaces them all anyway."""
    if catalogue.rule_for(workaround, [profile]) and device["driver"] != "unknown":
        verdicts: tuple[str, ...] = (built_ins.NO_RULE,)
    else:
        verdicts = (built_ins.NO_RULE, built_ins.CURED)
    overloads = {
        selection.overload_of(call.removesuffix(" of constants"))
        for fault in device["built_ins"]["faults"]
        if fault["verdict"] in verdicts and workaround.id in fault["workarounds"]
        if not _is_repaired(fault, workaround)
        for call in fault["calls"]
    }
    assert workaround.action.replacements
    code = read_replacements(workaround.action.replacements)
    covered = (each for each in overloads if any(part.covers(each) for part in code))
    return {f"{workaround.id}: {overload}" for overload in covered}


def _is_repaired(fault: Mapping[str, Any], workaround: Workaround) -> bool:
    """Whether the fault is a failed build, which calls for the workaround by itself."""
    return bool(workaround.diagnostics) and fault.get("failure", "").startswith("does not build")


def devices_of(reports: Iterable[Path]) -> Iterator[Device]:
    """Each kind of device once. Its workarounds and its built-ins may be in different reports."""
    found: dict[str, Device] = {}
    for report in reports:
        for device in json.loads(report.read_bytes())["devices"]:
            found.setdefault(str(rule_for(device)), {}).update(device)
    return iter(found.values())


def text_for(folder: Path, reports: Iterable[Path]) -> str:
    """What the set's measured.toml becomes."""
    sets = [WorkaroundSet(each) for each in dict.fromkeys([BUNDLED, folder])]
    catalogue = assemble(sets[-1:] if sets[-1].stands_in else sets)
    own = [each for each in catalogue.known.values() if each.file.parent.parent == folder]
    file = folder / measurements.FILE
    stored = tomlkit.parse(file.read_bytes()).unwrap() if file.exists() else {}
    entries = {str(entry["when"]): entry for entry in stored.get("device", ())}
    for device in devices_of(reports):
        key = str(rule_for(device))
        entries[key] = entry_for(device, catalogue, own, entries.get(key, {}))
    return _HEAD + "".join(_as_toml(entries[key]) for key in sorted(entries))


def _as_toml(entry: Mapping[str, Any]) -> str:
    table, rule = tomlkit.table(), tomlkit.inline_table()
    rule.update(entry["when"])
    table["when"] = rule
    for key in ("untested", "needs", "harmed_by"):
        if key in entry:
            table[key] = tomlkit.item(entry[key]).multiline(True)
    return f"\n[[device]]\n{tomlkit.dumps(table)}"


def our_reports() -> list[Path]:
    return sorted(REPORTS.rglob("*.json"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", type=Path, default=BUNDLED, metavar="FOLDER")
    parser.add_argument("reports", type=Path, nargs="*", metavar="REPORT")
    args = parser.parse_args()
    text = text_for(args.set.absolute(), args.reports or our_reports())
    (args.set / measurements.FILE).write_text(text, encoding="utf-8")
