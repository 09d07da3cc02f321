"""Putting results into text."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from .._language.source import encode
from .._system.errors import ConfigError

_RESTATED = re.compile(r"\(on .*\)|\(options: .*\)|Device .* failed to build the program")


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def paragraph(text: str, first: str = "") -> str:
    """The text, wrapped so that an id, a flag or a link stays whole."""
    return textwrap.fill(
        text,
        100,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )


def without_restatements(error: str) -> list[str]:
    """The lines of a failed build, but for those that repeat the device and the options."""
    return [line for line in error.splitlines() if line and not _RESTATED.fullmatch(line)]


def counted(number: int, noun: str) -> str:
    """The number with its noun, as in "1 build" and "2,048 launches"."""
    if number != 1:
        noun += "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}"


def some_of(names: Sequence[str], most: int = 4) -> str:
    """The first few names, as in "a, b, c, d and 20 more"."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def as_json(content: object) -> str:
    return json.dumps(content, indent=1)


def save(path: str, text: str) -> None:
    try:
        Path(path).write_bytes(encode(text))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}. Name a file that can be written.") from None
