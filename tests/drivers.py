"""The real drivers that the tests run on, and how to show a process only one of them."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from clcompat._runtime import guards

from . import zen

FIVE = ("pocl3", "pocl7", "intel", "rusticl", "oclgrind")

_WHEELS = Path(find_spec("pyopencl").origin).parent / ".libs"
_CONDA = Path(os.environ.get("CLCOMPAT_TEST_DRIVERS", Path.home() / ".cache/clcompat-drivers"))
_SYSTEM = Path("/etc/OpenCL/vendors")


@dataclass(frozen=True)
class Driver:
    name: str
    icd: Path
    extra: dict = field(default_factory=dict)

    @property
    def obstacle(self):
        """Why no test can run on it, or None."""
        if not self.icd.exists() or (self.name == "pocl3" and guards.linker_lacks()):
            return "it is not installed: run .ci/install-drivers"
        if self.name == "pocl3" and zen.needs_patch():
            return "it does not know this processor: run python -m tests.zen"
        return None

    @property
    def env(self):
        return {**os.environ, "OCL_ICD_VENDORS": str(self.icd), **self.extra}

    def run(self, arguments, env=None, cwd=None, python=sys.executable, timeout=300):
        """Run Python with these arguments."""
        return subprocess.run(
            [python, *map(str, arguments)],
            env={**self.env, **{name: str(value) for name, value in (env or {}).items()}},
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )

    def output(self, arguments, **keywords):
        """What a run that must succeed prints."""
        process = self.run(arguments, **keywords)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout


DRIVERS = {
    driver.name: driver
    for driver in [
        Driver("pocl3", _WHEELS / "pocl.icd"),
        Driver("pocl7", _CONDA / "pocl7/etc/OpenCL/vendors/pocl.icd"),
        Driver(
            "intel",
            _CONDA / "intel/etc/OpenCL/vendors/intel-ocl-cpu.icd",
            {"LD_LIBRARY_PATH": str(_CONDA / "intel/lib")},
        ),
        Driver("rusticl", _SYSTEM / "rusticl.icd", {"RUSTICL_ENABLE": "llvmpipe"}),
        Driver("oclgrind", _WHEELS / "oclgrind.icd"),
        Driver(
            "nvidia",
            Path(os.environ.get("CLCOMPAT_TEST_NVIDIA", _SYSTEM)),  # the folder of its .icd file
            {"PYOPENCL_CTX": "nvidia"},
        ),
    ]
}
