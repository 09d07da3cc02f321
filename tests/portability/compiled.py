"""Builds a file of cases with AMD's and Intel's GPU compilers. That shows nothing about results.

python -m tests.portability.compiled FILE... [--compiler amd:gfx1030] [--only PATTERN]
"""

import argparse
import contextlib
import re
import tempfile
import tomllib
import zlib
from importlib import import_module
from pathlib import Path

from clcompat._config.settings import project_settings
from clcompat._devices.profile import offers
from clcompat._system.workers import DriverFault
from clcompat._tools import offline

from .. import compilers
from ..effort import FULL
from .judging import refusal_pattern


def read(path):
    return tomllib.loads(Path(path).read_text(encoding="utf-8"))


def sample(pairs):
    """Of pairs of a name and a target, all with --full, or else a fixed one in eighty."""
    return [it for it in pairs if FULL or zlib.crc32(" ".join(it).encode()) % 80 == 0]


def judge(target, case, config=None):
    """What is wrong with the build, "" if nothing is, or None if the case is not for the target.

    Call it through Compiler.call.
    """
    profile = offline.profile(target)
    if "link_with" in case or ("only_with" in case and not offers(profile, case["only_with"])):
        return None
    settings = project_settings().layered(config or {})
    settings = settings.layered({"disable": case.get("without", [])})
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in case.get("files", {}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        given = case.get("options", "")
        options = (
            given.replace("{dir}", folder)
            if isinstance(given, str)
            else [option.replace("{dir}", folder) for option in given]
        )
        built = offline.build(target, case["source"], options, settings=settings)
    refusal = None if offers(profile, case.get("needs", "")) else case.get("error")
    if not built.error:
        noise = built.log if case.get("quiet") else ""
        return "built, but must be refused" if refusal is not None else noise
    excuses = [it for it in (refusal, case.get("or_error")) if it is not None]
    if case.get("refusable"):
        excuses.append(refusal_pattern())
    is_right = any(re.search(excuse, built.error) for excuse in excuses)
    return "" if is_right else built.error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--compiler", action="append")
    parser.add_argument("--only", default="", metavar="PATTERN")
    args = parser.parse_args()
    cases = {name: case for file in args.files for name, case in read(file).items()}
    wrong = 0
    for target in args.compiler or compilers.TARGETS:
        verdicts = []
        for name in filter(re.compile(args.only).search, cases):
            try:
                verdicts.append(compilers.Compiler(target).call(judge, cases[name]))
            except DriverFault as fault:
                verdicts.append(str(fault))
            if verdicts[-1]:
                print(f"{name} on {target}: {verdicts[-1][:600]}\n", flush=True)
        wrong += sum(map(bool, verdicts))
        right, skipped = verdicts.count(""), verdicts.count(None)
        print(f"{target}: {right} of {len(verdicts) - skipped} right, {skipped} skipped\n")
    compilers.stop()
    return int(bool(wrong))


if __name__ == "__main__":
    # A worker can call only a function of a module that it can import.
    raise SystemExit(import_module(__spec__.name).main())
