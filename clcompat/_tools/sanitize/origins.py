"""Finding the file that a program's source came from, since a driver gets only the text."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ..._language.errors import Refusal
from ..._language.files import read_header
from ..._language.source import Place, SourceFile, decode
from ..watching.callers import shortened
from .records import Program


@cache
def _text(path: str) -> str:
    try:
        return SourceFile(path, decode(read_header(path) or b"")).text
    except Refusal:  # too large to be a source
        return ""


def origin(program: Program, place: Place) -> tuple[Place, str]:
    """The place in a .cl file or a Python string, and what else helps to find it."""
    if place.name != program.name:
        return replace(place, name=shortened(place.name)), ""
    within = f"line {place.line} of the source built at {shortened(program.built_at)}"
    source, wanted = program.source.strip(), place.excerpt.strip()
    for path in program.files:
        start = _text(path).find(source)
        if start >= 0 and "#line" not in source:
            before = program.source.count("\n", 0, program.source.index(source))
            line = _text(path).count("\n", 0, start) + place.line - before
            return _moved(place, path, line), "" if line == place.line else within
    # The source was put together from pieces, or has escapes or fields that were filled in.
    alike = [
        (path, number)
        for path in program.files
        for number, line in enumerate(_text(path).split("\n"), 1)
        if wanted and line.strip() == wanted
    ]
    if len(alike) == 1:
        place = _moved(place, *alike[0])
    return place, within


def _moved(place: Place, path: str, line: int) -> Place:
    """The place on a line of a file, whose indentation Python may have changed."""
    wanted = place.excerpt.strip()
    shift = _text(path).split("\n")[line - 1].find(wanted) - place.excerpt.find(wanted)
    return replace(place, name=shortened(path), line=line, column=place.column + shift)
