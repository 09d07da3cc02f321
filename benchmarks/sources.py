"""The OpenCL C that the benchmarks build."""

from __future__ import annotations

import uuid
from pathlib import Path


def read(name: str) -> str:
    return (Path(__file__).parent / "kernels" / f"{name}.cl").read_text()


def sized(size: int) -> str:
    """About this many bytes that need no workaround."""
    return numbered("stage", round(size / len(read("stage"))))


def unseen(source: str) -> str:
    """No cache has it, even one that keys on preprocessed text."""
    return f"{source}__constant ulong serial = {uuid.uuid4().int >> 66}UL;\n"


def numbered(name: str, count: int, first: int = 0) -> str:
    """So many copies of a file, each with its own number in place of NUMBER."""
    text = read(name)
    return "".join(text.replace("NUMBER", str(number)) for number in range(first, first + count))
