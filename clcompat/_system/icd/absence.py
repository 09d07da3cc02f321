"""What to tell a user who has no OpenCL device."""

from __future__ import annotations

import os
import sys

from . import loaders, problems

HEADLINE = "No OpenCL device was found."


def explanation() -> str:
    """The causes that show without loading a driver, each with its cure, and what else to try."""
    loader = loaders.current()
    search = loader.search()
    found, has_cure, unexplained = [], False, []
    for entry in loader.entries():
        if problem := problems.of_entry(entry, search):
            found.append(problem)
        elif problem := problems.of_idle_driver(entry):
            found.append(problem)
            has_cure = True
        else:
            unexplained.append(entry.path.name)
    found += problems.of_machine(loader, search)
    lines = list(dict.fromkeys(map(str, found)))
    if unexplained:
        names = ", ".join(sorted(unexplained))
        lines.append(f"No device came from {names}. `clcompat doctor --setup` looks further.")
    if not has_cure:
        lines.append(f"{'Or install' if lines else 'Install'} {what_to_install()}.")
    return (" " if len(lines) == 1 else "\n  ").join([HEADLINE, *lines])


def overlooked() -> str:
    """Why drivers that are installed give no device, with the cures, or "" if we see no reason."""
    loader = loaders.current()
    return " ".join(map(str, problems.of_machine(loader, loader.search())))


def what_to_install() -> str:
    driver = cpu_driver(sys.platform, os.uname().machine if os.name == "posix" else "")
    return f"your GPU's driver, or a CPU driver: {driver}"


def cpu_driver(system: str, machine: str) -> str:
    """How to get a driver that needs no GPU."""
    if system == "win32":
        return "Intel's CPU runtime for OpenCL"
    if (system, machine) == ("linux", "x86_64"):  # PoCL has no other wheel
        return "pip install 'pyopencl[pocl]'"
    return "conda install -c conda-forge pyopencl pocl"
