"""Running a program on Oclgrind, and reading what that reports."""

from __future__ import annotations

import json
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from ..._config.settings import project_settings
from ..._language.source import Place
from ..._system.errors import ConfigError
from ..devices import icds
from ..run import programs, reporting
from ..watching.callers import shortened
from .consequences import Consequences, Site
from .flags import FLAG_OF, Misuse, by_buffer
from .flows import spot
from .origins import origin
from .records import OURS, ZERO_ADDRESS, Folder
from .violations import Violation

_NOT_INSTRUMENTED = "is not instrumented, and so not checked for uninitialised reads"
_BROKEN_OFF = (
    "was cut short by a fault in Oclgrind's check for uninitialised reads, so its results are "
    "wrong; OCLGRIND_UNINITIALIZED=0 turns that check off"
)
_END = "end of the log\n"
_AT = re.compile(r"\tAt line (\d+) (?:\(column (\d+)\) )?of (.*):")
_RULES = {
    rf"Invalid write .* {ZERO_ADDRESS}$": "zero-divisor",
    r".* data race ": "data-race",
    r"Work-group divergence": "divergence",
    r"Invalid |Index ": "invalid-access",
    r"Uninitialized |.* uninitialized ": "uninitialised",
    r"": "oclgrind",
}
_MEANINGS = {
    r"Invalid write .* " + ZERO_ADDRESS: "integer division by zero",
    r"Invalid (read|write) of size (\d+) at (\w+) memory address 0x\w+": (
        r"out-of-bounds \1 of \2 bytes in \3 memory"
    ),
    r"Uninitialized value written to (\w+) memory .*": (
        r"the value that is written to \1 memory comes from memory that was never written"
    ),
    r"(Uninitialized address|.* uninitialized index) .*": (
        "an index or address comes from memory that was never written"
    ),
    r"Controlflow depends on uninitialized value": (
        "a condition or a built-in's argument comes from memory that was never written"
    ),
    r"(.*) at (\w+) memory address 0x\w+": r"\1 in \2 memory",
    r"Work-group divergence detected \((.*)\)": r"only some of a group reach this \1",
}


def _is_padding(report: list[str]) -> bool:
    """Whether the report is of a struct's padding, which Oclgrind takes for uninitialised data."""
    is_write = bool(report) and report[0].startswith("Uninitialized value")
    return is_write and any("@llvm.memcpy" in line for line in report)


def _is_race_in_scan(violation: Violation) -> bool:
    """Whether it is in pyopencl's scans, whose names start with psc_ and which have races."""
    return violation.rule == "data-race" and "psc_" in violation.place.excerpt


def _plainly(headline: str) -> str:
    """Our words for the first line of a report."""
    for pattern, meaning in _MEANINGS.items():
        if match := re.fullmatch(pattern, headline):
            headline = match.expand(meaning)
            break
    return headline[0].lower() + headline[1:]


def _merged(violations: Sequence[Violation]) -> list[Violation]:
    """Count equal violations as one. Each build of a program has its own label."""
    merged: dict[object, Violation] = {}
    for violation in violations:
        key = violation.place, violation.rule, violation.message, violation.kernel
        first = merged.setdefault(key, replace(violation, count=0))
        follows = first.follows if violation.follows else ""
        merged[key] = replace(first, count=first.count + violation.count, follows=follows)
    return list(merged.values())


class Log:
    """What Oclgrind reports. Those that differ only in the work-item or address count as one."""

    def __init__(self, folder: Folder) -> None:
        self.findings: list[Violation] = []
        self.remarks: list[str] = []
        self._folder = folder
        self._load = cache(folder.load)
        self._first: dict[tuple[Any, ...], list[str]] = {}
        self._counts: dict[tuple[Any, ...], int] = {}
        self._ours: list[dict[str, Any]] = []

    def read(self, stream: TextIO) -> None:
        report: list[str] = []
        while (line := stream.readline()) != _END:
            if line.startswith(OURS):
                self._ours.append(json.loads(line.removeprefix(OURS)))
            elif line != "\n":
                report.append(line.rstrip("\n"))
            elif _is_padding(report):
                report = []
            elif report:
                places = sorted(text for text in report if _AT.match(text))
                key = (re.sub(r"0x(?!d1f1de)\w+|\(-?\d+\)", "", report[0]), *places)
                self._first.setdefault(key, report)
                self._counts[key] = self._counts.get(key, 0) + 1
                report = []

    def conclude(self) -> None:
        """Turn all that was read into findings and remarks."""
        for record in self._ours:
            if "remark" in record:
                self._remark(f"the program built at {shortened(record['at'])}: {record['remark']}")
        mismatches = [self._mismatch(record) for record in self._ours if "rule" in record]
        merged = _merged([*mismatches, *self._of_oclgrind()])
        self.findings = [violation for violation in merged if not _is_race_in_scan(violation)]
        if len(self.findings) < len(merged):
            self._remark("data races inside pyopencl's own scan kernels are not listed")
        self._drop_doubtful_reads()
        self.findings.sort(key=lambda finding: bool(finding.follows))
        if not self._folder.has_programs and not self.remarks and not merged:
            self._remark("no kernel was built from source, so there was little to check")

    def _remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    def _of_oclgrind(self) -> Iterator[Violation]:
        """What Oclgrind reported, less what we cannot trust."""
        misuses = []
        given = [record for record in self._ours if "buffer" in record]
        loaded = map(self._load, dict.fromkeys(record["label"] for record in given))
        consequences = Consequences(given, [program.flows for program in loaded if program])
        for key, report in self._first.items():
            violation, sites = self._reported(report), self._sites(report)
            follows = consequences.cause(violation.rule, sites)
            violation = replace(violation, count=self._counts[key], follows=follows)
            if violation.rule == "zero-divisor":
                consequences.add_division(sites, follows or str(violation.place))
            # Oclgrind needs second_results.cl to know that sincos and its kin write to a pointer.
            is_instrumented = any(self._load(at[3]) for at in _AT.finditer("\n".join(report)))
            if "plugins/Uninitialized.cpp" in violation.message:
                self._remark(f"{violation.kernel} {_BROKEN_OFF}")
            elif violation.rule == "uninitialised" and not is_instrumented:
                self._remark(f"{violation.kernel} {_NOT_INSTRUMENTED}")
            elif flag := FLAG_OF.get(report[0]):
                used = {argument for flows, at in sites for argument in flows.pointers.get(at, ())}
                misuses.append(Misuse(violation, flag, used))
            else:
                yield violation
        yield from by_buffer(misuses, given)

    def _sites(self, report: list[str]) -> list[Site]:
        """Each place of a report in an instrumented program, with what flows in that program."""
        sites = []
        for line, column, name in _AT.findall("\n".join(report)):
            if program := self._load(name):
                place = program.output.locate("<expanded>", int(line), int(column or 1))[0]
                sites.append((program.flows, spot(place)))
        return sites

    def _drop_doubtful_reads(self) -> None:
        unchecked = {
            record["unchecked"]: record["why"] for record in self._ours if "unchecked" in record
        }
        for feature in ("images", "strided copies"):
            if names := ", ".join(name for name, why in unchecked.items() if why == feature):
                told = f"kernels with {feature} are not checked for uninitialised reads: {names}"
                self.remarks.append(told)
        # To Oclgrind, what an invalid read gives is uninitialised too.
        astray = {finding.kernel for finding in self.findings if finding.rule == "invalid-access"}
        self.findings = [
            finding
            for finding in self.findings
            if finding.rule != "uninitialised" or finding.kernel not in {*unchecked, *astray}
        ]

    def _mismatch(self, record: dict[str, Any]) -> Violation:
        called_at = shortened(record["called_at"])
        name, _, line = called_at.rpartition(":")
        place, details = Place(name or "<unknown>", int(line or 0), 1), []
        if (program := self._load(record["label"])) and record["place"]:
            declared = origin(program, Place(**record["place"]))[0]
            if declared.name != program.name:
                place, details = declared, [f"at {called_at}"]
        return Violation(record["rule"], record["message"], record["kernel"], place, details)

    def _reported(self, report: list[str]) -> Violation:
        """The violation that one of Oclgrind's reports is about."""
        headline, text = report[0], "\n".join(report)
        rule = next(rule for pattern, rule in _RULES.items() if re.match(pattern, headline))
        if rule == "oclgrind":
            message = " ".join(line.strip() for line in report[:2])
        else:
            message = _plainly(headline)
        places = [self._place(*found.groups()) for found in _AT.finditer(text)]
        place, whence = places[0] if places else (Place("<unknown>", 0, 0), "")
        details = []
        if items := re.findall(r"(?i)entity:\s*Global(\(.*?\))", text):
            details.append(f"first in work-item {' against '.join(items)}")
        if len(set(re.findall(r"(?i)entity:.*Group(\(.*?\))", text))) > 1:
            details.append("they are in different work-groups, which no barrier orders")
        details += [line.strip().lower() for line in report if line.startswith("\tOnly ")]
        details += [f"the other is at {other}" for other, _ in places[1:] if other != place]
        if whence:
            details.append(whence)
        kernel = re.search(r"Kernel:\s*(\S+)", text)
        return Violation(rule, message, kernel[1] if kernel else "unknown", place, details)

    def _place(self, line: str, column: str | None, name: str) -> tuple[Place, str]:
        if program := self._load(name):
            place = program.output.locate("<expanded>", int(line), int(column or 1))[0]
            return origin(program, place)
        return Place("<source>" if name == "input.cl" else name, int(line), int(column or 1)), ""


def _icd() -> Path:
    """The file that registers Oclgrind, also where OCL_ICD_VENDORS hides it."""
    for file in [*icds.visible(), *icds.in_folders(icds.WHEELS, *icds.SYSTEM)]:
        if "oclgrind" in file.name:
            return file
    raise ConfigError(
        "--sanitize needs Oclgrind, which is not installed. On x86-64 Linux: "
        "pip install 'pyopencl[oclgrind]'."
    )


@contextmanager
def watching(environment: dict[str, str]) -> Iterator[Log]:
    """Changes the environment so that a program started in it sees only Oclgrind."""
    if not hasattr(os, "mkfifo"):
        raise ConfigError(
            "--sanitize does not work on Windows, which has no named pipe that Oclgrind could "
            "report to. Run it under WSL, or on Linux."
        )
    icd = _icd()
    with tempfile.TemporaryDirectory(prefix="clcompat-") as path:
        folder = Folder(path)
        os.mkfifo(folder.log)
        # Without this, clang prints a count of errors for each question that we put to it.
        options = f"{environment.get('OCLGRIND_BUILD_OPTIONS', '')} -fno-caret-diagnostics"
        programs.confine(environment, (0, 0), icd)
        environment.setdefault("OCLGRIND_UNINITIALIZED", "1")
        environment.update(
            OCLGRIND_BUILD_OPTIONS=options,
            OCLGRIND_DATA_RACES="1",
            # A launch that is fitted to smaller limits would hide races and overruns.
            OCLGRIND_MAX_WGSIZE="8192",
            OCLGRIND_LOCAL_MEM_SIZE=str(64 << 20),
            OCLGRIND_CONSTANT_MEM_SIZE=str(1 << 30),
            OCLGRIND_LOG=folder.log,
            OCLGRIND_MAX_ERRORS=str(2**31 - 1),
            CLCOMPAT_SANITIZE_FOLDER=path,
        )
        log, pipe = Log(folder), os.open(folder.log, os.O_RDWR)
        with open(pipe, encoding="utf-8", errors="replace", newline="\n") as stream:
            reader = threading.Thread(target=log.read, args=[stream])
            reader.start()
            try:
                yield log
            finally:
                os.write(pipe, f"\n\n{_END}".encode())
                reader.join()
        log.conclude()


def sanitize(
    command: Sequence[str],
    environment: dict[str, str],
    seconds: float | None,
    quiet: bool,
    is_verbose: bool = False,
) -> tuple[programs.Ran, Log]:
    """Run a program on Oclgrind. Returns how it ended, and what was found."""
    if project_settings().plain:  # nothing is instrumented then, which this check needs
        environment.setdefault("OCLGRIND_UNINITIALIZED", "0")
    with watching(environment) as log:
        ran = reporting.execute(command, environment, seconds, quiet=quiet, is_verbose=is_verbose)
    return ran, log
