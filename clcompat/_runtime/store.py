"""Files on disk that speed up later builds. Any of them may be missing, broken or unwritable."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from contextlib import suppress
from functools import cache

from .._catalogue.table import ConfigError

_BLOCK = 4096
_DEFAULT_MEGABYTES = 512
_OURS = re.compile(r"[0-9a-f]{64}(\.[\d.]+part)?")
_LEDGER = "ledger"  # has a byte for each block written, so that no write has to list the folder


@cache
def _default_folder() -> str:
    import platformdirs

    return platformdirs.user_cache_dir("clcompat", appauthor=False)


def default_folder() -> str:
    return os.environ.get("CLCOMPAT_CACHE_DIR") or _default_folder()


def limit() -> int:
    """In bytes."""
    text = os.environ.get("CLCOMPAT_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise ConfigError(f"CLCOMPAT_CACHE_MB: {text!r} is not a size. Give whole megabytes.")
    return int(text) * 2**20


def _checksum(key: str, content: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(content)
    return digest.digest()


def read(folder: str, key: str) -> bytes | None:
    """What write() was given for this key, whole, or None."""
    path = os.path.join(folder, key)
    try:
        with open(path, "rb") as file:
            checksum, content = file.read(32), file.read()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return content if checksum == _checksum(key, content) else None


def write(folder: str, key: str, content: bytes) -> None:
    most = limit()
    if len(content) >= most:
        return
    path = os.path.join(folder, key)
    part = f"{path}.{os.getpid()}.{threading.get_ident()}.part"
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.path.join(folder, _LEDGER), "ab") as ledger:
            ledger.write(bytes(_blocks(len(content) + 32)))
            used = ledger.tell() * _BLOCK
        with open(part, "wb") as file:
            file.write(_checksum(key, content) + content)
        os.replace(part, path)
        if used > most:
            trim(folder, most * 3 // 4)
    except OSError:
        with suppress(OSError):
            os.remove(part)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK)


def entries(folder: str) -> list[tuple[str, int]]:
    """The path and size of each file of ours, the most recently used first."""
    found = []
    for name in filter(_OURS.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
        with suppress(FileNotFoundError):  # another process trims too
            status = os.stat(path := os.path.join(folder, name))
            found.append((status.st_mtime_ns, path, status.st_size))
    return [(path, size) for _, path, size in sorted(found, reverse=True)]


def trim(folder: str, size: int) -> None:
    """Remove the least recently used files, until the rest fit in this many bytes."""
    kept = seen = 0
    for path, length in entries(folder):
        seen += max(1, _blocks(length))
        if seen * _BLOCK <= size:
            kept = seen
        else:
            with suppress(FileNotFoundError):
                os.remove(path)
    with suppress(FileNotFoundError):
        os.truncate(os.path.join(folder, _LEDGER), kept)
