"""Writing a file so that a reader finds it whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress


def write_whole(path: str | os.PathLike[str], content: bytes | Iterable[memoryview]) -> None:
    """Write under a hidden name beside the path, and then rename. It may come in chunks."""
    folder, name = os.path.split(path)
    # Machines that share a folder may share process ids, so the name is random.
    part = os.path.join(folder, f".{name}.{os.urandom(8).hex()}.part")
    try:
        with open(part, "wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        os.replace(part, path)
    except BaseException:
        with suppress(OSError):
            os.remove(part)
        raise
