"""The paths that build options name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from .table import Table

_QUOTED = r'"(?:[^"\\]|\\"?)*+"'
# Items of the list are joined by NULs. An item may hold several options, or a path with spaces.
_PATH_OPTION = re.compile(
    rf"(?<![^\s\0])(-I|-isystem|-include)[\s\0]*+({_QUOTED}|[^\0]+?(?=\s+-[A-Za-z]|\s*(?:\0|$)))"
    rf"|{_QUOTED}"
)


def with_paths(options: Sequence[str], change: Callable[[str], str]) -> tuple[str, ...]:
    """The options, with each path of an -I, -isystem or -include changed."""

    def changed(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        path = change(re.sub(r'\\(")|"', r"\1", found[2])).replace('"', r"\"")
        return f'{found[1]}\0"{path}"' if re.search(r"\s", path) else f"{found[1]}\0{path}"

    return tuple(_PATH_OPTION.sub(changed, "\0".join(options)).split("\0")) if options else ()


def read_options(table: Table, key: str) -> tuple[str, ...]:
    """Build options, with their paths taken as relative to the table's file."""

    def located(path: str) -> str:
        # An absolute one may be for a driver that this machine lacks.
        if os.path.isabs(path):
            return path
        return os.path.abspath(replace(table, data={key: path}).path(key))

    options = table.strings(key)
    if options and not options[0].lstrip(" \"'").startswith("-"):
        problem = f'{options[0]!r} is not a build option. Write one like "-DTILE=8".'
        raise table.error(key, problem)
    return with_paths(options, located)
