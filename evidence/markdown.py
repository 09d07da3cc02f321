"""Tables for the generated pages."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_NAMES = {"pocl": "PoCL", "intel-cpu": "Intel CPU", "nvidia": "NVIDIA", "oclgrind": "Oclgrind"}


def head(device: dict[str, Any]) -> str:
    version = ".".join(device["version"].split(".")[:2])
    return f"{_NAMES.get(device['driver'], device['driver'])} {version}"


def plain(text: str) -> str:
    """So that Markdown shows it as it is, and keeps its `code`."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"[*<\\\[]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", it) for it in parts[::2]]
    return "`".join(parts).replace("|", r"\|")


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"
