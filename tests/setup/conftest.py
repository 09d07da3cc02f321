import os
import subprocess
from pathlib import Path

import pytest

from clcompat._system.icd import hardware, loaders

from ..drivers import Driver

SOURCE = Path(__file__).with_name("driver.c")


class Machine:
    """A folder of entries, for drivers that are compiled on demand."""

    def __init__(self, folder):
        self.folder = folder
        self.vendors = folder / "my vendörs"
        self.vendors.mkdir()

    def library(self, name, *options, **macros):
        path = self.folder / f"lib{name}.so"
        defined = [f"-D{key}={value}" for key, value in {"NAME": f'"{name}"', **macros}.items()]
        command = ["cc", "-shared", "-fPIC", "-o", path, SOURCE, *defined, *options]
        subprocess.run(command, check=True)
        return path

    def entry(self, name, content):
        path = self.vendors / f"{name}.icd"
        path.write_bytes(content if isinstance(content, bytes) else os.fsencode(f"{content}\n"))
        return path

    def driver(self, name, *options, **macros):
        return self.entry(name, self.library(name, *options, **macros))

    def python(self, *arguments, only=None, **variables):
        """Run Python on these entries and those of pyopencl's wheels, or on one entry."""
        environment = {"CLCOMPAT_CACHE_DIR": self.folder / "cache", **variables}
        shown = Driver("test", only or self.vendors)
        return shown.run(arguments, env=environment, cwd=self.folder, timeout=120)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name in ("RUSTICL_ENABLE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(hardware, "DEVICES", tmp_path / "dev")
    monkeypatch.setattr(hardware, "CARDS", tmp_path / "drm")
    monkeypatch.setattr(loaders, "SYSTEM_FOLDER", tmp_path / "etc/OpenCL/vendors")
    return Machine(tmp_path)
