"""Reading a header, and telling whether it has changed. A warm build needs no more than this."""

from __future__ import annotations

import os
import stat
from _blake2 import blake2b  # hashlib's own, without the milliseconds that OpenSSL takes to load

from . import limits


def plain_status(path: str) -> os.stat_result | None:
    """That of a plain file. Reading anything else might never end."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def read_header(path: str, status: os.stat_result | None = None) -> bytes | None:
    if not (status := status or plain_status(path)):
        return None
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(min(status.st_size, limits.SOURCE_BYTES) + 1)
    except OSError:
        return None


def fingerprint(content: bytes | None, key: str = "") -> str:
    return "" if content is None else blake2b(content, digest_size=32, key=key.encode()).hexdigest()


def fingerprint_of(*values: object) -> str:
    """For values whose repr() shows all that they hold."""
    return fingerprint(ascii(values).encode())
