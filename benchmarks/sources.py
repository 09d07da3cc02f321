"""The OpenCL C that the benchmarks build."""

from __future__ import annotations

import uuid
from pathlib import Path


def read(name: str) -> str:
    return (Path(__file__).parent / "kernels" / f"{name}.cl").read_text()


def sized(size: int) -> str:
    """About this many bytes that need no workaround."""
    stage = read("stage")
    return "".join(stage.replace("NUMBER", str(n)) for n in range(round(size / len(stage))))


def unseen(source: str) -> str:
    """No cache has it, even one that keys on preprocessed text."""
    return f"{source}__constant ulong serial = {uuid.uuid4().int >> 66}UL;\n"
