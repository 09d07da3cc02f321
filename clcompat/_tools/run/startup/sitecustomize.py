"""Imported by every Python process below `clcompat run`, which puts this folder on PYTHONPATH.

It waits for the program to import pyopencl, since programs set variables for it before that.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

_HERE = os.path.dirname(__file__)
_JOURNAL = os.environ.get("CLCOMPAT_RUN_JOURNAL")  # read now, since a program may clear it
_has_started = False


def _load(spec: ModuleSpec) -> ModuleType:
    assert spec.loader
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def _start() -> None:
    """Install clcompat, and the tool that the environment asks for."""
    global _has_started
    clcompat = sys.modules.get("clcompat")
    if _has_started or (clcompat and "install" not in vars(clcompat)):
        return  # clcompat is importing pyopencl, and we are called again when it is done
    _has_started = True
    clcompat = import_module("clcompat")
    if record := os.environ.get("CLCOMPAT_RUN_LIKE"):
        import_module("clcompat._tools.like.in_program").attach(record)
    clcompat.install()
    if _JOURNAL:
        import_module("clcompat._tools.run.in_program").attach(_JOURNAL)
    if address := os.environ.get("CLCOMPAT_RUN_DEVICE"):
        import_module("clcompat._tools.run.confinement").confine(*map(int, address.split(":")))
    else:
        import_module("clcompat._tools.devices.screening").attach()
    if folder := os.environ.get("CLCOMPAT_SANITIZE_FOLDER"):
        import_module("clcompat._tools.sanitize.in_program").attach(folder)
    elif folder := os.environ.get("CLCOMPAT_RECORD_FOLDER"):
        import_module("clcompat._tools.compare.recording.in_program").attach(folder)


def _wait_for_pyopencl() -> None:
    # To import the hook by its name would import clcompat, and so pyopencl.
    folder = os.path.join(_HERE, os.pardir, os.pardir, os.pardir, "_pyopencl")
    spec = PathFinder.find_spec("_clcompat_run.imports", [folder])
    assert spec
    hook = _load(spec)
    hook.after_import("pyopencl", _start)
    hook.after_import("clcompat", _start)


def _run_the_hidden_one() -> None:
    """The system or the user may have a sitecustomize too."""
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != _HERE])
    if spec and spec.loader:
        _load(spec)


_wait_for_pyopencl()
_run_the_hidden_one()
