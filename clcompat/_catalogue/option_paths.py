"""The paths that build options name."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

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
