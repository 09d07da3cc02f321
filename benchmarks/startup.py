"""What a new process pays once."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import sources, table
from .sampling import Sampler, alternate


def launches(module: str, task: str, unseen: bool = False, **environment: str) -> Sampler:
    """The times that first_steps.py takes."""
    command = [sys.executable, "-m", "benchmarks.first_steps", module, task]
    while True:
        source = sources.unseen(sources.sized(5000)) if unseen else sources.sized(5000)
        printed = subprocess.check_output(
            command,
            input=source.encode(),
            cwd=Path(__file__).parents[1],
            env=os.environ | environment,
        )
        yield json.loads(printed)


def rows(device: Any, effort: float) -> Iterator[str]:
    warm = alternate(
        lambda: launches("pyopencl", "build"), lambda: launches("clcompat", "build"), 30 * effort
    )
    yield table.ratio("Import", warm["import"], 1.10)
    yield table.ratio("Import and first context", warm["context"], 1.10)
    yield table.excess("First build of a process, warm", warm["task"])
    cold = alternate(
        lambda: launches("pyopencl", "build", unseen=True),
        lambda: launches("clcompat", "build", unseen=True),
        10 * effort,
    )
    yield table.excess("First build of a process, cold", cold["task"])
