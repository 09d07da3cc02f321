import sys
import types

import pytest

from clcompat._cli import main

from .installing import Site, forget


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory of a REPL."""
    folder = tmp_path / "my projéct"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
    monkeypatch.delitem(sys.modules, "__mp_main__", raising=False)
    return folder


@pytest.fixture
def site(project, tmp_path, monkeypatch):
    yield Site(tmp_path / "site", monkeypatch)
    forget()


@pytest.fixture
def command(capsys):
    """Runs clcompat, and gives its status, its output and its error output."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run
