"""A context's configuration. The catalogue is read only when something needs it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .discovery import project_config, read_config, start_folder
from .sets import active_sets, folder_digest
from .table import Table

if TYPE_CHECKING:
    from .catalogue import Catalogue

Config = Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Settings:
    layers: tuple[Table, ...] = ()
    disable: str = ""
    enable: str = ""

    @property
    def plain(self) -> bool:
        """Whether clcompat is to stand aside altogether."""
        return self.disable.strip() == "all" and not self.enable

    @cached_property
    def cache_binaries(self) -> bool:
        wanted = False
        for layer in self.layers:
            wanted = layer.get("cache-binaries", bool, wanted)
        return wanted

    @cached_property
    def catalogue(self) -> Catalogue:
        from .catalogue import assemble
        from .overrides import environment_layer

        return assemble(active_sets(), self.layers, environment_layer(self.disable, self.enable))

    @cached_property
    def digest(self) -> str:
        """Changes whenever the catalogue would."""
        parts: list[object] = [self.disable, self.enable, [found.digest for found in active_sets()]]
        for layer in self.layers:
            parts += [layer.file, layer.folder, layer.data]
            if "workarounds" in layer.data:
                parts.append(folder_digest(layer.path("workarounds")))
        if self.layers:
            parts += [item.text for item in self.catalogue.preludes + self.catalogue.replacements]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def checked(self) -> Settings:
        """Raise now for a fault in what the user wrote."""
        if not self.plain and (self.layers or self.disable or self.enable):
            _ = self.catalogue, self.cache_binaries, self.digest
        return self

    def layered(self, config: Config) -> Settings:
        if isinstance(config, Mapping):
            import copy

            layer = Table(copy.deepcopy(dict(config)), "<configure>", Path.cwd())
        else:
            layer = read_config(Path(config).absolute())
        return Settings((*self.layers, layer), self.disable, self.enable).checked()


def project_settings() -> Settings:
    """The project's configuration file under the environment's switches."""
    names = ("CLCOMPAT_DISABLE", "CLCOMPAT_ENABLE", "CLCOMPAT_CONFIG")
    disable, enable, named = (os.environ.get(name, "") for name in names)
    return _project_settings(disable, enable, named or start_folder())


@lru_cache(maxsize=16)
def _project_settings(disable: str, enable: str, _source: object) -> Settings:
    bare = Settings((), disable, enable)
    project = None if bare.plain else project_config()
    return Settings((project,) if project and project.data else (), disable, enable).checked()
