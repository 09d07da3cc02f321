"""The manual's examples print what it shows.

A block whose first line is a comment with a file's name is that file. A `console` block is a
session, whose commands run in the page's order. In their output, three dots stand for any text.
"""

import dataclasses
import re

import pytest

from clcompat._catalogue.sets import BUNDLED, WorkaroundSet

from ..catalogue.environment import Environment
from ..catalogue.installing import write
from ..drivers import DRIVERS
from .pages import ALL, ROOT, blocks

WITH_POCL = [
    "docs/configuration.md",
    "docs/getting-started.md",
    "docs/shipping.md",
    "docs/contributing/sets.md",
    "docs/contributing/workarounds.md",
]
WITH_POCL_AND_OCLGRIND = ["docs/command.md", "docs/other-devices.md", "docs/wrong-result.md"]
WITHOUT_DOUBLES = ["README.md", "docs/weak-device.md"]
WITHOUT_A_DEVICE = ["docs/set-up.md"]

# What a command prints if its status is not 0.
FAILURE = re.compile(r"Error: |\d (lint )?finding|No OpenCL device")


def agrees(shown, printed):
    shown = re.sub(r"base 20\d\d(\.\d+)+", f"base {WorkaroundSet(BUNDLED).version}", shown)
    parts = [re.escape(part.strip()) for part in " ".join(shown.split()).split("...")]
    return re.fullmatch(".*".join(parts), " ".join(printed.split()))


def follow(page, driver, folder):
    """Write the page's files and run its sessions."""
    environment = Environment(folder / "env", driver, [ROOT])
    project = write(folder / "project", {".keep": ""})
    for language, text in blocks(page):
        if named := re.match(r"(?:#|//) (\S+\.\w+)\n", text):
            write(project, {named[1]: text})
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                command, _, shown = step.partition("\n")
                process = environment.run(command, project)
                out, err = process.stdout, process.stderr
                told = f"$ {command}\n{out}{err}"
                assert bool(process.returncode) == bool(FAILURE.search(shown)), told
                assert any(agrees(shown, printed) for printed in (out, out + err, err + out)), told


def test_every_session_is_run():
    pages = {page for page in ALL if any(language == "console" for language, _ in blocks(page))}
    run = [*WITH_POCL, *WITH_POCL_AND_OCLGRIND, *WITHOUT_DOUBLES, *WITHOUT_A_DEVICE]
    assert pages == {ROOT / page for page in run}


@pytest.mark.drivers("pocl3")
@pytest.mark.parametrize("page", WITH_POCL)
def test_with_pocl(driver, page, tmp_path):
    follow(page, driver, tmp_path)


@pytest.mark.drivers("pocl3")
@pytest.mark.parametrize("page", WITH_POCL_AND_OCLGRIND)
def test_with_the_drivers_of_both_extras(driver, page, tmp_path):
    if why := DRIVERS["oclgrind"].obstacle:
        pytest.skip(f"oclgrind: {why}")
    no_others = tmp_path / "vendors"  # the wheels' drivers show beside any folder
    no_others.mkdir()
    follow(page, dataclasses.replace(driver, icd=no_others), tmp_path)


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize("page", WITHOUT_DOUBLES)
def test_on_a_device_without_doubles(driver, page, tmp_path):
    follow(page, driver, tmp_path)


@pytest.mark.drivers("rusticl")
@pytest.mark.parametrize("page", WITHOUT_A_DEVICE)
def test_with_rusticl_not_enabled(driver, page, tmp_path, monkeypatch):
    monkeypatch.delenv("RUSTICL_ENABLE", raising=False)
    follow(page, dataclasses.replace(driver, extra={}), tmp_path)


@pytest.mark.drivers("rusticl")
def test_the_notebook_computes_in_doubles(driver):
    cells = [text for _, text in blocks("docs/getting-started.md") if text.startswith("# In [")]
    process = driver.run(["-c", "".join(cells)])
    assert process.stdout == cells[-1].rpartition("# ")[2], process.stderr
    assert "EmulationWarning: Doubles are emulated on llvmpipe" in process.stderr
