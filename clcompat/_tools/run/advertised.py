"""The extensions that `--advertise` adds to a program's configuration."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..._catalogue.catalogue import Catalogue
from ..._config.discovery import FILES, project_config
from ..._config.layers import Layer
from ..._config.settings import environment_settings
from ..._system.errors import ConfigError, suggest

_VARIABLE = "CLCOMPAT_ADVERTISE"


def variables(given: Sequence[str], command: Sequence[str]) -> dict[str, str]:
    """What to add to the environment of this command. Raises for a name that we cannot supply."""
    names = [name for text in given for name in text.replace(",", " ").split() or [text]]
    catalogue = _catalogue_of(command)
    suppliers = {name: item for item in catalogue.known.values() for name in item.action.supplies}
    for name in names:
        if name not in suppliers:
            known = [other for other in suppliers if not other.startswith("__opencl_c_")]
            alike = [other for other in known if name and name.lower() in other]
            cure = f"Did you mean {alike[0]!r}?" if alike else suggest(name, known)
            raise ConfigError(f"--advertise: clcompat cannot emulate {name!r}. {cure}")
        if not any(name in workaround.action.supplies for workaround in catalogue.active):
            raise ConfigError(
                f"--advertise: {name} needs the workaround {suppliers[name].id}, which is "
                "disabled. Take it out of `disable` or CLCOMPAT_DISABLE."
            )
    return {_VARIABLE: " ".join([*os.environ.get(_VARIABLE, "").split(), *names])}


def _catalogue_of(command: Sequence[str]) -> Catalogue:
    """The catalogue that the program will have. A script's project is where the script is."""
    files: list[str] = []
    if command[1] == "--":
        folders = Path(command[2]).resolve().parents
        files = [str(folder / name) for folder in folders for name in FILES]
    table = project_config(files)
    return replace(environment_settings(), project=Layer(table) if table else None).catalogue
