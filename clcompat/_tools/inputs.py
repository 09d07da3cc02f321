"""The files that a command reads, so that it writes its output over none of them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .._config.discovery import candidates
from .._config.settings import project_settings
from .._language import options
from .._language.errors import Refusal, Unreadable
from .._language.files import plain_status
from .._language.includes import INCLUDES, TARGET, Headers
from .._language.options import Option
from .._language.preprocess import Roots, preprocess
from .._language.source import SourceFile
from .._system.errors import ConfigError

Input = str | Path | int  # a path, or the descriptor of an open file


def protect(output: str, inputs: Iterable[Input], what: str) -> None:
    """Raise if the output is one of these files, under whatever name. `what` says what they are."""
    written = plain_status(output)
    if not written:
        return
    for path in inputs:
        try:
            read = os.stat(path)
        except (OSError, ValueError):  # it was only looked for
            continue
        if os.path.samestat(written, read):
            raise ConfigError(f"{output}: is {what}, and would be lost. Name another file.")


def protect_configuration(output: str) -> None:
    """Raise if the output is the project's configuration, a file that it names, or a set's."""
    protect(output, _of_configuration(), "part of the configuration")


def _of_configuration() -> Iterator[Input]:
    settings = project_settings()
    yield from candidates()
    yield from (text.name for text in settings.catalogue.own_texts)
    folders = [found.folder for found in settings.catalogue.sets]
    folders += [each.table.path("workarounds") for each in settings.layers if each.has_workarounds]
    for folder in folders:
        yield from folder.rglob("*")
    yield from headers_of(SourceFile("", ""), [])


def headers_of(file: SourceFile, given: Sequence[Option]) -> Iterator[Input]:
    """Each path at which some device may look for a header of the file, or of a prelude."""
    catalogue = project_settings().catalogue
    every_option = list(given)
    for prelude in catalogue.preludes + catalogue.replacements:
        with suppress(Refusal):  # a build says what is wrong
            every_option += options.parse(prelude.options)
    preludes = [SourceFile(text.name, text.body, text.folder) for text in catalogue.own_texts]
    headers, roots = Headers(every_option, {}), Roots.of(file, every_option, preludes)
    with suppress(Refusal, Unreadable):
        headers.reachable(roots.all)
        if headers.incomplete or headers.embeds:
            _follow_every_name(roots, headers)
            preprocess(roots, headers, dict.fromkeys)  # for a name that macros put together
    yield from headers.seen


def _follow_every_name(roots: Roots, headers: Headers) -> None:
    """Look for each file that a directive names. A macro may choose among them by the device."""
    followed: set[SourceFile] = set()
    while waiting := set(headers.reachable([*roots.all, *headers.files])) - followed:
        followed |= waiting
        for file in waiting:
            for directive in file.directives:
                if directive.name in ("define", "embed", *INCLUDES):
                    for target in TARGET.finditer(directive.rest):
                        headers.find(target[0], file)
