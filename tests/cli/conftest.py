import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from clcompat._cli import main

from ..drivers import Driver

QUESTIONS = Path(__file__).with_name("questions")


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, which holds the files of the support questions."""
    shutil.copytree(QUESTIONS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def here(capsys):
    """Runs a command that needs no driver, in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run


def _command_on(driver):
    def run(*words, env=None):
        process = driver.run(["-m", "clcompat", *words], env=env)
        return Ran(process.returncode, process.stdout, process.stderr)

    return run


@pytest.fixture
def clcompat(driver):
    return _command_on(driver)


@pytest.fixture
def without_drivers(folder):
    return _command_on(Driver("none", folder / "none.icd"))
