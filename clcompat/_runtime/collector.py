"""Pauses Python's collector of cycles while a long program is worked on."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_LONG = 100_000  # characters


@contextmanager
def paused_for(source: str) -> Iterator[None]:
    """A build keeps its trees until it ends. Searching them for garbage would double its time."""
    if len(source) < _LONG or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
