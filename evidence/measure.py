"""Rewrites evidence/reports/ with `clcompat doctor`:

python -m evidence.measure [--built-ins] [DRIVER ...]

The drivers are those of tests/drivers.py, by default the six of CI.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.drivers import BACK_ENDS, DRIVERS, SIX, UNMEASURED

REPORTS = Path(__file__).with_name("reports")
RUNNING = [name for name in DRIVERS if name not in (*BACK_ENDS, *UNMEASURED)]


def main(names: list[str], built_ins: bool) -> int:
    """The worst of doctor's exit statuses."""
    for name in names:
        if name not in RUNNING:
            sys.exit(f"{name} is none of {', '.join(RUNNING)}.")
        if why := DRIVERS[name].obstacle:
            sys.exit(f"{name}: {why}")
    statuses = []
    for name in names:
        command = [str(DRIVERS[name].python), "-m", "clcompat", "doctor"]
        command += ["--jobs", str(os.cpu_count() or 1)]
        command += ["--report", str(REPORTS / ("built-ins" * built_ins) / f"{name}.json")]
        command += ["--built-ins"] * built_ins
        command += ["--device", name] if DRIVERS[name].icd.is_dir() else []
        statuses.append(subprocess.run(command, env=DRIVERS[name].env).returncode)
    return max(statuses, key=abs)


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--built-ins"]
    sys.exit(main(words or list(SIX), "--built-ins" in sys.argv))
