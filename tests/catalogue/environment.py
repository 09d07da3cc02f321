"""A new virtual environment that pip installs into, with no network."""

import site
import subprocess
import sysconfig
import venv

# pip reads this backwards: 0 means that it builds with what the environment has.
_OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
_COMMANDS = 'pip() { python -m pip "$@"; }; clcompat() { python -m clcompat "$@"; }'


class Environment:
    """It borrows pip, pyopencl and the build backends from the one that runs the tests."""

    def __init__(self, folder, driver, borrowed=()):
        venv.create(folder, symlinks=True)
        packages = sysconfig.get_path("purelib", "venv", {"base": folder})
        with open(f"{packages}/borrowed.pth", "w") as file:
            print(*borrowed, *site.getsitepackages(), sep="\n", file=file)
        self._variables = {**driver.env, **_OFFLINE, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        self._variables["PATH"] = f"{folder / 'bin'}:{self._variables['PATH']}"
        self._variables.pop("PYTHONPATH", None)

    def run(self, command, cwd):
        return subprocess.run(
            ["bash", "-c", f"{_COMMANDS}; {command}"],
            cwd=cwd,
            env=self._variables,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def output(self, command, cwd):
        """What a command that must succeed prints."""
        process = self.run(command, cwd)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout
