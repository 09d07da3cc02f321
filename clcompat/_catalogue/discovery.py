"""Finding a project's configuration file."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .table import ConfigError, Table, read_table


def read_config(path: Path) -> Table:
    """The [tool.clcompat] table of a pyproject file, or the top of any other."""
    table = read_table(path)
    if path.name != "pyproject.toml" and "tool" not in table.data:
        return table
    if "clcompat" not in table.table("tool").data:
        raise table.error("tool.clcompat", "is missing. Add that table, or name another file.")
    if path.name == "clcompat.toml":
        table.allow("tool")
    return table.table("tool").table("clcompat")


def find_config(start: Path) -> Table | None:
    for folder in (start, *start.parents):
        own, shared = folder / "clcompat.toml", folder / "pyproject.toml"
        in_shared = _configures_us(shared)
        if os.path.isfile(own) and in_shared:
            raise ConfigError(f"{own}: {shared} has a [tool.clcompat] too. Keep only one of them.")
        if in_shared or os.path.isfile(own):
            return read_config(shared if in_shared else own)
    return None


def _configures_us(pyproject: Path) -> bool:
    # Another project's file is not parsed, so that a fault in it is none of our business.
    if not (os.access(pyproject, os.R_OK) and b"clcompat" in pyproject.read_bytes()):
        return False
    return "clcompat" in read_table(pyproject).table("tool").data


def project_config() -> Table | None:
    if named := os.environ.get("CLCOMPAT_CONFIG"):
        if not os.path.isfile(named):
            raise ConfigError(f"CLCOMPAT_CONFIG: {named} is not a file. Correct or unset it.")
        return read_config(Path(named).absolute())
    return find_config(start_folder())


def start_folder() -> Path:
    """The main script's folder; the working directory for a REPL or a launcher such as pytest."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if not script or not os.path.isfile(script):
        return Path.cwd()
    folder = Path(script).resolve().parent
    launchers = (Path(sys.executable).parent.resolve(), Path(__file__).resolve().parent.parent)
    installed = folder in launchers or {"site-packages", "dist-packages"} & set(folder.parts)
    return Path.cwd() if installed else folder
