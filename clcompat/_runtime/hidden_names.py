"""Finds a kernel's hidden arguments in its source or binary, where the driver keeps no names.

The name of such an argument ends with the length of its kernel's name, and then that name.
"""

from __future__ import annotations

import re
from typing import Any

from .._pyopencl.programs import as_bytes
from . import records


class _Found(dict[tuple[str, str], list[str]]):
    """The names that a program has, by the pattern of their start and by their kernel."""


def in_program(start: str, kernel: Any) -> list[str]:
    """The kernel's hidden names whose start matches this pattern, in the order of its numbers."""
    record, name = records.of_kernel(kernel), kernel.function_name
    if record is None:
        return []
    found = record.attached(_Found) or _Found()
    if (start, name) not in found:
        pattern = re.compile(f"{start}{len(name.encode())}_{re.escape(name)}".encode())
        texts = [as_bytes(text) if isinstance(text, str) else text for text in record.texts]
        names = {match.decode() for text in texts for match in pattern.findall(text)}
        found[start, name] = sorted(names, key=lambda each: (len(each), each))
        record.attach(found)
    return found[start, name]
