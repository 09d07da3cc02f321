"""Running `clcompat compare` on several drivers, and reading its report."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..drivers import DRIVERS

PROGRAMS = Path(__file__).with_name("programs")
_NAMES = {"pocl3": "pocl 3", "pocl7": "pocl 7", "intel": "intel-cpu"}  # for --device


@contextmanager
def command(names, *words, env=None):
    """A driver whose Python is to run the command, its arguments, and its further variables."""
    env, devices = dict(env or {}), []
    with tempfile.TemporaryDirectory() as icds:
        for name in names.split():
            driver = DRIVERS[name]
            if driver.obstacle:
                pytest.skip(f"{name}: {driver.obstacle}")
            if driver.icd.parent.name != ".libs":  # the wheels' drivers show beside any folder
                shutil.copy(driver.icd, Path(icds, f"{name}.icd"))
            env |= {**driver.extra, "OCL_ICD_VENDORS": icds}
            devices += ["--device", _NAMES.get(name, name)]
        yield driver, ["-m", "clcompat", "compare", *devices, *words], env


def compare(names, *words, env=None, statuses=(0, 1), **keywords):
    """The program runs on the first of the named drivers."""
    with command(names, *words, env=env) as (driver, arguments, variables):
        ran = driver.run(arguments, env=variables, **keywords)
    assert "Traceback" not in ran.stderr and ran.returncode in statuses, ran.stderr
    ran.report = json.loads(ran.stdout) if "--json" in words else None
    return ran


def findings(ran):
    """By kernel."""
    return {it["kernel"]: it for it in ran.report["findings"]}


def causes(finding):
    return {it["id"] for it in finding["causes"]}


def left_out(ran):
    return {it["reason"]: it["counts"] for it in ran.report["left_out"]}
