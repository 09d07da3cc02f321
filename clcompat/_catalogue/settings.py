"""A context's configuration. The catalogue is read only when something needs it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .discovery import candidates, project_config, read_config
from .sets import active_sets, folder_digest
from .table import ConfigError, Table

if TYPE_CHECKING:
    from .catalogue import Catalogue

Config = Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Settings:
    project: Table | None = None
    own: tuple[Table, ...] = ()  # from configure()
    disable: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()
    advertise: tuple[str, ...] = ()

    @property
    def layers(self) -> tuple[Table, ...]:
        return (self.project, *self.own) if self.project else self.own

    @property
    def plain(self) -> bool:
        """Whether clcompat is to stand aside altogether."""
        return self.disable == ("all",) and not self.enable

    @cached_property
    def cache_binaries(self) -> bool:
        wanted = False
        for layer in self.layers:
            wanted = layer.get("cache-binaries", bool, wanted)
        return wanted

    @cached_property
    def advertises(self) -> bool:
        """Known without reading the catalogue."""
        asked = self.advertise or any("advertise" in layer.data for layer in self.layers)
        return bool(asked) and not self.plain

    @cached_property
    def catalogue(self) -> Catalogue:
        from .catalogue import assemble
        from .overrides import environment_layer

        environment = environment_layer(self.disable, self.enable, self.advertise)
        return assemble(active_sets(), self.project, self.own, environment)

    @cached_property
    def digest(self) -> str:
        """Changes whenever the catalogue would."""
        parts: list[object] = [self.disable, self.enable, self.advertise, bool(self.project)]
        parts += [(found.folder, found.digest) for found in active_sets()]
        for layer in self.layers:
            parts += [layer.file, layer.folder, layer.data]
            if "workarounds" in layer.data:
                parts.append(folder_digest(layer.path("workarounds")))
        if self.layers:
            parts += self.catalogue.own_texts
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def checked(self) -> Settings:
        """Raise now for a fault in what the user wrote."""
        if not self.plain and (self.layers or self.disable or self.enable or self.advertise):
            _ = self.catalogue, self.digest
        return self

    def layered(self, config: Config) -> Settings:
        if isinstance(config, Mapping):
            layer = Table(_as_toml_data(config), "<configure>", Path.cwd())
        elif isinstance(config, str | os.PathLike):
            layer = read_config(Path(config).absolute())
        else:
            raise ConfigError(f"<configure>: must be a mapping or a file's path, not {config!r}.")
        return replace(self, own=(*self.own, layer)).checked()


def _as_toml_data(value: Any) -> Any:
    """A copy, in the types that a TOML file would give."""
    if isinstance(value, Mapping):
        return {key: _as_toml_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_toml_data(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


# The last answer of project_settings(): what was asked, and the content of each path it read.
_last: tuple[object, dict[str, object], Settings] | None = None


def project_settings() -> Settings:
    """The project's configuration file under the environment's switches, as they are now."""
    global _last
    disable, enable, advertise = (
        tuple(os.environ.get(name, "").replace(",", " ").split())
        for name in ("CLCOMPAT_DISABLE", "CLCOMPAT_ENABLE", "CLCOMPAT_ADVERTISE")
    )
    files = candidates()
    asked, last = (disable, enable, advertise, files), _last
    if last and last[0] == asked and last[1] == _contents(last[1]):
        return last[2]
    contents = _contents(files)
    settings = Settings(disable=disable, enable=enable, advertise=advertise)
    project = None if settings.plain else project_config()
    settings = replace(settings, project=project if project and project.data else None).checked()
    if project := settings.project:
        folders = [str(project.path("workarounds"))] if "workarounds" in project.data else []
        contents |= _contents([*folders, *(text.name for text in settings.catalogue.own_texts)])
    _last = asked, contents, settings
    return settings


def _contents(paths: Iterable[str]) -> dict[str, object]:
    contents: dict[str, object] = {}
    for path in paths:
        try:
            with open(path, "rb") as file:
                contents[path] = file.read()
        except OSError:
            contents[path] = os.path.isdir(path) and folder_digest(Path(path))
    return contents
