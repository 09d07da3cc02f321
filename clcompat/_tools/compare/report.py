"""What a comparison found, as text and as data."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from .. import layout
from .findings import Argument, Comparison, Finding

_VERBS = {
    "differs": "gives other values on",
    "varies": "gives other values from run to run on",
    "unwritten": "depends on memory that was never written, as seen on",
    "fails": "fails on",
    "crashes": "crashes on",
    "hangs": "hangs on",
    "does-not-build": "does not build on",
}
_LAUNCHES = {
    "later": "after the first {limit} of a kernel (see --launches)",
    "ignored": "named by --ignore",
    "too-large": "whose memory did not fit the recording (see --disk)",
    "no-room": "for which the temporary folder or the memory had no room",
    "binary": "from a program that was not built from source",
    "svm": "with shared virtual memory",
    "pipe": "with a pipe",
    "device-queue": "with a queue as an argument",
    "unset": "with an argument that was not set through pyopencl",
    "freed": "with an argument that the program freed after it set it",
    "user-event": "made while a user event was open",
    "unreadable": "whose memory could not be read",
    "refused": "that the first device refused",
    "state": "that may differ through variables at program scope, which are not recorded",
    "not-built": "whose source does not build",
    "slow": "of a kernel that ran out of time (see --timeout)",
    "limit": "beyond a limit of the device that the program asks for, and so may adapt to",
}
_BUILDS = {
    "feature": "with a feature that the device lacks; the program asks for features, so may adapt",
    "linked": "of several parts, which a compiler's target cannot link",
}
_NAMED = 6


def _argument(argument: Argument) -> Iterator[str]:
    counts = set(argument.differing.values())
    unit = "elements" if argument.is_typed else "bytes"
    headline = f"{argument.name}: {max(counts):,} of {argument.elements:,} {unit} differ"
    if len(counts) > 1:
        by_device = (f"{count:,} on {label}" for label, count in argument.differing.items())
        headline += f" ({', '.join(by_device)})"
    if not argument.is_typed:
        headline += " (its type is unknown)"
    yield headline
    shown = {"first": argument.first, "worst": argument.worst}
    rows = [[name, value.index, *value.values.values()] for name, value in shown.items()]
    yield textwrap.indent(layout.columns([["", "", *argument.first.values], *rows]), "  ")


def written(finding: Finding) -> str:
    """One finding, as the command prints it."""
    place, *callers = finding.sites or ["<unknown>"]
    what = f"launch {finding.launch} of {finding.kernel}" if finding.kernel else "this source"
    lines = [f"called from {caller}" for caller in callers]
    for argument in finding.arguments:
        lines += _argument(argument)
    for error in dict.fromkeys(finding.errors.values()):
        where = ", ".join(label for label, other in finding.errors.items() if other == error)
        error_lines = layout.without_restatements(error)
        if len(error_lines) > 1:
            lines += [f"on {where}:", *(f"  {line}" for line in error_lines)]
        else:
            lines.append(f"on {where}: {error}")
    lines += [f"- {cause.text}" for cause in finding.causes]
    if later := finding.later_launches:
        noun = "launch" if len(later) == 1 else "launches"
        lines.append(f"also in {noun} {', '.join(map(str, later))}")
    if finding.saved:
        lines.append(f"saved in {finding.saved}")
    headline = f"{place}: {what} {_VERBS[finding.kind]} {', '.join(finding.devices)}"
    return "\n".join([headline, *(textwrap.indent(line, "    ") for line in lines)])


def _left_out(comparison: Comparison) -> Iterator[dict[str, Any]]:
    groups: dict[tuple[str, str], Counter[str]] = {}
    for (reason, device, name), count in sorted(comparison.left_out.items()):
        groups.setdefault((reason, device), Counter())[name] = count
    for (reason, device), names in groups.items():
        why = (_LAUNCHES | _BUILDS)[reason].format(limit=comparison.launch_limit)
        amount = layout.counted(names.total(), "build" if reason in _BUILDS else "launch")
        told = f"on {device}, {amount} {why}" if device else f"{amount} {why}"
        yield {"reason": reason, "device": device or None, "text": told, "counts": dict(names)}


def why_nothing_was_compared(comparison: Comparison) -> str:
    """The reason, or "" if a launch or a compiler's build was compared, or there is a finding."""
    if comparison.compared or comparison.compiled or comparison.findings:
        return ""
    if reasons := [group["text"] for group in _left_out(comparison)]:
        return f"everything was left out: {'; '.join(reasons)}"
    if not comparison.builds:
        return "the program built nothing through pyopencl"
    return "the program launched no kernel through pyopencl"


def record(comparison: Comparison) -> dict[str, Any]:
    return {
        "findings": [asdict(finding) for finding in comparison.findings],
        "builds": comparison.builds,
        "compared": dict(comparison.compared),
        "nothing_compared": why_nothing_was_compared(comparison) or None,
        "left_out": list(_left_out(comparison)),
        "remarks": comparison.remarks,
        "devices": [{**target.record(), "label": target.label} for target in comparison.targets],
    }


def text(comparison: Comparison, status: int) -> str:
    """The whole report. `status` is the program's own."""
    lines = [f"{written(finding)}\n" for finding in comparison.findings]
    for group in _left_out(comparison):
        names = list(group["counts"])
        listed = ", ".join(names[:_NAMED])
        if len(names) > _NAMED:
            listed += f" and {len(names) - _NAMED} more"
        lines.append(layout.paragraph(f"{group['text']}: {listed}", "left out: "))
    lines += [f"clcompat: {remark}" for remark in comparison.remarks]
    if reason := why_nothing_was_compared(comparison):
        lines.append(f"clcompat: nothing was compared, since {reason}")
    first, *others = (target.label for target in comparison.targets)
    findings = layout.counted(len(comparison.findings), "finding")
    builds = layout.counted(comparison.builds, "build")
    launches = layout.counted(comparison.compared.total(), "launch")
    total = f"clcompat: {findings} in {builds} and {launches}"
    total += f", from {first} against {', '.join(others)}"
    if status:
        total += f"; the program failed with status {status}"
    return "\n".join([*lines, total])
